/*
 * The network's motion: its derivative, or a whole step in the same pass. The state is saturated
 * into a buffer a strip at a time, with its boundary spelt out. That is once a cell, not once a
 * column of the template, and it leaves the blocks no edges and no crowded strides.
 */
#include "kernels/plane/core/block.h"
#include "kernels/plane/forward/surround.h"

enum {
    BLOCK_ROWS = 4,
    BLOCK_VECS = 2,
    BLOCK_COLS = BLOCK_VECS * LANES,
    STRIP_ROWS = 8,
    STRIP_COLS = 1024 / sizeof(real),
    STRIP_STRIDE = STRIP_COLS + 2 * MAX_MARGIN,
    SHEET_STRIDE = SHEET_ROW_BYTES / sizeof(real),
    SHEET_ROWS = REGISTERS / 2
};

typedef struct {
    Template a;
    cenn_plane own; /* x, from the first row of the output */
    cenn_plane drive, out;
    EvolveResult result;
    real step;
} Job;

INLINE vec derivative(vec sum, vec own, vec unused)
{
    (void)unused;
    return vec_sub(sum, own);
}

INLINE vec euler_step(vec sum, vec own, vec step)
{
    return vec_fma(step, vec_sub(sum, own), own);
}

INLINE void run_block(const Job *job, Block block, const real *input, ptrdiff_t stride)
{
    const Window window = {.origin = (uintptr_t)input, .stride = stride};
    vec cells[MAX_BLOCK_VECS];
    load_block(block, &job->drive, cells);
    add_template(block.loop, &window, job->a, cells);
    if (job->result == EVOLVE_EULER)
        store_block_through(block, &job->out, cells, (Finish){euler_step, &job->own, job->step});
    else if (job->result == EVOLVE_DERIVATIVE)
        store_block_through(block, &job->out, cells, (Finish){derivative, &job->own, 0});
    else
        store_block(block, &job->out, cells);
}

/* `outputs` is the buffer's cell for the strip's first. */
INLINE void run_strip(Job job, Region strip, const real *outputs, int k, bool dense)
{
    const Loop wide = {k,
                       BLOCK_ROWS,
                       BLOCK_VECS,
                       .whole = true,
                       .interior = true,
                       .unrolled = dense,
                       .sparse = !dense};
    const Loop rest = {k, BLOCK_ROWS, 1, .interior = true, .sparse = !dense};
    for (ptrdiff_t i = 0; i < strip.rows;
         i += BLOCK_ROWS, outputs += (ptrdiff_t)BLOCK_ROWS * STRIP_STRIDE) {
        ptrdiff_t j = 0;
        for (; i + BLOCK_ROWS <= strip.rows && j + BLOCK_COLS <= strip.cols; j += BLOCK_COLS)
            run_block(&job, (Block){wide, strip.top + i, strip.left + j, BLOCK_ROWS, LANES},
                      outputs + j, STRIP_STRIDE);
        for (; j < strip.cols; j += LANES)
            run_block(&job,
                      (Block){rest, strip.top + i, strip.left + j, strip.rows - i, strip.cols - j},
                      outputs + j, STRIP_STRIDE);
    }
}

typedef void Strip(const Job *job, Region strip, const real *outputs);

#define DEFINE_STRIP(name, k, dense)                                      \
    NOINLINE void name(const Job *job, Region strip, const real *outputs) \
    {                                                                     \
        run_strip(*job, strip, outputs, k, dense);                        \
    }

DEFINE_STRIP(dense_k3, 3, true)
DEFINE_STRIP(strip_k3, 3, false)
DEFINE_STRIP(strip_k5, 5, false)
DEFINE_STRIP(strip_k7, 7, false)
DEFINE_STRIP(strip_any_k, ANY_K, false)

/* Any part of the output. */
NOINLINE void run_strips(const Job *job, const Motion *motion, const cenn_plane *x, ptrdiff_t above,
                         Region part)
{
    if (part.rows == 0 || part.cols == 0)
        return;
    const ptrdiff_t k = job->a.k;
    Strip *const run = k == 3   ? job->a.sparse_columns ? strip_k3 : dense_k3
                       : k == 5 ? strip_k5
                       : k == 7 ? strip_k7
                                : strip_any_k;
    _Alignas(64) real buffer[STRIP_ROWS + 2 * MAX_RADIUS][STRIP_STRIDE];
    real *const outputs = &buffer[MAX_RADIUS][MAX_MARGIN];
    const ptrdiff_t width =
        round_up(divide_up(part.cols, divide_up(part.cols, STRIP_COLS)), BLOCK_COLS);
    for (ptrdiff_t i = 0; i < part.rows; i += STRIP_ROWS) {
        for (ptrdiff_t j = 0; j < part.cols; j += width) {
            Region strip = {above + part.top + i, part.left + j,
                            min_index(STRIP_ROWS, part.rows - i), min_index(width, part.cols - j)};
            copy_outputs(x, motion->boundary, strip, k / 2, outputs, STRIP_STRIDE);
            strip.top -= above;
            run(job, strip, outputs);
        }
    }
}

/*
 * A dense 3×3 template has so few taps that even the buffer is too dear. With the solver's stride,
 * every row is at a constant offset. This takes whole blocks that stay clear of the boundary.
 */
NOINLINE void run_sheet(const Job *given, Region part)
{
    const Loop loop = {
        3, SHEET_ROWS, 1, .whole = true, .interior = true, .unrolled = true, .saturated = true};
    Job job = *given;
    job.own.stride = job.drive.stride = job.out.stride = SHEET_STRIDE;
    for (ptrdiff_t i = part.top; i < part.top + part.rows; i += SHEET_ROWS)
        for (ptrdiff_t j = part.left; j < part.left + part.cols; j += LANES)
            run_block(&job, (Block){loop, i, j, SHEET_ROWS, LANES}, cell(&job.own, i, j),
                      SHEET_STRIDE);
}

static unsigned sparse_columns(const cenn_plane *weights)
{
    unsigned columns = 0;
    for (ptrdiff_t l = 0; l < rows_of(weights); l++)
        for (ptrdiff_t m = 0; m < cols_of(weights); m++)
            columns |= (unsigned)(*cell(weights, l, m) == 0) << m;
    return columns;
}

void KERNEL(evolve)(const Motion *motion, const cenn_plane *x, ptrdiff_t above,
                    const cenn_plane *drive, const cenn_plane *out)
{
    const ptrdiff_t rows = rows_of(out), cols = cols_of(out);
    const Job job = {{motion->a->data, rows_of(motion->a), sparse_columns(motion->a)},
                     {.data = cell(x, above, 0), .stride = x->stride},
                     *drive,
                     *out,
                     motion->result,
                     (real)motion->step};
    const bool on_sheet =
        x->stride == SHEET_STRIDE && drive->stride == SHEET_STRIDE && out->stride == SHEET_STRIDE;
    Region inner = {.top = above > 0 ? 0 : 1, .left = BLOCK_COLS};
    inner.rows = (min_index(rows, rows_of(x) - above - 1) - inner.top) / SHEET_ROWS * SHEET_ROWS;
    inner.cols = (cols - 1) / BLOCK_COLS * BLOCK_COLS - inner.left;
    if (!on_sheet || job.a.k != 3 || job.a.sparse_columns || inner.rows <= 0 || inner.cols <= 0) {
        run_strips(&job, motion, x, above, (Region){0, 0, rows, cols});
        return;
    }
    run_sheet(&job, inner);
    const ptrdiff_t bottom = inner.top + inner.rows, right = inner.left + inner.cols;
    const Region rim[] = {{0, 0, inner.top, cols},
                          {inner.top, 0, inner.rows, inner.left},
                          {inner.top, right, inner.rows, cols - right},
                          {bottom, 0, rows - bottom, cols}};
    for (int side = 0; side < 4; side++)
        run_strips(&job, motion, x, above, rim[side]);
}
