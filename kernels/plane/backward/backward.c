/*
 * The backward layer, a tile at a time. δ goes into a padded tile on the stack. Every gradient
 * then slides over that tile, so the caller's planes are read once and never around their edges.
 */
#include "kernels/plane/backward/narrow.h"
#include "kernels/plane/backward/tap_sums.h"

enum {
    CACHED_CELLS = (128 << 10) / sizeof(real) /* five planes of this size stay in most L2s */
};

typedef struct {
    DeltaBuffer delta;
    TapSums taps;
    Lookahead ahead;
    int adjoints;
    const cenn_plane *weights[2], *input_gradients[2]; /* of each adjoint */
    const cenn_plane *weight_gradients[2];             /* of each of the taps' inputs */
    real bias;
} Job;

INLINE void run_adjoint(const Job *job, const Tile *tile, int term, Loop loop, ptrdiff_t i,
                        ptrdiff_t j, Lookahead *ahead)
{
    const Block block = block_at(tile, loop, i, j);
    const Window delta = delta_window(tile, i, j);
    const Template weights = {job->weights[term]->data, size_of(loop, job->taps.k), true};
    vec cells[MAX_BLOCK_VECS];
    fill_block(block, vec_splat(0), cells);
    KEEP_ROLLED
    for (ptrdiff_t m = 0; m < weights.k; m++) {
        fetch_part(ahead);
        add_column(loop, &delta, reach_inside(m - weights.k / 2), weights, m, cells);
    }
    store_block(block, job->input_gradients[term], cells);
}

/* Past the last column is the halo. Inlined, this would tie registers up with its constants. */
NOINLINE vec first_lanes_of(vec v, vec rest, ptrdiff_t count)
{
    return vec_shift_into(rest, v, shift_by(0, (int)count));
}

/* The bias's additions wait for each other, so they go where FMAs can hide them. */
INLINE void run_block(const Job *job, const Tile *tile, Loop loop, ptrdiff_t i, ptrdiff_t j,
                      vec *bias, Lookahead *ahead)
{
    vec sum = *bias;
    UNROLL
    for (int row = 0; row < loop.rows; row++)
        if (!loop.partial || i + row < tile->rows)
            sum = vec_add(sum, vec_load(delta_at(tile, i + row, j)));
    *bias = j + LANES <= tile->cols ? sum : first_lanes_of(sum, *bias, tile->cols - j);
    for (int term = 0; term < opaque(job->adjoints); term++)
        run_adjoint(job, tile, term, loop, i, j, ahead);
}

/* Returns the sum of δ. */
INLINE real run_adjoints(const Job *job, const Tile *tile, int k, Lookahead *ahead)
{
    const Loop tall = {k, TALL_ROWS, 1, .edges = edges_of(tile)};
    const Loop rest = {k, SHORT_ROWS, 1, ZERO_ROWS, .partial = true};
    Sum bias = {0};
    for (ptrdiff_t j = 0; j < tile->cols; j += LANES) {
        ptrdiff_t i = 0;
        for (; i + TALL_ROWS <= tile->rows; i += TALL_ROWS)
            run_block(job, tile, tall, i, j, &bias.parts[part_of(j)], ahead);
        for (; i < tile->rows; i += SHORT_ROWS)
            run_block(job, tile, rest, i, j, &bias.parts[part_of(j)], ahead);
    }
    return total_of(bias);
}

INLINE void run_tile(Job *job, const Tile *tile, int k)
{
    Lookahead *ahead = tile->constant ? NULL : &job->ahead;
    const ptrdiff_t size = size_of((Loop){.k = k}, job->taps.k);
    sum_taps(&job->taps, tile, k, ahead);
    for (int t = 0; t < opaque(job->taps.count); t++)
        flush_sums(tile, job->taps.sums[t], size * size, job->weight_gradients[t]->data);
    job->bias += run_adjoints(job, tile, k, ahead);
}

#define DEFINE_TILE(name, k)                       \
    NOINLINE void name(Job *job, const Tile *tile) \
    {                                              \
        Tile copy = *tile;                         \
        copy.constant = false;                     \
        run_tile(job, &copy, k);                   \
    }

DEFINE_TILE(tile_k3, 3)
DEFINE_TILE(tile_k5, 5)
DEFINE_TILE(tile_k7, 7)
DEFINE_TILE(tile_any_k, ANY_K)

#define DEFINE_SMALL(name, k)                                                                    \
    NOINLINE void name(Job *job, double slope, const cenn_plane *grad, const cenn_plane *y_next) \
    {                                                                                            \
        const Tile tile = small_tile(&job->delta);                                               \
        fill_small_tile(&tile, slope, grad, y_next);                                             \
        run_tile(job, &tile, k);                                                                 \
    }

DEFINE_SMALL(small_k3, 3)
DEFINE_SMALL(small_k5, 5)
DEFINE_SMALL(small_k7, 7)

/* δ's margins reach into the tiles below and to the right, so its sources run further ahead. */
INLINE void look_past(Job *job, const Tile *tile, const cenn_plane *grad, const cenn_plane *y_next)
{
    look_at_nothing(&job->ahead);
    if (rows_of(grad) * cols_of(grad) <= CACHED_CELLS)
        return;
    const ptrdiff_t width = (ptrdiff_t)GROUP_TILES * TILE_COLS,
                    next = (tile->left / width + 1) * width;
    const bool last = next >= cols_of(grad);
    const ptrdiff_t top = tile->top + (last ? TILE_ROWS : 0) +
                          tile->left % width / TILE_COLS * GROUP_ROWS,
                    left = last ? 0 : next;
    look_at(&job->ahead, grad, top + job->taps.k / 2, last ? 0 : left + SUM_LANES);
    look_at(&job->ahead, y_next, top + job->taps.k / 2, last ? 0 : left + SUM_LANES);
    for (int t = 0; t < job->taps.count; t++)
        look_at(&job->ahead, job->taps.inputs[t], top, left);
    for (int t = 0; t < job->adjoints; t++)
        look_at(&job->ahead, job->input_gradients[t], top, left);
}

NOINLINE void run_tiles(Job *job, const Signal *delta)
{
    const cenn_plane *grad = &delta->plane;
    const ptrdiff_t k = job->taps.k;
    for (ptrdiff_t top = 0; top < rows_of(grad); top += TILE_ROWS) {
        for (ptrdiff_t left = 0; left < cols_of(grad); left += TILE_COLS) {
            const Tile tile = tile_at(&job->delta, grad, top, left, k / 2);
            look_past(job, &tile, grad, &delta->outputs);
            fill_tile(&tile, delta);
            (k == 3 ? tile_k3 : k == 5 ? tile_k5 : k == 7 ? tile_k7 : tile_any_k)(job, &tile);
        }
    }
}

NOINLINE void run_narrow(Job *job, Signal signal)
{
    const ptrdiff_t k = job->taps.k;
    Chunk staged, results;
    signal.kind = SIGNAL_DELTA;
    for (Flat flat = start_flat(&signal.plane, k, signal.boundary); next_chunk(&flat);) {
        const real *delta = stage_input(&flat, signal, &staged);
        job->bias += sum_chunk(delta, NULL, flat.count);
        if (job->taps.count)
            add_flat_tap_sums(&flat, delta, job->taps.count, job->taps.inputs,
                              job->weight_gradients);
        for (int t = 0; t < opaque(job->adjoints); t++) {
            const FlatTemplate turned = {cell(job->weights[t], k - 1, k - 1), -1, false};
            real *target = chunk_target(&flat, job->input_gradients[t], &results);
            for (FlatBlock block = before_first_block(&flat); next_flat_block(&flat, &block, 0);) {
                add_flat_template(flat, turned, delta, &block);
                store_flat_block(&flat, &block, target);
            }
            scatter_chunk(&flat, &results, job->input_gradients[t]);
        }
    }
}

/* The three routes: 16×16 with constant geometry, a narrow grid laid flat, or tiles. */
INLINE void run_job(Job *job, const cenn_layer *layer, const cenn_plane *grad,
                    const cenn_plane *y_next)
{
    const ptrdiff_t k = job->taps.k;
    const cenn_activation activation = layer->activation;
    if (is_small(grad) && 3 <= k && k <= MAX_TAPS && activation.kind == CENN_ACTIVATION_PWL &&
        layer->boundary.kind != CENN_BOUNDARY_PERIODIC) {
        (k == 3 ? small_k3 : k == 5 ? small_k5 : small_k7)(job, activation.slope, grad, y_next);
        return;
    }
    const Signal delta = {SIGNAL_DELTA, *grad, *y_next, activation,
                          adjoint_boundary(layer->boundary)};
    if (is_narrow(grad))
        run_narrow(job, delta);
    else
        run_tiles(job, &delta);
}

INLINE void add_term(Job *job, const cenn_plane *weights, const cenn_plane *input,
                     const cenn_plane *weight_gradient, const cenn_plane *input_gradient)
{
    if (input_gradient->data) {
        job->weights[job->adjoints] = weights;
        job->input_gradients[job->adjoints++] = input_gradient;
    }
    if (weight_gradient->data) {
        job->taps.inputs[job->taps.count] = input;
        job->weight_gradients[job->taps.count++] = weight_gradient;
    }
}

void KERNEL(layer_backward)(const cenn_layer *layer, const cenn_plane *grad,
                            const cenn_plane *y_next, const cenn_plane *y, const cenn_plane *u,
                            cenn_gradients *gradients)
{
    if (is_long_row(grad)) {
        KERNEL(backward_as_column)(layer, grad, y_next, y, u, gradients);
        return;
    }
    Job job;
    job.taps.k = template_size(layer);
    job.adjoints = job.taps.count = 0;
    job.bias = 0;
    add_term(&job, &layer->a, y, &gradients->a, &gradients->y);
    add_term(&job, &layer->b, u, &gradients->b, &gradients->u);

    run_job(&job, layer, grad, y_next);
    gradients->bias = job.bias;
    if (has_edge_gradients(layer->boundary))
        KERNEL(add_edge_gradients)(layer, grad, y_next, y, u, gradients);
}
