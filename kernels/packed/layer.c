/*
 * The layer and its adjoint on packed planes. This file chooses the size of the blocks in block.h,
 * and the order in which they cover the planes: a band of rows at a time.
 */
#include "kernels/packed/block.h"

enum {
    MAX_HEIGHT = 16,
    MAX_DEPTH = 7,
    MAX_WIDTH = 4,
    LEAST_WIDE_SUMS = 12,
    CACHED_BYTES = 2 << 20, /* prefetching pays once all planes together are larger */
    FETCH_BYTES = 128,
    TURN_BYTES = 384 /* a channel computes at least this much between two prefetches */
};

/*
 * The registers that are left for sums, after the taps and one input. gcc needs one more in the
 * blocks that broadcast their taps.
 */
#define SPARE(single, depth, width) (REGISTERS - (depth) * (width)-2 + (single))
#define SUMS_FOR(...) (SPARE(__VA_ARGS__) < MAX_SUMS ? SPARE(__VA_ARGS__) : MAX_SUMS)

/*
 * Which sizes of block get a loop. One-channel blocks come in every height, so that no size of grid
 * has to compute a row twice. Wider ones must have enough sums to keep the multipliers busy.
 */
#define IS_BUILT(single, depth, width, height)               \
    ((width) * (height) <= SUMS_FOR(single, depth, width) && \
     ((width) == 1 || ((width) * (depth) <= MAX_TAPS && (width) * (height) >= LEAST_WIDE_SUMS)))

// clang-format off
#define HEIGHTS(X, ...) \
    X(__VA_ARGS__, 1) X(__VA_ARGS__, 2) X(__VA_ARGS__, 3) X(__VA_ARGS__, 4) X(__VA_ARGS__, 5) \
    X(__VA_ARGS__, 6) X(__VA_ARGS__, 7) X(__VA_ARGS__, 8) X(__VA_ARGS__, 9) X(__VA_ARGS__, 10) \
    X(__VA_ARGS__, 11) X(__VA_ARGS__, 12) X(__VA_ARGS__, 16)
#define WIDTHS(X, d) HEIGHTS(X, 1, d, 1) HEIGHTS(X, 0, d, 1) HEIGHTS(X, 0, d, 2) HEIGHTS(X, 0, d, 4)
#define BLOCKS(X) WIDTHS(X, 1) WIDTHS(X, 3) WIDTHS(X, 5) WIDTHS(X, 7)
// clang-format on

#define LOOP_NAME(single, depth, width, height) blocks_##single##_##depth##_##width##_##height
#define DEFINE_LOOP(single, depth, width, height)                                                 \
    static void LOOP_NAME(single, depth, width, height)(const LayerSweep *job, ptrdiff_t channel, \
                                                        ptrdiff_t top, Range cols)                \
    {                                                                                             \
        if (IS_BUILT(single, depth, width, height))                                               \
            run_blocks((LayerBlock){depth, width, height, single}, job, channel, top, cols);      \
    }
BLOCKS(DEFINE_LOOP)

typedef void BlockLoop(const LayerSweep *job, ptrdiff_t channel, ptrdiff_t top, Range cols);

/* Returns NULL for a size that has no loop. */
static BlockLoop *loop_for(LayerBlock block)
{
#define LIST_LOOP(single, depth, width, height) \
    [(depth) / 2][(width) - (single)][height] = \
        IS_BUILT(single, depth, width, height) ? LOOP_NAME(single, depth, width, height) : NULL,
    static BlockLoop *const loops[4][MAX_WIDTH + 1][MAX_HEIGHT + 1] = {BLOCKS(LIST_LOOP)};
    return loops[block.depth / 2][block.width - block.single][block.height];
}

INLINE void fetch(const void *plane, Range vectors)
{
    KEEP_ROLLED
    for (ptrdiff_t at = vectors.from * VECTOR_BYTES; at < vectors.to * VECTOR_BYTES;
         at += FETCH_BYTES)
        prefetch_bytes((uintptr_t)plane + (uintptr_t)at, FETCH_BYTES);
}

/* Prefetches these vectors of these channels' results, and of a matching share of the inputs. */
static void fetch_vectors(const LayerSweep *job, Range channels, Range vectors)
{
    const PackedLayer *layer = job->layer;
    const ptrdiff_t reach = (layer->k - 1) * layer->shape.stride;
    for (ptrdiff_t c = channels.from; c < channels.to; c++) {
        const Range own = {c * layer->pitch + vectors.from, c * layer->pitch + vectors.to};
        for (ptrdiff_t s = c * layer->k; s < job->count; s += layer->channels * layer->k)
            fetch(job->columns[s].input, (Range){vectors.from + reach, vectors.to + reach});
        fetch(job->out, own);
        if (layer->result == LAYER_DELTA)
            fetch(layer->outputs, own);
    }
}

/*
 * Computes one band of rows. If the planes overflow the cache, it goes a few columns at a time
 * through all channels, while those columns of the inputs are still cached. A band reads too many
 * rows at once for the hardware's prefetcher, so the band below is prefetched meanwhile, piece by
 * piece in the order of addresses.
 */
static void sweep_band(const LayerSweep *job, LayerBlock block, Range channels, ptrdiff_t top)
{
    const Shape shape = job->layer->shape;
    BlockLoop *const loop = loop_for(block);
    if (!job->fetches) {
        for (ptrdiff_t c = channels.from; c < channels.to; c += block.width)
            loop(job, c, top, (Range){0, shape.cols});
        return;
    }
    const ptrdiff_t columns = divide_up(TURN_BYTES / VECTOR_BYTES, block.height),
                    piece = divide_up(block.height * shape.stride, divide_up(shape.cols, columns));
    Range below = {0, (top + block.height) * shape.stride};
    for (ptrdiff_t j = 0; j < shape.cols; j += columns) {
        below = (Range){below.to, below.to + piece};
        for (ptrdiff_t c = channels.from; c < channels.to; c += block.width) {
            fetch_vectors(job, (Range){c, c + block.width}, below);
            loop(job, c, top, (Range){j, min_index(j + columns, shape.cols)});
        }
    }
}

/*
 * Computes as many channels from `first` on as fill blocks of this width. Returns the first channel
 * that is left.
 */
INLINE ptrdiff_t sweep(const LayerSweep *job, int width, ptrdiff_t first)
{
    const PackedLayer *layer = job->layer;
    const Range channels = {first, first + (layer->channels - first) / width * width};
    const ptrdiff_t rows = layer->shape.rows;
    const int depth = layer->k <= MAX_DEPTH ? (int)layer->k : 1;
    const bool single = job->taps != NULL;
    const int most = SUMS_FOR(single, depth, width) / width;
    const ptrdiff_t tallest =
        most >= MAX_HEIGHT && rows % MAX_HEIGHT == 0 ? MAX_HEIGHT : clamp_index(most, 1, 12);
    ptrdiff_t bands = divide_up(rows, tallest); /* their heights differ by at most 1 */
    if (!loop_for((LayerBlock){depth, width, (int)(rows / bands), single}))
        return first;
    for (ptrdiff_t top = 0; bands > 0; bands--) {
        const ptrdiff_t height = (rows - top) / bands;
        sweep_band(job, (LayerBlock){depth, width, (int)height, single}, channels, top);
        top += height;
    }
    return channels.to;
}

/* Lists the templates' columns in the order of table.h, and returns how many there are. */
INLINE ptrdiff_t list_columns(const LayerSweep *job, TemplateColumn *list)
{
    const PackedLayer *layer = job->layer;
    const ptrdiff_t k = layer->k, r = k / 2, numbers = layer->per_lane ? LANES : 1;
    TemplateColumn *column = list;
    for (const LayerInput *input = layer->inputs; input < layer->inputs + LAYER_INPUTS; input++) {
        for (ptrdiff_t c = 0; input->weights && c < input->channels; c++) {
            const ptrdiff_t first = template_index(layer, input, 0, c) * k * k,
                            next = template_index(layer, input, 1, c) * k * k;
            const real *north =
                (const real *)input->planes + c * layer->pitch * LANES - r * job->stride;
            for (ptrdiff_t m = 0; m < k; m++)
                *column++ =
                    (TemplateColumn){north + (m - r) * LANES,
                                     (const real *)input->weights +
                                         (first + (layer->adjoint ? k * k - 1 - m : m)) * numbers,
                                     (int32_t)(next - first), (int32_t)(m - r)};
        }
    }
    return column - list;
}

NOINLINE void sweep_single(LayerSweep job)
{
    TemplateColumn columns[LAYER_INPUTS * CENN_MAX_K];
    vec taps[LAYER_INPUTS * CENN_MAX_K * CENN_MAX_K], *tap = taps;
    job.count = list_columns(&job, columns);
    for (const TemplateColumn *column = columns; column < columns + job.count; column++)
        for (ptrdiff_t l = 0; l < job.layer->k; l++)
            *tap++ = load_weight(column->weights + l * job.row_step, job.layer->per_lane);
    job.columns = columns;
    job.taps = taps;
    sweep(&job, 1, 0);
}

/* Wide blocks load the fewest inputs. Narrower ones take the channels that are left over. */
NOINLINE void sweep_channels(LayerSweep job)
{
    const PackedLayer *layer = job.layer;
    const ptrdiff_t planes =
        layer->channels + layer->inputs[0].channels + layer->inputs[1].channels;
    TemplateColumn columns[LAYER_INPUTS * CENN_MAX_CHANNELS * CENN_MAX_K];
    job.count = list_columns(&job, columns);
    job.columns = columns;
    job.fetches = planes * layer->pitch * VECTOR_BYTES > CACHED_BYTES;
    for (ptrdiff_t width = MAX_WIDTH, done = 0; width > 0; width /= 2)
        if (done + width <= layer->channels)
            done = sweep(&job, (int)width, done);
}

void KERNEL(packed_layer)(const PackedLayer *layer, void *out)
{
    const LayerSweep job = {layer, out, (real)layer->slope, layer->shape.stride * LANES,
                            .row_step = (layer->adjoint ? -layer->k : layer->k) *
                                        (layer->per_lane ? LANES : 1)};
    const bool single =
        layer->channels == 1 && layer->inputs[0].channels <= 1 && layer->inputs[1].channels <= 1;
    if (single)
        sweep_single(job);
    else
        sweep_channels(job);
}
