#include "tools/cenn/run/request.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tools/cenn/options/options.h"
#include "tools/formats/error.h"
#include "tools/formats/image/image.h"
#include "tools/formats/number.h"
#include "tools/formats/setting.h"
#include "tools/formats/template.h"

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
    "FILE.m:NAME. It sets the default initial state, boundary and time. '-' as IMAGE or --output\n"
    "is a stream of PNM images, which are run one by one.\n"
    "\n"
    "Several templates form a chain, in which each output is the next template's input. If that\n"
    "template starts from a second image, it takes the output as its initial state, and IMAGE as\n"
    "its input. Write input:TEMPLATE or state:TEMPLATE to choose for yourself. --state applies to\n"
    "the first template, and the other options to all.\n"
    "\n"
    "Where it can, cenn computes the settled picture directly, without integration. It integrates\n"
    "for --json, --depth 16 or a .npy output, unless you give --method direct. It always\n"
    "integrates for --frames or --method euler.",
    "cenn run hole-fill in.png -o out.png"};

/* The options that replace a template's own settings: NULL or NaN where they are not given. */
typedef struct {
    const char *boundary, *method, *output;
    double bias, step, time, max_time, rtol, atol;
    double tolerance; /* these three always have a value */
    int threads, frame_steps;
} Overrides;

static double given_or(double option, double otherwise)
{
    return isnan(option) ? otherwise : option;
}

static double parse_time(const char *text)
{
    double time;
    if (strcasecmp(text, "settled") == 0)
        return CENN_UNTIL_SETTLED;
    if (!parse_number(text, &time) || time < 0 || time > 1e9)
        fail_usage("--time takes a number from 0 to 1000000000 or 'settled', not '%s'", text);
    return time;
}

static void override_boundary(cenn_template_spec *spec, cenn_boundary *sides, const char *text)
{
    const char *comma = strchr(text, ',');
    char *ends = allocated(strndup(text, strcspn(text, ",")));
    /* "0,5" could mean a half, so two numbers need a sign, a point or a space after the comma. */
    const bool named = strpbrk(text, "pPzZtTnN") || !comma || strpbrk(comma, "+-. ");
    spec->sides = comma ? sides : NULL;
    if (!named || !parse_boundary(ends, &spec->boundary) ||
        (comma && !parse_boundary(comma + 1, sides)))
        fail_usage("--boundary takes a number, zero-flux or periodic, or two as in 0,periodic or "
                   "0,+1, not '%s'",
                   text);
    free(ends);
}

static cenn_template *overridden(cenn_template *template, const Overrides *given)
{
    cenn_template_spec spec = template_spec(template);
    cenn_template_layer layers[CENN_MAX_SYSTEM_LAYERS];
    cenn_boundary sides;
    spec.layers = memcpy(layers, spec.layers, spec.layer_count * sizeof *layers);
    if (given->boundary)
        override_boundary(&spec, &sides, given->boundary);
    if (given->method)
        spec.method = (cenn_method)parse_choice("method", given->method, method_names, or_exit);
    if (given->output)
        spec.output = (cenn_output)parse_choice("cell", given->output, output_names, or_exit);
    layers[0].bias = given_or(given->bias, layers[0].bias);
    spec.step = given_or(given->step, spec.step);
    return template_replace(template, &spec, or_exit);
}

static cenn_simulation simulation_of(const cenn_template *template, const Overrides *given,
                                     cenn_type type)
{
    cenn_simulation s = template_simulation(template, type, or_exit);
    s.time = given_or(given->time, s.time);
    s.max_time = given_or(given->max_time, s.max_time);
    s.rtol = given_or(given->rtol, s.rtol);
    s.atol = given_or(given->atol, s.atol);
    s.tolerance = given->tolerance;
    s.threads = given->threads;
    s.frame_steps = (uint64_t)given->frame_steps;
    return s;
}

/* Rounds a number to the digits that a message will show. */
static double as_printed(double number, int digits)
{
    char text[32];
    (void)snprintf(text, sizeof text, "%.*g", digits, number);
    return strtod(text, NULL);
}

/* `is_default` says that neither the user nor the template chose the step. */
static void check_fixed_step(const cenn_simulation *s, bool is_default)
{
    double limit, safe;
    cenn_status status = cenn_step_limit(s, &limit);
    if (status || (status = cenn_default_step(s, &safe)))
        fail("the run failed: %s", cenn_status_message(status));
    if (s->step > limit && as_printed(s->step, 6) > as_printed(limit, 3))
        warn("--step %g is unstable for this template, whose limit is %.3g; --step %g is safe",
             s->step, limit, safe);
    const char *doubt = is_default ? cenn_step_doubt(s) : NULL;
    if (doubt)
        warn("%s, so steps of %g may give a wrong result; --method rk45 fits each step", doubt,
             s->step);
    for (const cenn_term *t = s->terms; t < s->terms + s->term_count; t++)
        if (t->neighbour != CENN_SIGNAL_INPUT && t->delay / s->step > CENN_MAX_DELAY_STEPS)
            fail("a delay of %g is more than the limit of %d steps of %g", t->delay,
                 CENN_MAX_DELAY_STEPS, s->step);
}

static void check_integration(const cenn_template_spec *t, const cenn_simulation *s,
                              const Overrides *given)
{
    const char *obstacle = cenn_method_obstacle(s);
    if (obstacle)
        fail("the method %s cannot run %s, which has %s; see --method", method_names[s->method],
             t->name, obstacle);
    if (s->method != CENN_METHOD_RK45) {
        check_fixed_step(s, t->step == 0);
        if (!isnan(given->rtol) || !isnan(given->atol))
            warn("--rtol and --atol have no effect on %s without --method rk45", t->name);
    }
    if (!isnan(given->max_time) && s->time != CENN_UNTIL_SETTLED)
        warn("--max-time has no effect, as %s runs to t = %g; it is for --time settled", t->name,
             s->time);
}

static void read_link(RunRequest *r, const char *operand, const Overrides *given)
{
    const bool first = r->link_count == 0, as_state = !first && strncmp(operand, "state:", 6) == 0,
               chosen = as_state || (!first && strncmp(operand, "input:", 6) == 0);
    ChainLink *link = &r->links[r->link_count++];
    link->template = overridden(template_find(chosen ? operand + 6 : operand, or_exit), given);
    link->simulation = simulation_of(link->template, given, r->type);
    const cenn_template_spec spec = template_spec(link->template), *t = &spec;
    check_integration(t, &link->simulation, given);
    bool needs_second = false;
    for (size_t m = 0; m < t->layer_count; m++)
        needs_second |= t->layers[m].initial == CENN_INITIAL_SECOND_IMAGE;
    link->fed_as_state = chosen ? as_state : !first && needs_second;
    if (first && !r->state && needs_second)
        fail_usage("%s starts from a second image; give it with --state", t->name);
    if (t->needs_bias_map && !r->bias_map)
        fail_usage("%s needs an image as its bias map; give it with --bias-map", t->name);
    if (t->needs_mask && !r->freeze)
        fail_usage("%s needs a mask of cells that keep their state; give it with --freeze",
                   t->name);
    if (t->ignores_image && !(first ? r->state != NULL : link->fed_as_state))
        warn("%s has no B and gives no initial state, so the image plays no part; see --state",
             t->name);
}

static void check_outputs(const RunRequest *r, Positionals operands)
{
    image_check_depth(r->output, r->depth, or_exit);
    image_check_output(r->output, or_exit);
    if (r->json && output_is_standard(r->output))
        fail_usage("--json and the images cannot both go to standard output");
    for (int n = 0; n < operands.count - 1; n++)
        output_check_apart(r->output, operands.items[n], or_exit);
}

/* "direct" is not a method of integration: each template keeps its own method as a fallback. */
static void choose_directness(RunRequest *r, Overrides *given)
{
    const bool asked = given->method && strcasecmp(given->method, "direct") == 0;
    const bool refused = given->method && strcasecmp(given->method, "euler") == 0;
    if (asked && r->frames)
        fail_usage("--method direct takes no steps, so it has no --frames to write");
    if (asked)
        given->method = NULL;
    r->direct =
        asked || !(refused || r->json || r->frames || r->depth > 8 || image_is_raw(r->output));
}

static void read_chain(RunRequest *r, Positionals operands, const Overrides *given)
{
    r->image = operands.items[operands.count - 1];
    r->links = allocate((size_t)operands.count - 1, sizeof *r->links);
    size_t layers = 1;
    for (int n = 0; n < operands.count - 1; n++) {
        read_link(r, operands.items[n], given);
        const size_t own = r->links[n].simulation.layer_count;
        layers = own > layers ? own : layers;
    }
    if ((size_t)r->layer > layers)
        fail_usage("--layer %d: there is no layer beyond %zu", r->layer, layers);
}

void free_run_request(const RunRequest *request)
{
    for (size_t n = 0; n < request->link_count; n++)
        cenn_template_destroy(request->links[n].template);
    free(request->links);
}

RunRequest parse_run_request(int argc, char **argv)
{
    RunRequest request = {0}, *r = &request;
    const cenn_simulation usual = CENN_SIMULATION_INIT;
    Overrides given = {.bias = NAN,
                       .step = NAN,
                       .max_time = NAN,
                       .rtol = NAN,
                       .atol = NAN,
                       .tolerance = usual.tolerance,
                       .frame_steps = 4};
    const char *type = "f32", *time = NULL;
    int deep = 0;
    const Option options[] = {
        {"output", "IMAGE", "a picture to write, or a .npy of the raw state", .text = &r->output,
         .letter = 'o', .required = true},
        {"depth", "BITS", "bits per pixel in written pictures: 8 or 16", .choice = &deep,
         .names = (const char *[]){"8", "16", NULL}},
        {"layer", "N", "write only this layer (default: all, stacked vertically)",
         .integer = &r->layer, .low = 1, .high = CENN_MAX_SYSTEM_LAYERS},
        {"state", "NUMBER|IMAGE", "the initial state", .text = &r->state},
        {"boundary", "KIND", "a number, zero-flux or periodic; or ABOVE,SIDES",
         .text = &given.boundary},
        {"bias", "Z", "replaces the template's bias", .number = &given.bias, .low = -1e30,
         .high = 1e30},
        {"bias-map", "IMAGE", "an image to add to the bias", .text = &r->bias_map},
        {"freeze", "IMAGE", "a mask; cells that are black in it keep their state",
         .text = &r->freeze},
        {"time", "T|settled", "when to stop (default: the template's)", .text = &time},
        {"max-time", "T", "when to give up (default: once it looks periodic, or 1000 + 2 x pixels)",
         .number = &given.max_time, .low = 1e-6, .high = 1e9},
        {"tolerance", "RATE", "settled means every |dx/dt| is below it", .number = &given.tolerance,
         .low = 1e-30, .high = 1e3},
        {"method", "NAME", "euler, rk4, rk45, discrete, discrete-sign or direct",
         .text = &given.method},
        {"cell", "NAME", "the output function: clamp, full-range, sign or tanh",
         .text = &given.output},
        {"step", "H", "for euler and rk4 (default: the template's, or a stable one up to 0.25)",
         .number = &given.step, .low = 1e-6, .high = 1e3},
        {"rtol", "SHARE", "the relative error allowed in a step of rk45 (default: 0.001)",
         .number = &given.rtol, .low = 0, .high = 1},
        {"atol", "ERROR", "the absolute error allowed on top of that (default: 1e-06)",
         .number = &given.atol, .low = 1e-30, .high = 1e3},
        {"dtype", "TYPE", "f32 or f64", .text = &type},
        {"frames", "FOLDER", "write frames of the run there, as 000000.png, ...",
         .text = &r->frames},
        {"frame-steps", "N", "steps from frame to frame", .integer = &given.frame_steps, .low = 1,
         .high = 1e9},
        threads_option(&given.threads),
        json_option(&r->json),
        {0},
    };
    const Positionals operands = parse_options(argc, argv, &usage, options);
    r->type = (cenn_type)parse_choice("dtype", type, (const char *[]){"f32", "f64", NULL}, or_exit);
    r->depth = deep ? 16 : 8;
    given.time = time ? parse_time(time) : NAN;
    check_outputs(r, operands);
    choose_directness(r, &given);
    read_chain(r, operands, &given);
    return request;
}
