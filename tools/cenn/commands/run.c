#include <cenn/cenn.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "tools/cenn/commands.h"
#include "tools/cenn/options/options.h"
#include "tools/cenn/report.h"
#include "tools/formats/error.h"
#include "tools/formats/image/image.h"
#include "tools/formats/number.h"
#include "tools/formats/output.h"
#include "tools/formats/setting.h"
#include "tools/formats/template/template.h"

typedef struct {
    const char *image, *output, *state, *bias_map, *freeze, *frames;
    Template template;
    cenn_simulation simulation;
    cenn_type type;
    bool json;
    ProgressBar bar;
    cenn_plane shown; /* σ(state) */
    size_t frame_count;
} Request;

static const Usage usage = {
    "run",
    "TEMPLATE IMAGE",
    2,
    2,
    "Runs a template on a PNG, PGM or PBM image, in which black is +1 and white is -1. TEMPLATE is "
    "a\n"
    "name from 'cenn templates', or a Candy .tem or CNNSim file. It brings its own initial state\n"
    "and boundary, and runs until it settles.",
    "cenn run hole-fill in.png -o out.png"};

static void parse_request(Request *r, int argc, char **argv)
{
    cenn_simulation *s = &r->simulation;
    const char *boundary = NULL, *method = "euler", *type = "f32";
    double bias = NAN;
    int frame_steps = 4;
    s->threads = 0;
    const Option options[] = {
        {"output", "IMAGE", "the .png, .pgm or .pbm to write", .text = &r->output, .letter = 'o',
         .required = true},
        {"state", "NUMBER|IMAGE", "the initial state", .text = &r->state},
        {"boundary", "KIND", "a number, zero-flux or periodic", .text = &boundary},
        {"bias", "Z", "replaces the template's bias", .number = &bias, .low = -1e30, .high = 1e30},
        {"bias-map", "IMAGE", "is added to the bias", .text = &r->bias_map},
        {"freeze", "IMAGE", "cells that are black in it keep their state", .text = &r->freeze},
        {"time", "T", "when to stop", .number = &s->time, .low = 0, .high = 1e9},
        {"max-time", "T", "when to give up settling (default: 1000 + 2 x pixels)",
         .number = &s->max_time, .low = 1e-6, .high = 1e9},
        {"tolerance", "RATE", "settled means every |dx/dt| is below it", .number = &s->tolerance,
         .low = 1e-30, .high = 1e3},
        {"method", "NAME", "euler, rk4, discrete or discrete-sign", .text = &method},
        {"step", "H", "of euler and rk4", .number = &s->step, .low = 1e-6, .high = 1e3},
        {"dtype", "TYPE", "f32 or f64", .text = &type},
        {"frames", "FOLDER", "write the evolution there as 000000.png, ...", .text = &r->frames},
        {"frame-steps", "N", "steps from frame to frame", .integer = &frame_steps, .low = 1,
         .high = 1e9},
        threads_option(&s->threads),
        json_option(&r->json),
        {0},
    };
    const Operands operands = parse_options(argc, argv, &usage, options);
    s->method = (cenn_method)parse_choice(
        "method", method, (const char *[]){"euler", "rk4", "discrete", "discrete-sign", NULL});
    r->type = (cenn_type)parse_choice("dtype", type, (const char *[]){"f32", "f64", NULL});
    if (boundary && !parse_boundary(boundary, &s->boundary))
        fail_usage("--boundary takes a number, zero-flux or periodic, not '%s'", boundary);
    image_check_output(r->output);
    output_check_apart(r->output, operands.items[0]);

    r->template = template_find(operands.items[0]);
    r->image = operands.items[1];
    s->bias = isnan(bias) ? r->template.z : bias;
    s->frame_steps = (uint64_t)frame_steps;
    if (!boundary)
        s->boundary = r->template.boundary;
    if (s->time == CENN_UNTIL_SETTLED && r->template.time > 0)
        s->time = r->template.time;
    if (!r->state && r->template.start == START_AT_SECOND_IMAGE)
        fail_usage("%s starts from a second image; give it with --state", r->template.name);
}

static cenn_plane read_matching(const char *path, const Request *request, const cenn_plane *input)
{
    const cenn_plane image = image_read(path, input->type);
    if (image.rows != input->rows || image.cols != input->cols)
        fail("%s is %zux%zu, but %s is %zux%zu", path, image.cols, image.rows, request->image,
             input->cols, input->rows);
    return image;
}

static cenn_plane initial_state(const Request *request, const cenn_plane *input)
{
    double value = request->template.start_value;
    if (request->state && !parse_number(request->state, &value))
        return read_matching(request->state, request, input);
    const bool from_input = !request->state && request->template.start == START_AT_IMAGE;
    const cenn_plane state = image_create(input->rows, input->cols, input->type);
    for (size_t i = 0; i < state.rows; i++)
        for (size_t j = 0; j < state.cols; j++)
            set_value(&state, i, j, from_input ? value_at(input, i, j) : value);
    return state;
}

static cenn_plane read_frozen(const Request *request, const cenn_plane *input)
{
    const cenn_plane mask = read_matching(request->freeze, request, input);
    for (size_t i = 0; i < mask.rows; i++)
        for (size_t j = 0; j < mask.cols; j++)
            set_value(&mask, i, j, value_at(&mask, i, j) > 0);
    return mask;
}

static cenn_plane plane_of_taps(const double *taps, size_t k, cenn_type type)
{
    const cenn_plane plane = image_create(k, k, type);
    for (size_t t = 0; t < k * k; t++)
        set_value(&plane, t / k, t % k, taps[t]);
    return plane;
}

static void write_output(const Request *request, const char *path, const cenn_plane *state,
                         const cenn_plane *output)
{
    const bool sign = request->simulation.method == CENN_METHOD_DISCRETE_SIGN;
    cenn_activate((cenn_activation){sign ? CENN_ACTIVATION_SIGN : CENN_ACTIVATION_PWL, 0}, state,
                  output);
    image_write(path, output);
}

static int write_frame(void *user, const cenn_plane *state, double time)
{
    Request *request = user;
    char path[4200];
    (void)time;
    (void)snprintf(path, sizeof path, "%s/%06zu.png", request->frames, request->frame_count++);
    write_output(request, path, state, &request->shown);
    return 0;
}

static void start_frames(Request *request, const cenn_plane *input)
{
    if (mkdir(request->frames, 0777) != 0 && errno != EEXIST)
        fail("%s: cannot create: %s", request->frames, strerror(errno));
    request->shown = image_create(input->rows, input->cols, input->type);
    request->simulation.frame = write_frame;
}

static int show_progress(void *user, double fraction)
{
    Request *request = user;
    if (request->simulation.time != CENN_UNTIL_SETTLED)
        return progress_bar_update(&request->bar, fraction);
    char text[64];
    (void)snprintf(text, sizeof text, "until it settles: %.2f%% of the time allowed",
                   100 * fraction);
    progress_bar_say(&request->bar, text);
    return 0;
}

static void report(const Request *request, cenn_simulation_outcome outcome, double seconds)
{
    if (!outcome.settled && request->simulation.time == CENN_UNTIL_SETTLED)
        warn("gave up at t = %g without settling; see --max-time, --time and --step", outcome.time);
    if (request->json)
        print_json(json_pack("{s:f, s:b, s:I, s:f, s:I}", "time", outcome.time, "settled",
                             outcome.settled, "steps", (json_int_t)outcome.steps, "seconds",
                             seconds, "frames", (json_int_t)request->frame_count));
    else
        printf("%s t = %.10g (%llu steps, %.3f s)\n",
               outcome.settled ? "settled by" : "still moving at", outcome.time,
               (unsigned long long)outcome.steps, seconds);
}

void command_run(int argc, char **argv)
{
    Request request = {.simulation = CENN_SIMULATION_INIT};
    cenn_simulation *s = &request.simulation;
    parse_request(&request, argc, argv);
    const cenn_plane input = image_read(request.image, request.type);
    const cenn_plane state = initial_state(&request, &input);
    s->a = plane_of_taps(request.template.a, request.template.k, request.type);
    s->b = plane_of_taps(request.template.b, request.template.k, request.type);
    if (request.bias_map)
        s->bias_map = read_matching(request.bias_map, &request, &input);
    if (request.freeze)
        s->frozen = read_frozen(&request, &input);
    if (request.frames)
        start_frames(&request, &input);
    s->progress = show_progress;
    s->user = &request;

    cenn_simulation_outcome outcome;
    request.bar = progress_bar_start("running");
    const cenn_status status = cenn_simulate(s, &input, &state, &outcome);
    const double seconds = progress_bar_finish(&request.bar);
    if (status == CENN_ERROR_DIVERGED)
        fail("the run diverged by t = %g; --step %g is too large", outcome.time, s->step);
    if (status)
        fail("the run failed: %s", cenn_status_message(status));
    write_output(&request, request.output, &state, &state);
    report(&request, outcome, seconds);

    void *memory[] = {input.data,       state.data,     s->a.data,         s->b.data,
                      s->bias_map.data, s->frozen.data, request.shown.data};
    for (size_t m = 0; m < sizeof memory / sizeof *memory; m++)
        free(memory[m]);
}
