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
    LINE_VECS = 8, /* of a block of one row, for the rows that are left */
    LINE_COLS = LINE_VECS * LANES,
    CACHED_CELLS = (256 << 10) / sizeof(real), /* three planes of this size stay in most L2s */
    STRIP_ROWS = 8,
    STRIP_COLS = 1024 / sizeof(real),
    STRIP_STRIDE = STRIP_COLS + 2 * MAX_MARGIN
};

typedef struct {
    Template a;
    unsigned sparse_columns; /* bit m: the template's column m has a zero */
    cenn_plane x, drive, out;
    bool streamed; /* worth prefetching */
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

/* The same cells of the strip below: a strip's rows are too short for the hardware to fetch. */
INLINE void fetch_below(const Job *job, ptrdiff_t i, ptrdiff_t j)
{
    UNROLL
    for (ptrdiff_t row = i + STRIP_ROWS; row < i + STRIP_ROWS + BLOCK_ROWS; row++) {
        prefetch_bytes(address_of(&job->x, row + 1, j), BLOCK_VECS * sizeof(vec));
        prefetch_bytes(address_of(&job->drive, row, j), BLOCK_VECS * sizeof(vec));
        prefetch_bytes(address_of(&job->out, row, j), BLOCK_VECS * sizeof(vec));
    }
}

/* `outputs` is the buffer's cell for the strip's first. */
INLINE void run_strip(Job job, Region strip, const real *outputs, int k, bool dense)
{
    const Loop wide = {k, BLOCK_ROWS, BLOCK_VECS, .unrolled = dense};
    const Loop line = {k, 1, LINE_VECS, .unrolled = dense};
    const Loop rest = {k, BLOCK_ROWS, 1, .partial = true, .unrolled = dense};
    for (ptrdiff_t i = 0; i < strip.rows; i += BLOCK_ROWS) {
        const ptrdiff_t top = strip.top + i, rows = strip.rows - i;
        const real *first = outputs + i * STRIP_STRIDE;
        ptrdiff_t j = 0;
        for (; rows >= BLOCK_ROWS && j + BLOCK_COLS <= strip.cols; j += BLOCK_COLS) {
            if (job.streamed)
                fetch_below(&job, top, strip.left + j);
            run_block(&job, (Block){wide, top, strip.left + j, BLOCK_ROWS, LANES}, first + j);
        }
        for (; j + LINE_COLS <= strip.cols; j += LINE_COLS)
            for (ptrdiff_t row = 0; row < rows; row++)
                run_block(&job, (Block){line, top + row, strip.left + j, 1, LANES},
                          first + row * STRIP_STRIDE + j);
        for (; j < strip.cols; j += LANES)
            run_block(&job, (Block){rest, top, strip.left + j, rows, strip.cols - j}, first + j);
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
    const ptrdiff_t width = round_up(divide_up(cols, divide_up(cols, STRIP_COLS)),
                                     rows < BLOCK_ROWS ? LINE_COLS : BLOCK_COLS);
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
    Chunk chunks[4];
    for (Flat flat = start_flat(&job->x, job->a.k, boundary); next_chunk(&flat);) {
        const real *y = stage_input(&flat, outputs_of(job, boundary), &chunks[0]),
                   *x = stage_plane(&flat, &job->x, &chunks[1]),
                   *drive = stage_plane(&flat, &job->drive, &chunks[2]);
        real *target = chunk_target(&flat, &job->out, &chunks[3]);
        for (FlatBlock block = before_first_block(&flat); next_flat_block(&flat, &block, 0);) {
            UNROLL
            for (ptrdiff_t v = 0; v < FLAT_VECS; v++)
                block.cells[v] = vec_load(drive + block.at + v * LANES);
            add_flat_template(flat, (FlatTemplate){job->a.taps, 1, true}, y, &block);
            UNROLL
            for (ptrdiff_t v = 0; v < FLAT_VECS; v++)
                block.cells[v] = vec_sub(block.cells[v], vec_load(x + block.at + v * LANES));
            store_flat_block(&flat, &block, target);
        }
        scatter_chunk(&flat, &chunks[3], &job->out);
    }
}

void KERNEL(evolve)(const cenn_plane *a, cenn_boundary boundary, const cenn_plane *x,
                    const cenn_plane *drive, const cenn_plane *out)
{
    Job job = {{a->data, rows_of(a), false},          0, *x, *drive, *out,
               rows_of(x) * cols_of(x) > CACHED_CELLS};
    for (ptrdiff_t l = 0; l < rows_of(a); l++)
        for (ptrdiff_t m = 0; m < cols_of(a); m++)
            job.sparse_columns |= (unsigned)(*cell(a, l, m) == 0) << m;
    if (is_better_flat(x, job.a.k, boundary))
        run_flat(&job, boundary);
    else
        run_strips(&job, boundary);
}
