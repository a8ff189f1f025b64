#include "bench/kernels/fixed.h"

#include <cenn/machine.h>
#include <math.h>
#include <string.h>

#include "bench/harness/pinning.h"
#include "bench/kernels/rows.h"
#include "solvers/random.h"

typedef struct {
    const Case *what;
    Problem problem;
} Row;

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
    /* With this shift few outputs saturate, so a peer's wrong results would show. */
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

static void measure(HarnessState *state, const void *context)
{
    const Row *row = context;
    const Problem *problem = &row->problem;
    FixedOperands o;
    cenn_isa_select(problem->variant->name);
    pin_unless_shared(problem->threads);
    harness_label(state, problem->variant->fixed_name);
    if (fixed_operands_create(&o, problem, CENN_FIXED_I8))
        time_kernel(state, row->what, problem, &o.memory, (Work){run_fixed_layer, &o}, (Work){0});
    else
        harness_fail(state, "out of memory or threads");
    fixed_operands_destroy(&o);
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
    harness_register(name, measure, &(Row){what, problem}, sizeof(Row));
    return NULL;
}
