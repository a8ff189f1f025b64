#include "tools/cenn/run/request.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cenn/options/options.h"
#include "tools/formats/error.h"
#include "tools/formats/image/image.h"
#include "tools/formats/setting.h"

enum {
    MAX_LINKS = 256
};

static const Usage usage = {
    "run",
    "TEMPLATE... IMAGE",
    2,
    MAX_LINKS + 1,
    "Runs a template on a PNG, JPEG, TIFF, BMP, PNM or .npy image, in which black is +1 and white\n"
    "is -1. TEMPLATE is a name from 'cenn templates', a .tem or CNNSim file, or MatCNN's\n"
    "FILE.m:NAME. It brings its own initial state, boundary and time. '-' as IMAGE or --output is\n"
    "a stream of PNM images, each of which is run on its own.\n"
    "\n"
    "Several templates run in a row. Each one's output is the next one's image, or its state if "
    "it\n"
    "starts from a second image; IMAGE is then the other of the two. Write input:TEMPLATE or\n"
    "state:TEMPLATE to choose. --state is the first template's, and other options hold for all.",
    "cenn run hole-fill in.png -o out.png"};

/* The options that replace a template's own settings: NULL or NaN where they are not given. */
typedef struct {
    const char *boundary, *method, *cell;
    double bias;
    cenn_simulation simulation;
} Overrides;

static void override_boundary(Template *template, const char *text)
{
    const char *comma = strchr(text, ',');
    char *ends = allocated(strndup(text, strcspn(text, ",")));
    /* "0,5" may be meant as a half. */
    const bool named = strpbrk(text, "pPzZtTnN") || !comma || strpbrk(comma, "+-. ");
    template->has_sides = comma;
    if (!named || !parse_boundary(ends, &template->boundary) ||
        (comma && !parse_boundary(comma + 1, &template->sides)))
        fail_usage("--boundary takes a number, zero-flux or periodic, or two as in 0,periodic or "
                   "0,+1, not '%s'",
                   text);
    free(ends);
}

static void check_step(const cenn_simulation *s)
{
    double limit, safe;
    cenn_status status = cenn_step_limit(s, &limit);
    if (status || (status = cenn_default_step(s, &safe)))
        fail("the run failed: %s", cenn_status_message(status));
    if (s->step > limit)
        warn("--step %g is unstable for this template, whose limit is %.3g; --step %g is safe",
             s->step, limit, safe);
    for (const cenn_term *t = s->terms; t < s->terms + s->term_count; t++)
        if (t->neighbour != CENN_SIGNAL_INPUT && t->delay / s->step > CENN_MAX_DELAY_STEPS)
            fail("a delay of %g is more than the limit of %d steps of %g", t->delay,
                 CENN_MAX_DELAY_STEPS, s->step);
}

static Network *prepare(Template *t, const Overrides *given, cenn_type type)
{
    const cenn_simulation *options = &given->simulation;
    if (given->boundary)
        override_boundary(t, given->boundary);
    if (given->method)
        t->method = (cenn_method)parse_choice("method", given->method, method_names);
    if (given->cell)
        t->output = (cenn_output)parse_choice("cell", given->cell, output_names);
    t->z = isnan(given->bias) ? t->z : given->bias;
    t->step = isnan(options->step) ? t->step : options->step;
    Network *network = network_create(t, type);
    cenn_simulation *s = &network->simulation;
    s->time = options->time == CENN_UNTIL_SETTLED ? s->time : options->time;
    s->max_time = options->max_time;
    s->tolerance = options->tolerance;
    s->threads = options->threads;
    s->frame_steps = options->frame_steps;
    check_step(s);
    return network;
}

static void read_link(RunRequest *r, const char *operand, const Overrides *given)
{
    const bool first = r->link_count == 0, as_state = !first && strncmp(operand, "state:", 6) == 0,
               chosen = as_state || (!first && strncmp(operand, "input:", 6) == 0);
    Link *link = &r->links[r->link_count++];
    Template *t = &link->template;
    *t = template_find(chosen ? operand + 6 : operand);
    bool needs_second = false;
    for (size_t m = 0; m < template_layers(t); m++)
        needs_second |= template_layer(t, m).start == START_AT_SECOND_IMAGE;
    link->fed_as_state = chosen ? as_state : !first && needs_second;
    link->network = prepare(t, given, r->type);
    if (first && !r->state && needs_second)
        fail_usage("%s starts from a second image; give it with --state", t->name);
    if (t->needs_bias_map && !r->bias_map)
        fail_usage("%s needs an image as its bias map; give it with --bias-map", t->name);
    if (t->needs_mask && !r->freeze)
        fail_usage("%s needs a mask of cells that keep their state; give it with --freeze",
                   t->name);
    if (t->start_unknown && !(first ? r->state != NULL : link->fed_as_state))
        warn("%s has no B and gives no initial state, so the image plays no part; see --state",
             t->name);
}

static void check_outputs(const RunRequest *r, Operands operands)
{
    image_check_depth(r->output, r->depth);
    image_check_output(r->output);
    if (r->json && output_is_standard(r->output))
        fail_usage("--json and the images cannot both go to standard output");
    for (int n = 0; n < operands.count - 1; n++)
        output_check_apart(r->output, operands.items[n]);
}

static void read_chain(RunRequest *r, Operands operands, const Overrides *given)
{
    r->image = operands.items[operands.count - 1];
    r->links = allocate((size_t)operands.count - 1, sizeof *r->links);
    size_t layers = 1;
    for (int n = 0; n < operands.count - 1; n++) {
        read_link(r, operands.items[n], given);
        const size_t own = template_layers(&r->links[n].template);
        layers = own > layers ? own : layers;
    }
    if ((size_t)r->layer > layers)
        fail_usage("--layer %d: there is no layer beyond %zu", r->layer, layers);
}

void free_run_request(const RunRequest *request)
{
    for (size_t n = 0; n < request->link_count; n++) {
        template_free(&request->links[n].template);
        free(request->links[n].network);
    }
    free(request->links);
}

RunRequest parse_run_request(int argc, char **argv)
{
    RunRequest request = {0}, *r = &request;
    Overrides given = {.bias = NAN, .simulation = CENN_SIMULATION_INIT};
    cenn_simulation *s = &given.simulation;
    const char *type = "f32";
    int frame_steps = 4, deep = 0;
    s->threads = 0;
    s->step = NAN;
    const Option options[] = {
        {"output", "IMAGE", "a picture to write, or a .npy of the raw state", .text = &r->output,
         .letter = 'o', .required = true},
        {"depth", "BITS", "of written pictures: 8 or 16", .choice = &deep,
         .names = (const char *[]){"8", "16", NULL}},
        {"layer", "N", "write only this one (default: all, one above the other)",
         .integer = &r->layer, .low = 1, .high = CENN_MAX_SYSTEM_LAYERS},
        {"state", "NUMBER|IMAGE", "the initial state", .text = &r->state},
        {"boundary", "KIND", "a number, zero-flux or periodic; or ABOVE,SIDES",
         .text = &given.boundary},
        {"bias", "Z", "replaces the template's bias", .number = &given.bias, .low = -1e30,
         .high = 1e30},
        {"bias-map", "IMAGE", "is added to the bias", .text = &r->bias_map},
        {"freeze", "IMAGE", "cells that are black in it keep their state", .text = &r->freeze},
        {"time", "T", "when to stop", .number = &s->time, .low = 0, .high = 1e9},
        {"max-time", "T", "when to give up (default: once it looks periodic, or 1000 + 2 x pixels)",
         .number = &s->max_time, .low = 1e-6, .high = 1e9},
        {"tolerance", "RATE", "settled means every |dx/dt| is below it", .number = &s->tolerance,
         .low = 1e-30, .high = 1e3},
        {"method", "NAME", "euler, rk4, discrete or discrete-sign", .text = &given.method},
        {"cell", "NAME", "its output: clamp, full-range, sign or tanh", .text = &given.cell},
        {"step", "H", "of euler and rk4 (default: the template's, or a stable one up to 0.25)",
         .number = &s->step, .low = 1e-6, .high = 1e3},
        {"dtype", "TYPE", "f32 or f64", .text = &type},
        {"frames", "FOLDER", "write the evolution there as 000000.png, ...", .text = &r->frames},
        {"frame-steps", "N", "steps from frame to frame", .integer = &frame_steps, .low = 1,
         .high = 1e9},
        threads_option(&s->threads),
        json_option(&r->json),
        {0},
    };
    const Operands operands = parse_options(argc, argv, &usage, options);
    r->type = (cenn_type)parse_choice("dtype", type, (const char *[]){"f32", "f64", NULL});
    r->depth = deep ? 16 : 8;
    s->frame_steps = (uint64_t)frame_steps;
    check_outputs(r, operands);
    read_chain(r, operands, &given);
    return request;
}
