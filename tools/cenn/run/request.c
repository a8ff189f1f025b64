#include "tools/cenn/run/request.h"

#include <math.h>

#include "tools/cenn/options/options.h"
#include "tools/formats/error.h"
#include "tools/formats/image/image.h"
#include "tools/formats/setting.h"

static const Usage usage = {
    "run",
    "TEMPLATE IMAGE",
    2,
    2,
    "Runs a template on a PNG, JPEG, TIFF, BMP, PNM or .npy image, in which black is +1 and white\n"
    "is -1. TEMPLATE is a name from 'cenn templates', or a Candy .tem or CNNSim file. It brings "
    "its\n"
    "own initial state and boundary, and runs until it settles. '-' as IMAGE or --output is a\n"
    "stream of PNM images, each of which is run on its own.",
    "cenn run hole-fill in.png -o out.png"};

RunRequest parse_run_request(int argc, char **argv)
{
    RunRequest request = {.simulation = CENN_SIMULATION_INIT}, *r = &request;
    cenn_simulation *s = &r->simulation;
    const char *boundary = NULL, *method = "euler", *type = "f32";
    double bias = NAN;
    int frame_steps = 4, deep = 0;
    s->threads = 0;
    s->step = NAN;
    const Option options[] = {
        {"output", "IMAGE", "a picture to write, or a .npy of the raw state", .text = &r->output,
         .letter = 'o', .required = true},
        {"depth", "BITS", "of written pictures: 8 or 16", .choice = &deep,
         .names = (const char *[]){"8", "16", NULL}},
        {"state", "NUMBER|IMAGE", "the initial state", .text = &r->state},
        {"boundary", "KIND", "a number, zero-flux or periodic", .text = &boundary},
        {"bias", "Z", "replaces the template's bias", .number = &bias, .low = -1e30, .high = 1e30},
        {"bias-map", "IMAGE", "is added to the bias", .text = &r->bias_map},
        {"freeze", "IMAGE", "cells that are black in it keep their state", .text = &r->freeze},
        {"time", "T", "when to stop", .number = &s->time, .low = 0, .high = 1e9},
        {"max-time", "T", "when to give up (default: once it looks periodic, or 1000 + 2 x pixels)",
         .number = &s->max_time, .low = 1e-6, .high = 1e9},
        {"tolerance", "RATE", "settled means every |dx/dt| is below it", .number = &s->tolerance,
         .low = 1e-30, .high = 1e3},
        {"method", "NAME", "euler, rk4, discrete or discrete-sign", .text = &method},
        {"step", "H", "of euler and rk4 (default: 0.25, or less where that is unstable)",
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
    s->method = (cenn_method)parse_choice(
        "method", method, (const char *[]){"euler", "rk4", "discrete", "discrete-sign", NULL});
    r->type = (cenn_type)parse_choice("dtype", type, (const char *[]){"f32", "f64", NULL});
    if (boundary && !parse_boundary(boundary, &s->boundary))
        fail_usage("--boundary takes a number, zero-flux or periodic, not '%s'", boundary);
    r->depth = deep ? 16 : 8;
    image_check_depth(r->output, r->depth);
    image_check_output(r->output);
    if (r->json && output_is_standard(r->output))
        fail_usage("--json and the images cannot both go to standard output");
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
    return request;
}
