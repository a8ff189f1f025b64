/*
 * The inner loop of the packed layer. It computes a block of the result, whose sums stay in
 * registers: a few vectors, one above the other, in each of a few channels. The templates are
 * applied one column at a time. Each vector of the input is loaded once, and multiplied by all K
 * taps of that column in every channel:
 *
 *     input row    i−1    i      i+1    i+2
 *     sum i        north  middle south
 *     sum i+1             north  middle south
 */
#ifndef CENN_KERNELS_PACKED_BLOCK_H
#define CENN_KERNELS_PACKED_BLOCK_H

#include "kernels/isa/activation.h"

enum {
    MAX_SUMS = 24,
    MAX_TAPS = 14 /* the most taps that are in registers at once */
};

/*
 * gcc loads the constants that the stores need just once, and then spills sums to keep them in
 * registers. AVX2 has only 16, so this makes gcc load the constants anew for each block.
 */
INLINE void forget_constants(void)
{
#if defined(__AVX2__) && !defined(__AVX512F__)
    __asm__ volatile("" ::
                         : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",
                           "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
#endif
}

/* One column of the templates, applied to one channel of an input. */
typedef struct {
    const real *input;    /* what vector (0, 0) of the result sees through the column's top tap */
    const real *weights;  /* that tap, in the template for the result's first channel */
    int32_t channel_step; /* numbers from that tap to the same one for the next channel */
    int32_t offset;       /* how many columns to the east the taps look */
} TemplateColumn;

typedef struct {
    const PackedLayer *layer;
    real *out;
    real slope;
    /* Both count numbers: from a vector to the one below it, and from a tap to the one below it. */
    ptrdiff_t stride, row_step;
    bool fetches; /* the planes are too large for the cache, and so are prefetched */
    ptrdiff_t count;
    const TemplateColumn *columns; /* in the order of table.h */
    const vec *taps;               /* for single-channel blocks only: the taps, column by column */
} LayerSweep;

/* The size of a block. Each size has its own copy of the loop, in which these are constants. */
typedef struct {
    int depth;  /* the taps of a column that are applied together: all K, or 1 */
    int width;  /* in channels */
    int height; /* in rows */
    /*
     * True if every input and the result have one channel. Such a block has so few taps that any
     * overhead shows, so it gets its taps as ready-made vectors and has its stores inlined.
     */
    bool single;
} LayerBlock;

/* Whether the ghost rows just above a band, or just below it, are zeros that can be skipped. */
typedef struct {
    bool above, below;
} ZeroGhosts;

INLINE vec load_weight(const real *weight, bool per_lane)
{
    return per_lane ? vec_load(weight) : vec_splat(*weight);
}

INLINE void load_taps(vec taps[], LayerBlock block, const real *weights, ptrdiff_t row_step,
                      ptrdiff_t channel_step)
{
    UNROLL
    for (int w = 0; w < block.width; w++, weights += channel_step) {
        HIDE_VALUE(weights);
        RowWalk walk = {(uintptr_t)weights, row_step * (ptrdiff_t)sizeof(real), false};
        UNROLL
        for (int l = 0; l < block.depth; l++)
            taps[w * block.depth + l] = vec_splat(*(const real *)walk_to(&walk, l));
    }
}

/* Applies the taps to the input's rows from `from` up to `to`, unless those are `zeros`. */
INLINE void add_rows(vec sums[], LayerBlock block, const vec taps[], RowWalk *walk, int from,
                     int to, bool zeros)
{
    RowWalk own = *walk;
    if (__builtin_expect(!zeros, 1)) {
        UNROLL
        for (int i = from; i < to; i++) {
            const vec in = vec_load((const real *)walk_to(&own, i - from));
            UNROLL
            for (int tap = 0; tap < block.width * block.depth; tap++) {
                const int row = i - tap % block.depth, sum = tap / block.depth * block.height + row;
                if (0 <= row && row < block.height)
                    sums[sum] = vec_accumulate(sums[sum], taps[tap], in);
            }
        }
    }
    walk->base += (uintptr_t)((to - from) * walk->step);
}

/* What the blocks of one band of rows share. It is passed by value, so no store can alias it. */
typedef struct {
    ptrdiff_t channel, stride, row_step;
    ptrdiff_t pieces; /* the number of parts in which a column of taps is applied */
    ZeroGhosts zeros;
} LayerBand;

INLINE void add_column(vec sums[], LayerBlock block, LayerBand band, const TemplateColumn *column,
                       const vec *column_taps, ptrdiff_t at)
{
    const int reach = block.depth / 2, end = reach + block.height;
    KEEP_ROLLED
    for (ptrdiff_t piece = 0; piece < band.pieces; piece++) {
        vec taps[MAX_TAPS];
        UNROLL
        for (int l = 0; l < block.depth * block.single; l++)
            taps[l] = column_taps[piece + l];
        if (!block.single)
            load_taps(taps, block,
                      column->weights + band.channel * column->channel_step + piece * band.row_step,
                      band.row_step, column->channel_step);
        RowWalk walk = {(uintptr_t)(column->input + at + piece * band.stride),
                        band.stride * (ptrdiff_t)sizeof(real), false};
        add_rows(sums, block, taps, &walk, 0, reach, band.zeros.above);
        add_rows(sums, block, taps, &walk, reach, end, false);
        add_rows(sums, block, taps, &walk, end, end + reach, band.zeros.below);
    }
}

INLINE void store_as(LayerResult result, bool clamps, const LayerSweep *job, const vec sums[],
                     int height, ptrdiff_t at)
{
    const ptrdiff_t stride = job->stride;
    const vec slope = vec_splat(job->slope);
    const real *outputs = job->layer->outputs;
    real *out = job->out;
    UNROLL
    for (int i = 0; i < height; i++, at += stride) {
        HIDE_VALUE(at);
        vec x = sums[i];
        if (result == LAYER_ADD)
            x = vec_add(vec_load(out + at), x);
        if (result == LAYER_OUTPUT)
            x = clamps ? vec_clamp(x) : vec_pwl(x, slope);
        if (result == LAYER_DELTA)
            x = vec_delta(CENN_ACTIVATION_PWL, slope, x, vec_load(outputs + at));
        vec_store(out + at, x);
    }
}

/* Turns one channel's sums into results, and stores them. */
INLINE void store_column(const LayerSweep *job, const vec sums[], int height, ptrdiff_t at)
{
    const LayerResult result = job->layer->result;
    if (result == LAYER_OUTPUT && job->slope != 0)
        store_as(LAYER_OUTPUT, false, job, sums, height, at);
    else if (result == LAYER_OUTPUT)
        store_as(LAYER_OUTPUT, true, job, sums, height, at);
    else if (result == LAYER_DELTA)
        store_as(LAYER_DELTA, false, job, sums, height, at);
    else if (result == LAYER_ADD)
        store_as(LAYER_ADD, false, job, sums, height, at);
    else
        store_as(LAYER_SUM, false, job, sums, height, at);
}

/* All blocks with several channels share this one copy of the stores. */
NOINLINE void store_channels(const LayerSweep *job, const vec sums[], LayerBlock block,
                             ptrdiff_t at)
{
    for (int w = 0; w < block.width; w++, at += job->layer->pitch * LANES) {
        ptrdiff_t i = 0;
        for (; i + 4 <= block.height; i += 4, sums += 4)
            store_column(job, sums, 4, at + i * job->stride);
        for (; i < block.height; i++, sums++)
            store_column(job, sums, 1, at + i * job->stride);
    }
}

INLINE void store_block(const LayerSweep *job, const vec sums[], LayerBlock block, ptrdiff_t at)
{
    if (block.single) {
        store_column(job, sums, block.height, at);
        return;
    }
    vec finished[MAX_SUMS];
    UNROLL
    for (int s = 0; s < block.width * block.height; s++)
        finished[s] = sums[s];
    store_channels(job, finished, block, at);
}

INLINE void start_block(vec sums[], LayerBlock block, const PackedLayer *layer, ptrdiff_t channel)
{
    const bool per_lane = block.single && layer->per_lane;
    const real *bias = layer->bias;
    UNROLL
    for (int w = 0; w < block.width; w++) {
        const vec start = bias
                              ? load_weight(bias + (channel + w) * (per_lane ? LANES : 1), per_lane)
                              : vec_splat(0);
        UNROLL
        for (int i = 0; i < block.height; i++)
            sums[w * block.height + i] = start;
    }
}

/* Computes a row of blocks, whose first row is `top` and whose first channel is `channel`. */
INLINE void run_blocks(LayerBlock block, const LayerSweep *job, ptrdiff_t channel, ptrdiff_t top,
                       Range cols)
{
    const PackedLayer *layer = job->layer;
    const bool skips = layer->zero_ghosts;
    const LayerBand band = {channel,
                            job->stride,
                            job->row_step,
                            block.depth == 1 ? layer->k : 1,
                            {skips && top == 0, skips && top + block.height == layer->shape.rows}};
    /* Columns of the input that are ghosts of 0 are skipped. Otherwise `seen` covers them all. */
    const ptrdiff_t margin = skips ? 0 : MAX_RADIUS;
    const size_t seen = (size_t)(layer->shape.cols + 2 * margin);
    const TemplateColumn *const end = job->columns + job->count;
    for (ptrdiff_t j = cols.from; j < cols.to; j++) {
        const ptrdiff_t at = top * band.stride + j * LANES;
        const vec *column_taps = block.single ? job->taps : NULL;
        vec sums[MAX_SUMS];
        forget_constants();
        start_block(sums, block, layer, channel);
        KEEP_ROLLED
        for (const TemplateColumn *column = job->columns; column < end; column++) {
            if (__builtin_expect((size_t)(j + margin + column->offset) < seen, 1))
                add_column(sums, block, band, column, column_taps, at);
            if (block.single)
                column_taps += block.depth * band.pieces;
        }
        store_block(job, sums, block, at + channel * layer->pitch * LANES);
    }
}

#endif
