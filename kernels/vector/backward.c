/*
 * The backward layer, a tile at a time. δ goes into a padded tile on the stack. Every gradient
 * then slides over that tile, so the caller's planes are read once and never around their edges.
 */
#include "kernels/vector/block.h"
#include "kernels/vector/delta.h"
#include "kernels/vector/sum.h"

/*
 * A template's gradient has only K running sums a column, too few to hide the latency of an FMA.
 * Short columns let the CPU overlap one with the next, and both templates go together where there
 * are registers for that.
 */
enum {
    SUM_ROWS = 8,
    SUM_TERMS = REGISTERS >= 32 ? 2 : 1
};

typedef struct {
    DeltaBuffer delta;
    Sum sums[2][CENN_MAX_K * CENN_MAX_K], bias_sum;
    int adjoints, templates;
    const cenn_plane *weights[2], *input_gradients[2]; /* of each adjoint */
    const cenn_plane *inputs[2], *weight_gradients[2]; /* of each template that is wanted */
    ptrdiff_t k;
    real bias;
} Job;

INLINE Block block_at(const Tile *tile, Loop loop, ptrdiff_t i, ptrdiff_t j)
{
    return (Block){loop, tile->top + i, tile->left + j, loop.whole ? loop.rows : tile->rows - i,
                   tile->cols - j};
}

INLINE void run_adjoints(Job *job, const Tile *tile, Loop loop, ptrdiff_t i, ptrdiff_t j)
{
    const Block block = block_at(tile, loop, i, j);
    const Window delta = delta_window(tile, i, j);
    for (int t = 0; t < opaque(job->adjoints); t++) {
        const Template weights = {job->weights[t]->data, job->k, 0};
        vec cells[MAX_BLOCK_VECS];
        fill_block(block, vec_splat(0), cells);
        add_template(loop, &delta, weights, cells);
        store_block(block, job->input_gradients[t], cells);
    }
}

/* The sums that a block adds to; `fresh` if it is the first to do so. */
typedef struct {
    Sum (*sums)[CENN_MAX_K * CENN_MAX_K];
    ptrdiff_t k, part;
    bool fresh;
} Target;

INLINE void add_tap_sums(Loop loop, const Window *delta, Target target, ptrdiff_t l, ptrdiff_t m,
                         int count, vec cells[])
{
    const ptrdiff_t k = target.k, last = k * k - 1 - (l * k + m); /* δ sees the template turned */
    vec taps[SUM_TERMS * MAX_TAPS];
    UNROLL
    for (int t = 0; t < loop.terms * count; t++)
        taps[t] = target.fresh ? vec_splat(0)
                               : target.sums[t / count][last - t % count * k].parts[target.part];
    multiply_column(loop, delta, reach_inside(m - k / 2), l - k / 2, count, taps, cells);
    UNROLL
    for (int t = 0; t < loop.terms * count; t++)
        target.sums[t / count][last - t % count * k].parts[target.part] = taps[t];
}

/* The forward loop with the roles exchanged: the cells are given and the taps accumulate. */
INLINE void add_template_sums(Job *job, const Tile *tile, Loop loop, int first_term, ptrdiff_t i,
                              ptrdiff_t j)
{
    const Block block = block_at(tile, loop, i, j);
    const Window delta = delta_window(tile, i, j);
    const Target target = {&job->sums[first_term], size_of(loop, job->k), part_of(j),
                           i == 0 && j < SUM_LANES};
    vec cells[SUM_TERMS * SUM_ROWS];
    UNROLL
    for (ptrdiff_t t = 0; t < loop.terms; t++)
        load_block(block, job->inputs[first_term + t], &cells[t * loop.rows]);
    KEEP_ROLLED
    for (ptrdiff_t m = 0; m < target.k; m++) {
        if (loop.k != ANY_K) {
            add_tap_sums(loop, &delta, target, 0, m, loop.k, cells);
            continue;
        }
        ptrdiff_t l = 0;
        for (; l + 3 <= target.k; l += 3)
            add_tap_sums(loop, &delta, target, l, m, 3, cells);
        for (; l < target.k; l++)
            add_tap_sums(loop, &delta, target, l, m, 1, cells);
    }
}

INLINE void run_sums(Job *job, const Tile *tile, Loop loop, ptrdiff_t i, ptrdiff_t j)
{
    vec bias = job->bias_sum.parts[part_of(j)];
    UNROLL
    for (int row = 0; row < loop.rows; row++)
        if (loop.whole || i + row < tile->rows)
            bias = vec_add(bias, vec_load(delta_at(tile, i + row, j)));
    job->bias_sum.parts[part_of(j)] = bias;

    if (loop.whole && SUM_TERMS == 2 && job->templates == 2) {
        loop.terms = SUM_TERMS;
        add_template_sums(job, tile, loop, 0, i, j);
        return;
    }
    loop.terms = 1;
    for (int t = 0; t < opaque(job->templates); t++)
        add_template_sums(job, tile, loop, t, i, j);
}

/* Adds a tile's sums to the caller's gradient. */
INLINE void flush_sums(const Tile *tile, Sum sums[], ptrdiff_t count, real *gradient)
{
    for (ptrdiff_t part = divide_up(tile->cols, LANES); part < SUM_VECS; part++)
        for (ptrdiff_t s = 0; s < count; s++) /* lanes that a narrow tile never reached */
            sums[s].parts[part] = vec_splat(0);
    const bool first = tile->top == 0 && tile->left == 0;
    const ptrdiff_t rest = count % LANES; /* never 0, as K is odd */
    for (ptrdiff_t s = 0; s < count - rest; s += LANES) {
        const vec totals = totals_of(&sums[s], LANES);
        vec_store(&gradient[s], first ? totals : vec_add(vec_load(&gradient[s]), totals));
    }
    const vec totals = totals_of(&sums[count - rest], rest);
    real *last = &gradient[count - rest];
    vec_store_first(last, rest, first ? totals : vec_add(vec_load_first(last, rest), totals));
}

INLINE void run_tile(Job *job, const Tile *tile, int k)
{
    job->bias_sum = (Sum){0};
    for (ptrdiff_t j = 0; j < tile->cols; j += LANES) {
        ptrdiff_t i = 0;
        for (; i + SUM_ROWS <= tile->rows; i += SUM_ROWS)
            run_sums(job, tile, (Loop){.k = k, .rows = SUM_ROWS, .vecs = 1, .whole = true}, i, j);
        for (; i < tile->rows; i += SHORT_ROWS)
            run_sums(job, tile, (Loop){.k = k, .rows = SHORT_ROWS, .vecs = 1}, i, j);

        for (i = 0; i + TALL_ROWS <= tile->rows; i += TALL_ROWS)
            run_adjoints(
                job, tile,
                (Loop){.k = k, .rows = TALL_ROWS, .vecs = 1, .whole = true, .turned = true}, i, j);
        for (; i < tile->rows; i += SHORT_ROWS)
            run_adjoints(job, tile, (Loop){.k = k, .rows = SHORT_ROWS, .vecs = 1, .turned = true},
                         i, j);
    }
    const ptrdiff_t size = size_of((Loop){.k = k}, job->k);
    for (int t = 0; t < opaque(job->templates); t++)
        flush_sums(tile, job->sums[t], size * size, job->weight_gradients[t]->data);
    job->bias += total_of(job->bias_sum);
}

#define DEFINE_TILE(name, k)                       \
    NOINLINE void name(Job *job, const Tile *tile) \
    {                                              \
        const Tile copy = *tile;                   \
        run_tile(job, &copy, k);                   \
    }

DEFINE_TILE(tile_k3, 3)
DEFINE_TILE(tile_k5, 5)
DEFINE_TILE(tile_k7, 7)
DEFINE_TILE(tile_any_k, ANY_K)

#define DEFINE_SMALL(name, k)                                                                      \
    NOINLINE void name(Job *job, double slope, const cenn_plane *grad, const cenn_plane *y_next)   \
    {                                                                                              \
        const Tile tile = tile_at(&job->delta, 0, 0, SMALL_SIDE, SMALL_SIDE);                      \
        fill_tile_by(&tile, (cenn_activation){CENN_ACTIVATION_PWL, slope}, grad, y_next, (k) / 2); \
        run_tile(job, &tile, k);                                                                   \
    }

DEFINE_SMALL(small_k3, 3)
DEFINE_SMALL(small_k5, 5)
DEFINE_SMALL(small_k7, 7)

INLINE void run_tiles(Job *job, cenn_activation activation, const cenn_plane *grad,
                      const cenn_plane *y_next)
{
    const ptrdiff_t k = job->k;
    if (is_small(grad) && 3 <= k && k <= MAX_TAPS && activation.kind == CENN_ACTIVATION_PWL) {
        (k == 3 ? small_k3 : k == 5 ? small_k5 : small_k7)(job, activation.slope, grad, y_next);
        return;
    }
    for (ptrdiff_t top = 0; top < rows_of(grad); top += TILE_ROWS) {
        for (ptrdiff_t left = 0; left < cols_of(grad); left += TILE_COLS) {
            const Tile tile = tile_at(&job->delta, top, left, rows_of(grad), cols_of(grad));
            fill_tile(&tile, activation, grad, y_next, k / 2);
            (k == 3 ? tile_k3 : k == 5 ? tile_k5 : k == 7 ? tile_k7 : tile_any_k)(job, &tile);
        }
    }
}

INLINE void add_term(Job *job, const cenn_plane *weights, const cenn_plane *input,
                     const cenn_plane *weight_gradient, const cenn_plane *input_gradient)
{
    if (input_gradient->data) {
        job->weights[job->adjoints] = weights;
        job->input_gradients[job->adjoints++] = input_gradient;
    }
    if (weight_gradient->data) {
        job->inputs[job->templates] = input;
        job->weight_gradients[job->templates++] = weight_gradient;
    }
}

void KERNEL(layer_backward)(const cenn_layer *layer, const cenn_plane *grad,
                            const cenn_plane *y_next, const cenn_plane *y, const cenn_plane *u,
                            cenn_gradients *gradients)
{
    Job job;
    job.k = template_size(layer);
    job.adjoints = job.templates = 0;
    job.bias = 0;
    add_term(&job, &layer->a, y, &gradients->a, &gradients->y);
    add_term(&job, &layer->b, u, &gradients->b, &gradients->u);

    run_tiles(&job, layer->activation, grad, y_next);
    gradients->bias = job.bias;
    if (!is_zero_boundary(layer->boundary))
        KERNEL(add_boundary_gradients)(layer, grad, y_next, y, u, gradients);
}
