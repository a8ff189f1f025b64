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
    MAX_DEPTH = 7,
    MAX_SUMS = 24,
    LEAST_WIDE_SUMS = 12,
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
    ptrdiff_t stride;
    ptrdiff_t tap_step, row_step; /* from a tap to the one east of it, and to the one south */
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

/* Where a block lies. It takes only those columns of the templates that see more than zeros. */
typedef struct {
    ptrdiff_t channel;
    ptrdiff_t first_tap, first_input; /* of the first such column, from a Source's own */
    ptrdiff_t length;                 /* of the row of inputs that those columns see */
    Zeros zeros;
} Place;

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
    for (int w = 0; w < block.width; w++, weights += channel_step) {
        HIDE_VALUE(weights);
        RowWalk walk = {(uintptr_t)weights, row_step * (ptrdiff_t)sizeof(real), false};
        UNROLL
        for (int l = 0; l < block.depth; l++)
            taps[w * block.depth + l] = load_weight((const real *)walk_to(&walk, l), per_lane);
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

INLINE void add_source(vec sums[], Block block, const Job *job, const Source *source,
                       const Place *place)
{
    const ptrdiff_t stride = job->stride, row_step = job->row_step,
                    pieces = block.depth == 1 ? job->layer->k : 1;
    const real *weights =
                   source->weights + place->channel * source->channel_step + place->first_tap,
               *input = source->corner + place->first_input, *const end = input + place->length;
    KEEP_ROLLED
    do {
        KEEP_ROLLED
        for (ptrdiff_t l = 0; l < pieces; l++) {
            vec taps[MAX_TAPS];
            if (block.width == 1 && job->layer->per_lane)
                load_taps(taps, block, weights + l * row_step, row_step, 0, true);
            else
                load_taps(taps, block, weights + l * row_step, row_step, source->channel_step,
                          false);
            add_column(sums, block, taps, input + l * stride, stride, place->zeros);
        }
        weights += job->tap_step;
        input += LANES;
    } while (input < end);
}

/* `finished` holds each channel's bias on entry, and then its sums, channel after channel. */
INLINE void sum_block(Block block, const Job *job, const Place *place, vec finished[])
{
    vec sums[MAX_SUMS];
    UNROLL
    for (int s = 0; s < block.width * block.height; s++)
        sums[s] = finished[s / block.height];
    KEEP_ROLLED
    for (const Source *source = job->sources; source < job->sources + job->count; source++)
        add_source(sums, block, job, source, place);
    UNROLL
    for (int s = 0; s < block.width * block.height; s++)
        finished[s] = sums[s];
}

/* The taps and one input need registers too. */
#define SUMS_FOR(depth, width) \
    (REGISTERS - (depth) * (width) > MAX_SUMS ? MAX_SUMS : REGISTERS - (depth) * (width)-1)

/*
 * A narrow block comes in every height, so that no size of grid computes a cell twice. A wide one
 * needs enough sums to keep the multipliers busy.
 */
#define IS_BUILT(depth, width, height)               \
    ((width) * (height) <= SUMS_FOR(depth, width) && \
     ((width) == 1 || ((width) * (depth) <= MAX_TAPS && (width) * (height) >= LEAST_WIDE_SUMS)))

// clang-format off
#define HEIGHTS(X, d, w) X(d, w, 1) X(d, w, 2) X(d, w, 3) X(d, w, 4) X(d, w, 5) X(d, w, 6) \
    X(d, w, 7) X(d, w, 8) X(d, w, 9) X(d, w, 10) X(d, w, 11) X(d, w, 12) X(d, w, 16)
#define WIDTHS(X, d) HEIGHTS(X, d, 1) HEIGHTS(X, d, 2) HEIGHTS(X, d, 4)
#define BLOCKS(X) WIDTHS(X, 1) WIDTHS(X, 3) WIDTHS(X, 5) WIDTHS(X, 7)
// clang-format on

#define DEFINE_LOOP(depth, width, height)                                                        \
    static void sum_##depth##_##width##_##height(const Job *job, const Place *place, vec sums[]) \
    {                                                                                            \
        if (IS_BUILT(depth, width, height))                                                      \
            sum_block((Block){depth, width, height}, job, place, sums);                          \
    }
BLOCKS(DEFINE_LOOP)

typedef void BlockLoop(const Job *job, const Place *place, vec sums[]);

/* NULL for a size that is not built. */
static BlockLoop *loop_for(Block block)
{
#define LIST_LOOP(depth, width, height)  \
    [(depth) / 2][(width) / 2][height] = \
        IS_BUILT(depth, width, height) ? sum_##depth##_##width##_##height : NULL,
    static BlockLoop *const loops[4][3][MAX_HEIGHT + 1] = {BLOCKS(LIST_LOOP)};
    return loops[block.depth / 2][block.width / 2][block.height];
}

INLINE void store_as(LayerResult result, bool clamps, const Job *job, const vec sums[], Block block,
                     ptrdiff_t at)
{
    const ptrdiff_t stride = job->stride, pitch = job->layer->pitch * LANES;
    const vec slope = vec_splat((real)job->layer->slope);
    const real *outputs = job->layer->outputs;
    real *out = job->out;
    for (int w = 0; w < block.width; w++, at += pitch) {
        KEEP_ROLLED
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

INLINE void store_block(const Job *job, const vec sums[], Block block, ptrdiff_t at)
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

/* The rows from `top` on. All channels take a column in turn, while its inputs are in the cache. */
static void sweep_band(const Job *job, Block block, Range channels, ptrdiff_t top)
{
    const PackedLayer *layer = job->layer;
    const ptrdiff_t k = layer->k, r = k / 2, cols = layer->shape.cols;
    const bool skips = layer->zero_ghosts;
    const real *bias = layer->bias;
    BlockLoop *const loop = loop_for(block);
    Place place = {.zeros = {skips && top == 0, skips && top + block.height == layer->shape.rows}};
    for (ptrdiff_t j = 0; j < cols; j++) {
        const ptrdiff_t at = top * job->stride + j * LANES, from = skips ? max_index(r - j, 0) : 0,
                        to = skips ? min_index(cols + r - j, k) : k;
        place.first_tap = from * job->tap_step;
        place.first_input = at + from * LANES;
        place.length = (to - from) * LANES;
        for (ptrdiff_t c = channels.from; c < channels.to; c += block.width) {
            vec sums[MAX_SUMS];
            KEEP_ROLLED
            for (int w = 0; w < block.width; w++)
                sums[w] = bias ? load_weight(bias + (c + w) * (layer->per_lane ? LANES : 1),
                                             layer->per_lane)
                               : vec_splat(0);
            place.channel = c;
            loop(job, &place, sums);
            store_block(job, sums, block, c * layer->pitch * LANES + at);
        }
    }
}

/* Does as many channels from `first` on as fill blocks of this width, and returns the next. */
static ptrdiff_t sweep(const Job *job, int width, ptrdiff_t first)
{
    const PackedLayer *layer = job->layer;
    const Range channels = {first, first + (layer->channels - first) / width * width};
    const ptrdiff_t rows = layer->shape.rows;
    const int depth = layer->k <= MAX_DEPTH ? (int)layer->k : 1;
    if (channels.to == first || (width > 1 && layer->per_lane))
        return first;
    const int most = SUMS_FOR(depth, width) / width;
    const ptrdiff_t tallest =
        most >= MAX_HEIGHT && rows % MAX_HEIGHT == 0 ? MAX_HEIGHT : clamp_index(most, 1, 12);
    ptrdiff_t bands = divide_up(rows, tallest); /* as equal as they can be */
    if (!loop_for((Block){depth, width, (int)(rows / bands)}))
        return first;
    for (ptrdiff_t top = 0; bands > 0; bands--) {
        const ptrdiff_t height = (rows - top) / bands;
        sweep_band(job, (Block){depth, width, (int)height}, channels, top);
        top += height;
    }
    return channels.to;
}

void KERNEL(packed_layer)(const PackedLayer *layer, void *out)
{
    Job job;
    job.layer = layer;
    job.out = out;
    job.stride = layer->shape.stride * LANES;
    job.tap_step = (ptrdiff_t)(layer->adjoint ? -1 : 1) * (layer->per_lane ? LANES : 1);
    job.row_step = layer->k * job.tap_step;
    job.count = 0;
    for (int input = 0; input < LAYER_INPUTS; input++)
        list_sources(&job, &layer->inputs[input]);
    /* Wide blocks load the fewest inputs. Narrower ones take the channels that are left over. */
    ptrdiff_t done = 0;
    for (int width = MAX_WIDTH; width > 0; width /= 2)
        done = sweep(&job, width, done);
}
