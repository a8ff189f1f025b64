/*
 * dx/dt on the caller's planes. The state is clamped into a buffer a strip at a time, with its
 * halo. That is once a cell, not once a column of the template, and it leaves the blocks no edges
 * and no crowded strides.
 */
#include "kernels/plane/core/block.h"
#include "kernels/plane/core/flat.h"

enum {
    BLOCK_ROWS = 4,
    BLOCK_VECS = 2,
    BLOCK_COLS = BLOCK_VECS * LANES,
    STRIP_ROWS = 8,
    STRIP_COLS = 1024 / sizeof(real),
    STRIP_STRIDE = STRIP_COLS + 2 * MAX_MARGIN
};

typedef struct {
    Template a;
    unsigned sparse_columns; /* bit m: the template's column m has a zero */
    cenn_plane x, drive, out;
} Job;

INLINE vec derivative(vec sum, vec own, vec unused)
{
    (void)unused;
    return vec_sub(sum, own);
}

INLINE void add_nonzero_taps(const Job *job, Loop loop, const Window *window, vec cells[])
{
    const ptrdiff_t k = size_of(loop, job->a.k);
    KEEP_ROLLED
    for (ptrdiff_t m = 0; m < k; m++) {
        const Reach reach = reach_inside(m - k / 2);
        if (!(job->sparse_columns >> m & 1)) {
            add_column(loop, window, reach, job->a, m, cells);
            continue;
        }
        KEEP_ROLLED
        for (ptrdiff_t l = 0; l < k; l++)
            if (job->a.taps[l * k + m] != 0)
                add_taps(loop, window, reach, job->a, l, m, 1, cells);
    }
}

INLINE void run_block(const Job *job, Block block, const real *outputs)
{
    const Window window = {.origin = (uintptr_t)outputs, .stride = STRIP_STRIDE};
    vec cells[MAX_BLOCK_VECS];
    load_block(block, &job->drive, cells);
    if (block.loop.unrolled)
        add_template(block.loop, &window, job->a, cells);
    else
        add_nonzero_taps(job, block.loop, &window, cells);
    store_block_through(block, &job->out, cells, (Finish){derivative, &job->x, 0});
}

/* `outputs` is the buffer's cell for the strip's first. */
INLINE void run_strip(Job job, Region strip, const real *outputs, int k, bool dense)
{
    const Loop wide = {k, BLOCK_ROWS, BLOCK_VECS, .unrolled = dense};
    const Loop rest = {k, BLOCK_ROWS, 1, .partial = true, .unrolled = dense};
    for (ptrdiff_t i = 0; i < strip.rows;
         i += BLOCK_ROWS, outputs += (ptrdiff_t)BLOCK_ROWS * STRIP_STRIDE) {
        ptrdiff_t j = 0;
        for (; i + BLOCK_ROWS <= strip.rows && j + BLOCK_COLS <= strip.cols; j += BLOCK_COLS)
            run_block(&job, (Block){wide, strip.top + i, strip.left + j, BLOCK_ROWS, LANES},
                      outputs + j);
        for (; j < strip.cols; j += LANES)
            run_block(&job,
                      (Block){rest, strip.top + i, strip.left + j, strip.rows - i, strip.cols - j},
                      outputs + j);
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

INLINE Signal outputs_of(const Job *job, cenn_boundary boundary)
{
    return (Signal){SIGNAL_CLAMPED, job->x, job->x, .boundary = boundary};
}

NOINLINE void run_strips(const Job *job, cenn_boundary boundary)
{
    const ptrdiff_t k = job->a.k, rows = rows_of(&job->x), cols = cols_of(&job->x);
    Strip *const run = k == 3   ? job->sparse_columns ? strip_k3 : dense_k3
                       : k == 5 ? strip_k5
                       : k == 7 ? strip_k7
                                : strip_any_k;
    _Alignas(64) real buffer[STRIP_ROWS + 2 * MAX_RADIUS][STRIP_STRIDE];
    real *const outputs = &buffer[MAX_RADIUS][MAX_MARGIN];
    const ptrdiff_t width = round_up(divide_up(cols, divide_up(cols, STRIP_COLS)), BLOCK_COLS);
    for (ptrdiff_t i = 0; i < rows; i += STRIP_ROWS) {
        for (ptrdiff_t j = 0; j < cols; j += width) {
            const Region strip = {i, j, min_index(STRIP_ROWS, rows - i),
                                  min_index(width, cols - j)};
            copy_with_halo(outputs_of(job, boundary), strip, k / 2, outputs, STRIP_STRIDE);
            run(job, strip, outputs);
        }
    }
}

NOINLINE void run_flat(const Job *job, cenn_boundary boundary)
{
    Flat flat;
    Chunk input, drive;
    for (start_flat(&flat, &job->x, job->a.k, boundary); next_chunk(&flat);) {
        real *sums = load_chunk(&flat, &job->drive, &drive);
        add_flat_template(&flat, (FlatTemplate){job->a.taps, 1, true},
                          stage_chunk(&flat, outputs_of(job, boundary), &input), sums);
        const real *x = load_chunk(&flat, &job->x, &input);
        for (ptrdiff_t c = 0; c < flat.count; c += LANES)
            vec_store(sums + c, vec_sub(vec_load(sums + c), vec_load(x + c)));
        store_chunk(&flat, sums, &job->out);
    }
}

void KERNEL(evolve)(const cenn_plane *a, cenn_boundary boundary, const cenn_plane *x,
                    const cenn_plane *drive, const cenn_plane *out)
{
    Job job = {{a->data, rows_of(a), false}, 0, *x, *drive, *out};
    for (ptrdiff_t l = 0; l < rows_of(a); l++)
        for (ptrdiff_t m = 0; m < cols_of(a); m++)
            job.sparse_columns |= (unsigned)(*cell(a, l, m) == 0) << m;
    if (is_better_flat(x, job.a.k, boundary))
        run_flat(&job, boundary);
    else
        run_strips(&job, boundary);
}
