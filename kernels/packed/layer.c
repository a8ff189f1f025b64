/*
 * The layer and its adjoint on packed planes. A block of sums stays in registers: a few cells, one
 * above the other, in each of a few channels of the result. The block takes the templates one
 * column at a time, and each input that it loads serves all K of that column's taps, in every
 * channel:
 *
 *     input    i−1    i     i+1    i+2
 *     sum i    north middle south
 *     sum i+1        north  middle south
 */
#include "kernels/isa/activation.h"

enum {
    MAX_HEIGHT = 16,
    MAX_SUMS = 24,
    MAX_TAPS = 14, /* in registers at once */
    MAX_WIDTH = 4
};

/* One channel of one input. */
typedef struct {
    const real *corner;     /* what cell (0, 0) sees through its north-west tap */
    const real *weights;    /* that tap, in the template of the result's first channel */
    ptrdiff_t channel_step; /* from there to the next channel's */
} Source;

/* Steps and offsets count numbers, not cells. */
typedef struct {
    const PackedLayer *layer;
    real *out;
    ptrdiff_t tap_step; /* from a tap to its neighbour in the east */
    ptrdiff_t count;
    Source sources[LAYER_INPUTS * CENN_MAX_CHANNELS];
} Job;

/* These are constants in each loop. */
typedef struct {
    int depth;  /* how many taps of a column go at a time: all K, or else 1 */
    int width;  /* in channels */
    int height; /* in cells */
} Block;

/* A band that has ghost rows of zeros above it, or below it. */
typedef struct {
    bool above, below;
} Zeros;

static void list_sources(Job *job, const LayerInput *input)
{
    const PackedLayer *layer = job->layer;
    const ptrdiff_t r = layer->k / 2, taps = layer->k * layer->k,
                    numbers = layer->per_lane ? LANES : 1;
    for (ptrdiff_t c = 0; input->weights && c < input->channels; c++) {
        const ptrdiff_t first = template_index(layer, input, 0, c),
                        next = template_index(layer, input, 1, c);
        job->sources[job->count++] = (Source){
            (const real *)input->planes + (c * layer->pitch - r * layer->shape.stride - r) * LANES,
            (const real *)input->weights +
                (first * taps + (layer->adjoint ? taps - 1 : 0)) * numbers,
            (next - first) * taps * numbers};
    }
}

INLINE vec load_weight(const real *weight, bool per_lane)
{
    return per_lane ? vec_load(weight) : vec_splat(*weight);
}

INLINE void load_taps(vec taps[], Block block, const real *weights, ptrdiff_t row_step,
                      ptrdiff_t channel_step, bool per_lane)
{
    UNROLL
    for (int w = 0; w < block.width; w++) {
        const real *column = weights + w * channel_step;
        UNROLL
        for (int l = 0; l < block.depth; l++)
            taps[w * block.depth + l] = load_weight(column + l * row_step, per_lane);
    }
}

INLINE void add_rows(vec sums[], Block block, const vec taps[], RowWalk *walk, int from, int to,
                     bool zeros)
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

INLINE void add_column(vec sums[], Block block, const vec taps[], const real *input,
                       ptrdiff_t stride, Zeros zeros)
{
    const int reach = block.depth / 2, end = reach + block.height;
    RowWalk walk = {(uintptr_t)input, stride * (ptrdiff_t)sizeof(real), false};
    add_rows(sums, block, taps, &walk, 0, reach, zeros.above);
    add_rows(sums, block, taps, &walk, reach, end, false);
    add_rows(sums, block, taps, &walk, end, end + reach, zeros.below);
}

/* Adds the templates' `columns` to the block of `channel` onwards whose first cell is `at`. */
INLINE void add_sources(vec sums[], Block block, const Job *job, ptrdiff_t channel, ptrdiff_t at,
                        Range columns, Zeros zeros)
{
    const ptrdiff_t stride = job->layer->shape.stride * LANES, k = job->layer->k,
                    tap_step = job->tap_step, row_step = k * tap_step,
                    pieces = block.depth == 1 ? k : 1;
    const bool per_lane = block.width == 1 && job->layer->per_lane;
    KEEP_ROLLED
    for (const Source *source = job->sources; source < job->sources + job->count; source++) {
        const real *weights =
                       source->weights + channel * source->channel_step + columns.from * tap_step,
                   *input = source->corner + at + columns.from * LANES,
                   *const end = input + (columns.to - columns.from) * LANES;
        KEEP_ROLLED
        do {
            KEEP_ROLLED
            for (ptrdiff_t l = 0; l < pieces; l++) {
                vec taps[MAX_TAPS];
                if (per_lane)
                    load_taps(taps, block, weights + l * row_step, row_step, 0, true);
                else
                    load_taps(taps, block, weights + l * row_step, row_step, source->channel_step,
                              false);
                add_column(sums, block, taps, input + l * stride, stride, zeros);
            }
            weights += tap_step;
            input += LANES;
        } while (input < end);
    }
}

INLINE void store_as(LayerResult result, bool clamps, const Job *job, const vec sums[], Block block,
                     ptrdiff_t at)
{
    const ptrdiff_t stride = job->layer->shape.stride * LANES, pitch = job->layer->pitch * LANES;
    const vec slope = vec_splat((real)job->layer->slope);
    const real *outputs = job->layer->outputs;
    real *out = job->out;
    for (int w = 0; w < block.width; w++, at += pitch) {
        for (ptrdiff_t i = 0, cell = at; i < block.height; i++, cell += stride) {
            vec x = *sums++;
            if (result == LAYER_ADD)
                x = vec_add(vec_load(out + cell), x);
            if (result == LAYER_OUTPUT)
                x = clamps ? vec_clamp(x) : vec_pwl(x, slope);
            if (result == LAYER_DELTA)
                x = vec_delta(CENN_ACTIVATION_PWL, slope, x, vec_load(outputs + cell));
            vec_store(out + cell, x);
        }
    }
}

/* One copy of this serves every size of block, and runs while the next block's sums begin. */
NOINLINE void store_block(const Job *job, const vec sums[], Block block, ptrdiff_t at)
{
    const LayerResult result = job->layer->result;
    if (result == LAYER_OUTPUT && (real)job->layer->slope != 0)
        store_as(LAYER_OUTPUT, false, job, sums, block, at);
    else if (result == LAYER_OUTPUT)
        store_as(LAYER_OUTPUT, true, job, sums, block, at);
    else if (result == LAYER_DELTA)
        store_as(LAYER_DELTA, false, job, sums, block, at);
    else if (result == LAYER_ADD)
        store_as(LAYER_ADD, false, job, sums, block, at);
    else
        store_as(LAYER_SUM, false, job, sums, block, at);
}

/* The templates' columns that a cell in column j needs: those that see more than zeros. */
INLINE Range columns_for(const PackedLayer *layer, ptrdiff_t j)
{
    const ptrdiff_t k = layer->k, r = k / 2;
    return layer->zero_ghosts
               ? (Range){max_index(r - j, 0), min_index(layer->shape.cols + r - j, k)}
               : (Range){0, k};
}

/* The rows from `top` on. All channels take a column in turn, while its inputs are in the cache. */
INLINE void sweep_band(const Job *job, Block block, Range channels, ptrdiff_t top)
{
    const PackedLayer *layer = job->layer;
    const real *bias = layer->bias;
    const Zeros zeros = {layer->zero_ghosts && top == 0,
                         layer->zero_ghosts && top + block.height == layer->shape.rows};
    for (ptrdiff_t j = 0; j < layer->shape.cols; j++) {
        const ptrdiff_t at = (top * layer->shape.stride + j) * LANES;
        for (ptrdiff_t c = channels.from; c < channels.to; c += block.width) {
            vec sums[MAX_SUMS], finished[MAX_SUMS];
            UNROLL
            for (int w = 0; w < block.width; w++) {
                const ptrdiff_t index = (c + w) * (layer->per_lane ? LANES : 1);
                const vec start = bias ? load_weight(bias + index, layer->per_lane) : vec_splat(0);
                UNROLL
                for (int i = 0; i < block.height; i++)
                    sums[w * block.height + i] = start;
            }
            add_sources(sums, block, job, c, at, columns_for(layer, j), zeros);
            UNROLL
            for (int s = 0; s < block.width * block.height; s++)
                finished[s] = sums[s];
            store_block(job, finished, block, c * layer->pitch * LANES + at);
        }
    }
}

/* The taps and one input need registers too. */
INLINE int tallest_block(int depth, int width)
{
    return (int)min_index(MAX_HEIGHT, min_index(REGISTERS - width * depth - 1, MAX_SUMS) / width);
}

/* Bands are as equal as they can be, so a plane with the rows of one full band needs none lower. */
INLINE int lowest_block(int depth, int width)
{
    return width == 1 ? 1 : tallest_block(depth, width) / 2 + 1;
}

/* A wide block must leave room for enough sums to keep the multipliers busy. */
INLINE bool is_worthwhile(int depth, int width)
{
    return width == 1 || (width * depth <= MAX_TAPS && width * tallest_block(depth, width) >= 12);
}

/* Every height up to 12 has its own loop, so that no size of grid computes a cell twice. */
// clang-format off
#define HEIGHTS(X) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(16)
// clang-format on

/* Does as many channels from `first` on as fill blocks of this width, and returns the next. */
INLINE ptrdiff_t sweep(const Job *job, int depth, int width, ptrdiff_t first)
{
    const PackedLayer *layer = job->layer;
    const ptrdiff_t rows = layer->shape.rows, most = tallest_block(depth, width),
                    tallest = most == MAX_HEIGHT && rows % most == 0 ? most : min_index(most, 12);
    ptrdiff_t bands = divide_up(rows, tallest);
    const Range channels = {first, layer->channels - (layer->channels - first) % width};
    if (!is_worthwhile(depth, width) || channels.to == first ||
        rows / bands < lowest_block(depth, width) || (width > 1 && layer->per_lane))
        return first;
    for (ptrdiff_t top = 0; bands > 0; bands--) {
        const ptrdiff_t height = (rows - top) / bands;
#define X(h)                                                               \
    if (height == (h) && lowest_block(depth, width) <= (h) && (h) <= most) \
        sweep_band(job, (Block){depth, width, h}, channels, top);
        HEIGHTS(X)
#undef X
        top += height;
    }
    return channels.to;
}

/* Wide blocks load the fewest inputs. Narrower ones take the channels that are left over. */
#define DEFINE_SWEEP(depth)                                                          \
    NOINLINE void sweep_##depth(const Job *job)                                      \
    {                                                                                \
        sweep(job, depth, 1, sweep(job, depth, 2, sweep(job, depth, MAX_WIDTH, 0))); \
    }

DEFINE_SWEEP(1)
DEFINE_SWEEP(3)
DEFINE_SWEEP(5)
DEFINE_SWEEP(7)

void KERNEL(packed_layer)(const PackedLayer *layer, void *out)
{
    Job job;
    job.layer = layer;
    job.out = out;
    job.tap_step = (ptrdiff_t)(layer->adjoint ? -1 : 1) * (layer->per_lane ? LANES : 1);
    job.count = 0;
    for (int input = 0; input < LAYER_INPUTS; input++)
        list_sources(&job, &layer->inputs[input]);
    (layer->k == 3 ? sweep_3 : layer->k == 5 ? sweep_5 : layer->k == 7 ? sweep_7 : sweep_1)(&job);
}
