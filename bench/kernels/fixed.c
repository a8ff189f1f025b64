#include "bench/kernels/fixed.h"

#include <cenn/machine.h>
#include <math.h>
#include <string.h>

#include "bench/harness/pinning.h"
#include "bench/harness/probes.h"
#include "solvers/random.h"

static cenn_fixed_cells cells_in(const cenn_plane *memory, const Problem *problem,
                                 cenn_fixed_type type)
{
    cenn_fixed_cells cells = cenn_fixed_i8(memory->data, problem->rows, problem->cols,
                                           (ptrdiff_t)(problem->cols + problem->gap));
    cells.type = type;
    cells.count = problem->batch ? problem->batch : 1;
    return cells;
}

/* The weights take all eight bits, which is the slower case on a CPU without VNNI. */
bool fixed_operands_create(FixedOperands *o, const Problem *problem, cenn_fixed_type type)
{
    Problem floats = *problem;
    floats.type = CENN_F32;
    floats.cols = (problem->cols + problem->gap + sizeof(float) - 1) / sizeof(float);
    floats.gap = 0;
    if (!operands_create(&o->memory, &floats, false))
        return false;
    o->y = cells_in(&o->memory.y, problem, type);
    o->u = cells_in(&o->memory.u, problem, type);
    o->out = cells_in(&o->memory.out, problem, type);

    Random random = random_stream(0, 2, 0);
    int total = 0;
    for (size_t t = 0; t < problem->k * problem->k; t++) {
        o->weights[0][t] = (int8_t)random_bits(&random);
        o->weights[1][t] = (int8_t)random_bits(&random);
        total += o->weights[0][t];
    }
    /* With one template, few outputs then saturate, and a peer's results can be told from wrong
     * ones. */
    const int shift = 7 + (int)log2((double)problem->k);
    const int middle = type == CENN_FIXED_U8 ? 128 : 0;
    o->settings = (cenn_fixed_settings){sizeof o->settings,
                                        o->weights[0],
                                        problem->grids > 2 ? o->weights[1] : NULL,
                                        problem->k,
                                        problem->k,
                                        .bias = middle * ((1 << shift) - total),
                                        .shift = shift,
                                        .boundary = problem->boundary};
    return problem->threads == 1 || !cenn_pool_open(problem->threads, &o->memory.pool);
}

void fixed_operands_destroy(FixedOperands *o)
{
    cenn_pool_close(o->memory.pool);
    operands_destroy(&o->memory);
}

void run_fixed_layer(void *operands, size_t calls)
{
    const FixedOperands *o = operands;
    while (calls--)
        if (cenn_fixed_layer(o->memory.pool, &o->settings, &o->y, &o->u, &o->out))
            __builtin_trap(); /* a refused call would otherwise pass for a fast one */
}

static void time_row(HarnessState *state, const Problem *problem, FixedOperands *o)
{
    enum {
        KERNEL,
        PEAK,
        STREAM,
        WORKS
    };
    const FixedKernels *kernels = problem->variant->fixed;
    const Work works[WORKS] = {
        {run_fixed_layer, o}, fixed_peak_work(kernels), {operands_stream, &o->memory}};
    double seconds[WORKS];
    harness_time(state, WORKS, works, seconds);

    const double cells = (double)(o->out.count * problem->rows * problem->cols);
    const double operations = 2 * cells * (double)(problem->k * problem->k) * (problem->grids - 1);
    const double core_seconds = seconds[KERNEL] * problem->threads;
    harness_label(state, problem->variant->fixed_name);
    harness_counter(state, "GFLOP/s", operations / seconds[KERNEL] / 1e9);
    harness_counter(state, "%peak",
                    100 * operations / core_seconds * seconds[PEAK] /
                        fixed_peak_operations(kernels));
    harness_counter(state, "cells/s", cells / seconds[KERNEL]);
    harness_counter(state, "GB/s", cells * problem->grids / seconds[KERNEL] / 1e9);
    harness_counter(state, "%stream", 100 * seconds[STREAM] / core_seconds);
}

static void measure(HarnessState *state, const void *context)
{
    const Problem *problem = context;
    FixedOperands operands;
    cenn_isa_select(problem->variant->name);
    pin_unless_shared(problem->threads);
    if (fixed_operands_create(&operands, problem, CENN_FIXED_I8))
        time_row(state, problem, &operands);
    else
        harness_fail(state, "out of memory or threads");
    fixed_operands_destroy(&operands);
}

bool has_fixed_form(const Case *what)
{
    return strcmp(what->name, "layer_forward") == 0 || strcmp(what->name, "correlate") == 0;
}

const char *register_fixed_row(const char *name, const Case *what, Problem problem)
{
    const double outside = problem.boundary.value;
    if (!has_fixed_form(what) || problem.by_plugin)
        return "only cenn's layer_forward and correlate take i8";
    if (outside < INT8_MIN || outside > INT8_MAX || outside != floor(outside))
        return "a fixed boundary of i8 is a whole number from -128 to 127";
    harness_register(name, measure, &problem, sizeof problem);
    return NULL;
}
