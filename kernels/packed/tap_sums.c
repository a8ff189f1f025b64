/*
 * A template's gradient, lane by lane. The sums of a block of taps stay in registers while the
 * whole plane goes by. Each is a single chain, so the shape of the blocks does not show in it.
 */
#include "kernels/isa/vec.h"

enum {
    STEP = 2, /* cells of δ at a time, which share their inputs */
    MAX_SUMS = REGISTERS - STEP - 2
};

typedef struct {
    Shape shape;
    ptrdiff_t k;
    const real *delta, *input;
    real *sums, *total;
} TapSums;

typedef struct {
    vec sums[MAX_SUMS], total;
} Block;

INLINE void add_cells(Block *block, int rows, int cols, int count, const real *delta,
                      const real *input, ptrdiff_t stride)
{
    vec deltas[STEP];
    UNROLL
    for (int c = 0; c < count; c++) {
        deltas[c] = vec_load(delta + (ptrdiff_t)c * LANES);
        block->total = vec_add(block->total, deltas[c]);
    }
    UNROLL
    for (int l = 0; l < rows; l++, input += stride) {
        HIDE_VALUE(input);
        UNROLL
        for (int j = 0; j < cols + count - 1; j++) {
            const vec in = vec_load(input + (ptrdiff_t)j * LANES);
            UNROLL
            for (int c = 0; c < count; c++) {
                const int tap = l * cols + j - c;
                if (0 <= j - c && j - c < cols)
                    block->sums[tap] = vec_accumulate(block->sums[tap], deltas[c], in);
            }
        }
    }
}

/* The taps from row `top` and column `left` of the template onwards. */
INLINE void sum_block(const TapSums *job, int rows, int cols, ptrdiff_t top, ptrdiff_t left)
{
    const ptrdiff_t stride = job->shape.stride * LANES, r = job->k / 2;
    const real *delta = job->delta, *input = job->input + (top - r) * stride + (left - r) * LANES;
    Block block = {{vec_splat(0)}, vec_splat(0)};
    for (ptrdiff_t i = 0; i < job->shape.rows; i++) {
        const ptrdiff_t last = i * stride + (job->shape.cols - 1) * LANES;
        ptrdiff_t at = i * stride;
        KEEP_ROLLED
        for (; at < last; at += (ptrdiff_t)STEP * LANES)
            add_cells(&block, rows, cols, STEP, delta + at, input + at, stride);
        if (at == last)
            add_cells(&block, rows, cols, 1, delta + at, input + at, stride);
    }
    UNROLL
    for (int tap = 0; tap < rows * cols; tap++)
        vec_store(job->sums + ((top + tap / cols) * job->k + left + tap % cols) * LANES,
                  block.sums[tap]);
    if (job->total)
        vec_store(job->total, block.total);
}

/* As many whole rows of the template at a time as fit. */
INLINE void sum_rows(const TapSums *job, int k)
{
    const int rows = (int)min_index(k, MAX_SUMS / k);
    KEEP_ROLLED
    for (int top = 0; top + rows <= k; top += rows)
        sum_block(job, rows, k, top, 0);
    if (k % rows)
        sum_block(job, k % rows, k, k - k % rows, 0);
}

/* Squares of 3×3; the last ones overlap their neighbours. */
INLINE void sum_squares(const TapSums *job)
{
    for (ptrdiff_t top = 0; top < job->k; top += 3)
        for (ptrdiff_t left = 0; left < job->k; left += 3)
            sum_block(job, 3, 3, min_index(top, job->k - 3), min_index(left, job->k - 3));
}

void KERNEL(packed_tap_sums)(Shape shape, ptrdiff_t k, const void *delta, const void *input,
                             void *sums, void *total)
{
    const TapSums job = {shape, k, delta, input, sums, total};
    if (k == 1)
        sum_rows(&job, 1);
    else if (k == 5)
        sum_rows(&job, 5);
    else if (k == 7)
        sum_rows(&job, 7);
    else
        sum_squares(&job);
}
