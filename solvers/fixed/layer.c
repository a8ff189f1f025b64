/* cenn_fixed_layer: checks its arguments, and shares the rows of a batch among the threads. */
#include <cenn/fixed.h>
#include <stdlib.h>

#include "dispatch/cpu/variants.h"
#include "dispatch/runtime/pool.h"
#include "solvers/batch/images.h"
#include "solvers/fixed/plan.h"

enum {
    BYTE_SPEEDUP = 3 /* roughly how much faster an 8-bit multiply-add is than a float one */
};

typedef struct {
    const FixedKernels *kernels;
    FixedLayer layer;
    const FixedPlan *plan;
    ptrdiff_t rows; /* the rows of all the grids together */
    size_t tasks;
} FixedBatch;

/* The templates that are present, each with its input. */
typedef struct {
    int count;
    const int8_t *weights[2];
    const cenn_fixed_cells *cells[2];
} Inputs;

static Inputs inputs_of(const cenn_fixed_settings *settings, const cenn_fixed_cells *y,
                        const cenn_fixed_cells *u)
{
    if (!settings->a)
        return (Inputs){settings->b ? 1 : 0, {settings->b}, {u}};
    return (Inputs){settings->b ? 2 : 1, {settings->a, settings->b}, {y, u}};
}

static bool is_described(const cenn_fixed_cells *cells)
{
    return cells && cells->size == sizeof *cells && cells->data;
}

static bool is_boundary_for(cenn_boundary boundary, cenn_fixed_type type)
{
    const int least = type == CENN_FIXED_I8 ? INT8_MIN : 0;
    if (boundary.kind != CENN_BOUNDARY_FIXED)
        return (unsigned)boundary.kind <= CENN_BOUNDARY_PERIODIC;
    return boundary.value >= least && boundary.value <= least + UINT8_MAX &&
           boundary.value == (int)boundary.value;
}

static cenn_status check_settings(const cenn_fixed_settings *settings, const Inputs *inputs,
                                  const cenn_fixed_cells *out)
{
    if (!inputs->count || !is_described(out))
        return CENN_ERROR_ARGUMENT;
    for (int n = 0; n < inputs->count; n++) {
        if (!is_described(inputs->cells[n]))
            return CENN_ERROR_ARGUMENT;
        if (inputs->cells[n]->type != out->type || (unsigned)out->type > CENN_FIXED_U8)
            return CENN_ERROR_TYPE;
        if (inputs->cells[n]->count != out->count)
            return CENN_ERROR_SHAPE;
    }
    if (!(settings->rows & settings->cols & 1) || (settings->rows | settings->cols) > CENN_MAX_K)
        return CENN_ERROR_TEMPLATE;
    const bool sound = settings->shift >= 0 && settings->shift <= CENN_FIXED_MAX_SHIFT &&
                       is_boundary_for(settings->boundary, out->type) &&
                       (!settings->sides || is_boundary_for(*settings->sides, out->type));
    return sound ? CENN_OK : CENN_ERROR_ARGUMENT;
}

static cenn_batch batch_of(const cenn_fixed_cells *cells)
{
    return (cenn_batch){{cells->data, BYTE_CELLS, cells->rows, cells->cols, cells->stride},
                        cells->count,
                        cells->pitch};
}

/* A single grid uses the inlined checks for a plane, which are much quicker in a small call. */
__attribute__((flatten)) static cenn_status check_grid(const Inputs *inputs, size_t taps,
                                                       const cenn_fixed_cells *y_next)
{
    const cenn_plane out = batch_of(y_next).first;
    Checks checks = {.type = BYTE_CELLS, .rows = out.rows, .cols = out.cols};
    check_output(&checks, &out);
    for (int n = 0; n < inputs->count; n++) {
        const cenn_plane input = batch_of(inputs->cells[n]).first;
        const uintptr_t weights = (uintptr_t)inputs->weights[n];
        check_input(&checks, &input);
        expect(&checks, weights + taps <= checks.spans[0].begin || checks.spans[0].end <= weights,
               CENN_ERROR_OVERLAP);
    }
    return checks.status;
}

static cenn_status check_batches(const Inputs *inputs, size_t taps, const cenn_fixed_cells *y_next)
{
    const cenn_batch out = batch_of(y_next);
    BatchChecks checks = {
        .planes = {.type = BYTE_CELLS, .rows = y_next->rows, .cols = y_next->cols},
        .count = out.count};
    cenn_check_batch(&checks, &out, AS_OUTPUT);
    for (int n = 0; n < inputs->count; n++) {
        const cenn_batch input = batch_of(inputs->cells[n]);
        cenn_check_batch(&checks, &input, AS_INPUT);
        cenn_check_memory(&checks, inputs->weights[n], taps, AS_INPUT);
    }
    return checks.planes.status;
}

static FixedInput input_of(const Inputs *inputs, int n)
{
    const cenn_fixed_cells *cells = inputs->cells[n];
    return (FixedInput){cells->data, cells->stride, cells->pitch, inputs->weights[n]};
}

static void run_share(void *context, size_t task, int worker)
{
    const FixedBatch *job = context;
    const Range share = share_of(job->rows, task, job->tasks);
    (void)worker;
    job->kernels->layer(&job->layer, job->plan, share.from, share.to);
}

cenn_status cenn_fixed_layer(cenn_pool *pool, const cenn_fixed_settings *settings,
                             const cenn_fixed_cells *y, const cenn_fixed_cells *u,
                             const cenn_fixed_cells *y_next)
{
    if (!settings || settings->size != sizeof *settings)
        return CENN_ERROR_ARGUMENT;
    const Inputs inputs = inputs_of(settings, y, u);
    const size_t taps = settings->rows * settings->cols;
    cenn_status status = check_settings(settings, &inputs, y_next);
    if (!status)
        status = (y_next->count == 1 ? check_grid : check_batches)(&inputs, taps, y_next);
    if (status)
        return status;

    const bool huge_bias = llabs(settings->bias) > MAX_VECTOR_BIAS;
    FixedPlan plan;
    FixedBatch job = {
        .kernels = (huge_bias ? cenn_variant_available(0) : cenn_variant_in_use())->fixed,
        .layer = {.inputs = {input_of(&inputs, 0), input_of(&inputs, inputs.count - 1)},
                  .input_count = inputs.count,
                  .template_rows = (int)settings->rows,
                  .template_cols = (int)settings->cols,
                  .bias = settings->bias,
                  .shift = settings->shift,
                  .is_signed = y_next->type == CENN_FIXED_I8,
                  .boundaries = {settings->boundary,
                                 settings->sides ? *settings->sides : settings->boundary},
                  .rows = (ptrdiff_t)y_next->rows,
                  .cols = (ptrdiff_t)y_next->cols,
                  .out = y_next->data,
                  .out_stride = y_next->stride,
                  .out_pitch = y_next->pitch},
        .rows = (ptrdiff_t)(y_next->count * y_next->rows),
        .plan = &plan,
        .tasks = 1};
    cenn_fixed_plan(&plan, &job.layer, &job.kernels->traits);
    if (!pool) {
        job.kernels->layer(&job.layer, &plan, 0, job.rows);
        return CENN_OK;
    }
    const double products = (double)job.rows * (double)y_next->cols * (double)taps * inputs.count;
    const size_t threads = cenn_pool_threads_for(pool, products / BYTE_SPEEDUP);
    job.tasks = (size_t)min_index((ptrdiff_t)threads, job.rows);
    cenn_pool_share(pool, (TaskList){.task = run_share, .context = &job, .count = job.tasks});
    return CENN_OK;
}
