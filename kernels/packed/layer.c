/*
 * The layer and its adjoint on packed planes. The sums of a few cells, one above the other, stay in
 * registers. They take a template one column at a time, and each input serves all K of its taps:
 *
 *     input    i−1    i     i+1    i+2
 *     sum i    north middle south
 *     sum i+1        north  middle south
 */
#include "kernels/isa/activation.h"

enum {
    MAX_HEIGHT = 16,
    MAX_DEPTH = 7,
    MAX_TAPS = 2 * CENN_MAX_K * CENN_MAX_K
};

/* Both templates, as runs of `depth` taps down a column: a whole column, or else a single tap. */
typedef struct {
    vec bias, taps[MAX_TAPS];
    const real *inputs[MAX_TAPS];  /* what cell (0, 0) sees through each run's first tap */
    signed char columns[MAX_TAPS]; /* that each run looks at, from the cell's own */
    int runs, depth;
} Runs;

INLINE vec weight_at(const PackedLayer *layer, const real *weights, ptrdiff_t index)
{
    return layer->per_lane ? vec_load(weights + index * LANES) : vec_splat(weights[index]);
}

/* In the order of table.h. */
INLINE void list_runs(Runs *list, const PackedLayer *layer, const real *weights, const real *input)
{
    const ptrdiff_t k = layer->k, r = k / 2;
    vec *tap = list->taps + (ptrdiff_t)list->runs * list->depth;
    for (ptrdiff_t m = 0; weights && m < k; m++) {
        for (ptrdiff_t l = 0; l < k; l += list->depth) {
            list->columns[list->runs] = (signed char)(m - r);
            list->inputs[list->runs++] = input + ((l - r) * layer->shape.stride + m - r) * LANES;
        }
        for (ptrdiff_t index = m; index < k * k; index += k)
            *tap++ = weight_at(layer, weights, layer->adjoint ? k * k - 1 - index : index);
    }
}

/* A band that has ghost rows of zeros above it, or below it. */
typedef struct {
    bool above, below;
} Zeros;

INLINE void add_rows(vec sums[], int height, const vec taps[], int depth, RowWalk *walk, int from,
                     int to, bool zeros)
{
    RowWalk own = *walk;
    if (__builtin_expect(!zeros, 1)) {
        UNROLL
        for (int i = from; i < to; i++) {
            const vec in = vec_load((const real *)walk_to(&own, i - from));
            UNROLL
            for (int l = 0; l < depth; l++)
                if (0 <= i - l && i - l < height)
                    sums[i - l] = vec_accumulate(sums[i - l], taps[l], in);
        }
    }
    walk->base += (uintptr_t)((to - from) * walk->step);
}

INLINE void add_run(vec sums[], int height, const vec *run, int depth, const real *input,
                    ptrdiff_t stride, Zeros zeros)
{
    const int reach = depth / 2;
    vec taps[MAX_DEPTH];
    UNROLL
    for (int l = 0; l < depth; l++)
        taps[l] = run[l];
    RowWalk walk = {(uintptr_t)input, stride * (ptrdiff_t)sizeof(real), false};
    add_rows(sums, height, taps, depth, &walk, 0, reach, zeros.above);
    add_rows(sums, height, taps, depth, &walk, reach, reach + height, false);
    add_rows(sums, height, taps, depth, &walk, reach + height, height + 2 * reach, zeros.below);
}

INLINE void store_block(const vec sums[], int height, LayerResult result, bool clamps, vec slope,
                        const real *outputs, real *out, ptrdiff_t at, ptrdiff_t stride)
{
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

/* `height` rows, from `top` on. */
INLINE void sweep_band(const PackedLayer *layer, const Runs *list, int depth, int height,
                       ptrdiff_t top, real *out)
{
    const ptrdiff_t stride = layer->shape.stride * LANES,
                    end = top * stride + layer->shape.cols * LANES;
    const LayerResult result = layer->result;
    const real slope = (real)layer->slope, *outputs = layer->outputs;
    const Zeros zeros = {layer->zero_ghosts && top == 0,
                         layer->zero_ghosts && top + height == layer->shape.rows};
    /* Only the columns inside this range are seen, and with no zeros it holds them all. */
    const ptrdiff_t margin = layer->zero_ghosts ? 0 : MAX_RADIUS;
    const size_t seen = (size_t)(layer->shape.cols + 2 * margin);
    for (ptrdiff_t at = top * stride, j = margin; at < end; at += LANES, j++) {
        vec sums[MAX_HEIGHT];
        UNROLL
        for (int i = 0; i < height; i++)
            sums[i] = list->bias;
        const vec *taps = list->taps;
        KEEP_ROLLED
        for (ptrdiff_t run = 0; run < list->runs; run++, taps += depth)
            if (__builtin_expect((size_t)(j + list->columns[run]) < seen, 1))
                add_run(sums, height, taps, depth, list->inputs[run] + at, stride, zeros);
#define STORE(kind, clamps) \
    store_block(sums, height, kind, clamps, vec_splat(slope), outputs, out, at, stride)
        if (result == LAYER_OUTPUT && slope != 0)
            STORE(LAYER_OUTPUT, false);
        else if (result == LAYER_OUTPUT)
            STORE(LAYER_OUTPUT, true);
        else if (result == LAYER_DELTA)
            STORE(LAYER_DELTA, false);
        else if (result == LAYER_ADD)
            STORE(LAYER_ADD, false);
        else
            STORE(LAYER_SUM, false);
    }
}

/* A run's taps and one input need registers too. */
INLINE int tallest_band(int depth)
{
    return (int)min_index(MAX_HEIGHT, REGISTERS - depth - 1);
}

/* Every height up to 12 has its own loop, so that no size of grid computes a cell twice. */
// clang-format off
#define HEIGHTS(X) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(16)
// clang-format on

INLINE void sweep(const PackedLayer *layer, const Runs *list, int depth, real *out)
{
    const ptrdiff_t rows = layer->shape.rows;
    const ptrdiff_t tallest = rows % MAX_HEIGHT || tallest_band(depth) < MAX_HEIGHT
                                  ? min_index(tallest_band(depth), 12)
                                  : MAX_HEIGHT;
    for (ptrdiff_t top = 0, bands = divide_up(rows, tallest); bands > 0; bands--) {
        const ptrdiff_t height = (rows - top) / bands;
#define X(h)                                         \
    if (height == (h) && (h) <= tallest_band(depth)) \
        sweep_band(layer, list, depth, h, top, out);
        HEIGHTS(X)
#undef X
        top += height;
    }
}

#define DEFINE_SWEEP(depth)                                                            \
    NOINLINE void sweep_##depth(const PackedLayer *layer, const Runs *list, void *out) \
    {                                                                                  \
        sweep(layer, list, depth, out);                                                \
    }

DEFINE_SWEEP(1)
DEFINE_SWEEP(3)
DEFINE_SWEEP(5)
DEFINE_SWEEP(7)

void KERNEL(packed_layer)(const PackedLayer *layer, void *out)
{
    Runs list;
    list.runs = 0;
    list.depth = layer->k <= MAX_DEPTH ? (int)layer->k : 1;
    list.bias = layer->bias ? weight_at(layer, layer->bias, 0) : vec_splat(0);
    list_runs(&list, layer, layer->b, layer->u);
    list_runs(&list, layer, layer->a, layer->y);
    (list.depth == 3   ? sweep_3
     : list.depth == 5 ? sweep_5
     : list.depth == 7 ? sweep_7
                       : sweep_1)(layer, &list, out);
}
