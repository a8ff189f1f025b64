/*
 * The gradient of the packed layer's templates, for each lane apart. The sums of a block of taps
 * stay in registers for a band of rows, and are kept in memory between bands. Each sum still adds
 * its products in one sequence through the whole plane, so the result does not depend on the sizes
 * of blocks and bands.
 */
#include "kernels/isa/vec.h"

enum {
    STEP = 2, /* vectors of δ that are taken together, and share their loads of the input */
    MAX_SUMS = REGISTERS - STEP - 2,
    MAX_WIDTH = 2,
    /* This much of one channel of δ stays in the L1 cache while all the inputs pass over it. */
    BAND_BYTES = 8192
};

/* One channel of the input and the first of a block's channels of δ, over one band. */
typedef struct {
    const TapSums *job;
    Range rows;
    const real *delta, *input;
    real *sums, *total;
    /* 0, or the plane whose next band is prefetched meanwhile */
    uintptr_t ahead;
} ChannelPair;

/* The size of a block. Each size has its own copy of the loop, in which these are constants. */
typedef struct {
    int width;      /* in channels of δ; only a block of width 1 also sums δ itself */
    int rows, cols; /* of taps */
} TapBlock;

INLINE void add_vectors(vec sums[], vec *total, TapBlock block, int count, const real *delta,
                        const real *input, ptrdiff_t stride, ptrdiff_t pitch)
{
    vec deltas[MAX_WIDTH * STEP];
    UNROLL
    for (int d = 0; d < block.width * count; d++) {
        deltas[d] = vec_load(delta + d / count * pitch + (ptrdiff_t)(d % count) * LANES);
        if (block.width == 1)
            *total = vec_add(*total, deltas[d]);
    }
    UNROLL
    for (int l = 0; l < block.rows; l++, input += stride) {
        HIDE_VALUE(input);
        UNROLL
        for (int j = 0; j < block.cols + count - 1; j++) {
            const vec in = vec_load(input + (ptrdiff_t)j * LANES);
            UNROLL
            for (int d = 0; d < block.width * count; d++) {
                const int m = j - d % count, tap = (d / count * block.rows + l) * block.cols + m;
                if (0 <= m && m < block.cols)
                    sums[tap] = vec_accumulate(sums[tap], deltas[d], in);
            }
        }
    }
}

/*
 * Sums the block of taps that starts at row `top` and column `left` of the template. A block that
 * would cross the template's edge is moved back, and does not store the taps that it then repeats.
 */
INLINE void sum_block(const ChannelPair *pair, TapBlock block, ptrdiff_t k, ptrdiff_t top,
                      ptrdiff_t left)
{
    const TapSums *job = pair->job;
    const ptrdiff_t stride = job->shape.stride * LANES, pitch = job->pitch * LANES,
                    row = min_index(top, k - block.rows), col = min_index(left, k - block.cols);
    const real *delta = pair->delta,
               *input = pair->input + (row - k / 2) * stride + (col - k / 2) * LANES;
    const bool resumes = pair->rows.from > 0, has_total = pair->total && top == 0 && left == 0;
    const int taps = block.rows * block.cols;
    real *places[MAX_SUMS];
    vec sums[MAX_SUMS], total = has_total && resumes ? vec_load(pair->total) : vec_splat(0);
    UNROLL
    for (int s = 0; s < block.width * taps; s++) {
        const ptrdiff_t template = s / taps * job->input_channels;
        places[s] =
            pair->sums +
            ((template * k + row + s % taps / block.cols) * k + col + s % block.cols) * LANES;
        sums[s] = resumes ? vec_load(places[s]) : vec_splat(0);
    }
    for (ptrdiff_t i = pair->rows.from; i < pair->rows.to; i++) {
        const ptrdiff_t last = i * stride + (job->shape.cols - 1) * LANES;
        ptrdiff_t at = i * stride;
        KEEP_ROLLED
        for (; at < last; at += (ptrdiff_t)STEP * LANES) {
            if (pair->ahead)
                prefetch_bytes(pair->ahead + (size_t)at * sizeof(real), STEP * sizeof(vec));
            add_vectors(sums, &total, block, STEP, delta + at, input + at, stride, pitch);
        }
        if (at == last)
            add_vectors(sums, &total, block, 1, delta + at, input + at, stride, pitch);
    }
    UNROLL
    for (int s = 0; s < block.width * taps; s++)
        if (row + s % taps / block.cols >= top && col + s % block.cols >= left)
            vec_store(places[s], sums[s]);
    if (has_total)
        vec_store(pair->total, total);
}

/* Sums a template in blocks of as many whole rows as fit in the registers. */
INLINE void sum_rows(const ChannelPair *pair, int k)
{
    const int rows = (int)min_index(k, MAX_SUMS / k);
    KEEP_ROLLED
    for (int top = 0; top + rows <= k; top += rows)
        sum_block(pair, (TapBlock){1, rows, k}, k, top, 0);
    if (k % rows)
        sum_block(pair, (TapBlock){1, k % rows, k}, k, k - k % rows, 0);
}

NOINLINE void sum_one_template(const ChannelPair *pair)
{
    const ptrdiff_t k = pair->job->k;
    if (k == 1)
        sum_rows(pair, 1);
    else if (k == 3)
        sum_rows(pair, 3);
    else if (k == 5)
        sum_rows(pair, 5);
    else if (k == 7)
        sum_rows(pair, 7);
    else
        for (ptrdiff_t top = 0; top < k; top += 3)
            for (ptrdiff_t left = 0; left < k; left += 3)
                sum_block(pair, (TapBlock){1, 3, 3}, k, top, left);
}

/* Nine sums are barely enough to keep the multipliers busy, so 3×3 templates go two at a time. */
NOINLINE void sum_templates(ChannelPair pair, ptrdiff_t count)
{
    const TapSums *job = pair.job;
    if (MAX_SUMS >= MAX_WIDTH * 9 && count == MAX_WIDTH && job->k == 3 && !pair.total) {
        sum_block(&pair, (TapBlock){MAX_WIDTH, 3, 3}, 3, 0, 0);
        return;
    }
    for (; count > 0; count--) {
        sum_one_template(&pair);
        pair.delta += job->pitch * LANES;
        pair.sums += job->input_channels * job->k * job->k * LANES;
        pair.total = pair.total ? pair.total + LANES : NULL;
    }
}

/*
 * A band takes several passes, and each of them prefetches the next band of one plane. Returns that
 * plane's address, moved down by a band.
 */
INLINE uintptr_t plane_ahead(const TapSums *job, ptrdiff_t pass, ptrdiff_t band)
{
    const ptrdiff_t planes = job->input_channels + job->channels,
                    passes = job->input_channels * divide_up(job->channels, MAX_WIDTH),
                    plane = passes > planes ? pass * planes / passes : pass;
    const bool is_input = plane < job->input_channels;
    const ptrdiff_t vectors =
        is_input ? plane * job->pitch + (band + job->k / 2) * job->shape.stride
                 : (plane - job->input_channels) * job->pitch + band * job->shape.stride;
    return (uintptr_t)(is_input ? job->input : job->delta) + (size_t)vectors * VECTOR_BYTES;
}

void KERNEL(packed_tap_sums)(const TapSums *job)
{
    const Shape shape = job->shape;
    const ptrdiff_t pitch = job->pitch * LANES, taps = job->k * job->k * LANES;
    const ptrdiff_t band = job->channels * job->input_channels == 1
                               ? shape.rows
                               : divide_up(BAND_BYTES / VECTOR_BYTES, shape.cols);
    for (ptrdiff_t top = 0; top < shape.rows; top += band) {
        for (ptrdiff_t o = 0, pass = 0; o < job->channels; o += MAX_WIDTH) {
            for (ptrdiff_t c = 0; c < job->input_channels; c++, pass++) {
                ChannelPair pair = {job,
                                    {top, min_index(top + band, shape.rows)},
                                    (const real *)job->delta + o * pitch,
                                    (const real *)job->input + c * pitch,
                                    (real *)job->sums + (o * job->input_channels + c) * taps,
                                    job->totals && c == 0 ? (real *)job->totals + o * LANES : NULL,
                                    0};
                pair.ahead = band < shape.rows ? plane_ahead(job, pass, band) : 0;
                sum_templates(pair, min_index(job->channels - o, MAX_WIDTH));
            }
        }
    }
}
