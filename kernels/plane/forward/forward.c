/*
 * The correlation and the forward layer. A call takes one of three routes:
 *
 *   small   a 16×16 layer, in loops whose geometry is constant
 *   flat    a grid with short rows; see core/flat.h
 *   sweep   any other; see sweep.h
 */
#include "kernels/plane/core/flat.h"
#include "kernels/plane/forward/sweep.h"

enum {
    SMALL_PADDED_STRIDE = 32
};

NOINLINE void run_flat(const Job *job)
{
    const Stencil *stencil = &job->stencil;
    const real bias = job->bias, slope = job->slope;
    const bool fuse_pwl = job->fuse_pwl;
    Chunk staged[MAX_TERMS], results;
    for (Flat flat = start_flat(job->out, stencil->k, stencil->boundary); next_chunk(&flat);) {
        const real *inputs[MAX_TERMS];
        for (int t = 0; t < opaque(stencil->terms); t++)
            inputs[t] =
                stage_input(&flat, plain_signal(stencil->inputs[t], flat.boundary), &staged[t]);
        real *target = chunk_target(&flat, job->out, &results);
        for (FlatBlock block = before_first_block(&flat); next_flat_block(&flat, &block, bias);) {
            for (int t = 0; t < opaque(stencil->terms); t++)
                add_flat_template(flat, (FlatTemplate){stencil->taps[t], 1, false}, inputs[t],
                                  &block);
            UNROLL
            for (int v = 0; v < FLAT_VECS; v++)
                if (fuse_pwl)
                    block.cells[v] = vec_output(block.cells[v], slope);
            store_flat_block(&flat, &block, target);
        }
        scatter_chunk(&flat, &results, job->out);
    }
}

/* Field by field, as clearing the job first is slow beside a small grid. */
INLINE void start_job(Job *job, const cenn_plane *out, double bias, const cenn_activation *output)
{
    job->out = out;
    job->bias = (real)bias;
    job->slope = output ? (real)output->slope : 0;
    job->fuse_pwl = output && output->kind == CENN_ACTIVATION_PWL;
}

/* Padded rows have room for whole vectors, and are better read in place. */
INLINE void run_job(Job *job, bool padded)
{
    Stencil *stencil = &job->stencil;
    if (padded) {
        stencil->view.left = -(stencil->k / 2);
        stencil->view.right = max_index(stencil->cols, PADDED_MIN_COLS) + stencil->k / 2;
    }
    if (!padded && is_better_flat(job->out, stencil->k, stencil->boundary))
        run_flat(job);
    else
        sweep(job);
}

void KERNEL(correlate)(const cenn_plane *weights, double bias, cenn_boundary boundary,
                       const cenn_plane *image, const cenn_plane *out)
{
    Job job;
    start_job(&job, out, bias, NULL);
    start_stencil(&job.stencil, out, rows_of(weights), boundary);
    add_term(&job.stencil, weights, image);
    run_job(&job, false);
}

NOINLINE void forward(const cenn_layer *layer, const cenn_plane *y, const cenn_plane *u,
                      const cenn_plane *y_next, bool padded)
{
    Job job;
    start_job(&job, y_next, layer->bias, &layer->activation);
    start_stencil(&job.stencil, y_next, template_size(layer), layer->boundary);
    if (layer->b.data)
        add_term(&job.stencil, &layer->b, u);
    if (layer->a.data || !layer->b.data)
        add_term(&job.stencil, &layer->a, y);
    run_job(&job, padded);
    if (!job.fuse_pwl)
        KERNEL(activate)(layer->activation, y_next, y_next);
}

INLINE bool is_small_layer(const cenn_layer *layer, const cenn_plane *y, const cenn_plane *u,
                           const cenn_plane *y_next, ptrdiff_t stride)
{
    const ptrdiff_t k = template_size(layer);
    return is_small(y_next) && 3 <= k && k <= MAX_TAPS && is_zero_boundary(layer->boundary) &&
           layer->activation.kind == CENN_ACTIVATION_PWL && y_next->stride == stride &&
           (!layer->a.data || y->stride == stride) && (!layer->b.data || u->stride == stride);
}

INLINE ptrdiff_t small_stride(Loop loop)
{
    return loop.edges == ANY_EDGE ? SMALL_SIDE : SMALL_PADDED_STRIDE;
}

INLINE void add_small_term(Block block, const cenn_plane *weights, const cenn_plane *input,
                           vec cells[])
{
    const Window window = {.origin = (uintptr_t)((real *)input->data + block.j),
                           .stride = small_stride(block.loop),
                           .left = -block.j,
                           .right = SMALL_SIDE - block.j,
                           .missing = missing_rows(0, SMALL_SIDE),
                           .seamless = true};
    add_template(block.loop, &window, (Template){weights->data, block.loop.k, false}, cells);
}

/* A block is one vector wide and takes all 16 rows; j is its first column. */
INLINE void forward_small_block(const cenn_layer *layer, const cenn_plane *y, const cenn_plane *u,
                                const cenn_plane *y_next, Loop loop, ptrdiff_t j)
{
    const ptrdiff_t stride = small_stride(loop);
    const Block block = {loop, 0, j, SMALL_SIDE, LANES};
    vec cells[MAX_BLOCK_VECS];
    fill_block(block, vec_splat((real)layer->bias), cells);
    if (loop.unrolled) {
        add_small_term(block, &layer->b, u, cells);
        add_small_term(block, &layer->a, y, cells);
    } else { /* one copy of the loop takes B and then A, or whichever there is */
        const cenn_plane *weights = layer->b.data ? &layer->b : &layer->a;
        for (const cenn_plane *input = layer->b.data ? u : y;; weights = &layer->a, input = y) {
            add_small_term(block, weights, input, cells);
            HIDE_VALUE(weights);
            if (weights == &layer->a || !layer->a.data)
                break;
        }
    }
    store_outputs(block, &(cenn_plane){.data = y_next->data, .stride = stride}, cells,
                  (real)layer->activation.slope);
}

typedef void Forward(const cenn_layer *layer, const cenn_plane *y, const cenn_plane *u,
                     const cenn_plane *y_next);

#define DEFINE_SMALL(name, k, padded)                                                     \
    NOINLINE void name(const cenn_layer *layer, const cenn_plane *y, const cenn_plane *u, \
                       const cenn_plane *y_next)                                          \
    {                                                                                     \
        const Loop loop = {k, TALL_ROWS, 1, (padded) ? ZERO_ROWS : ANY_EDGE,              \
                           .unrolled = !(padded) && (k) < 7 && (int)LANES == SMALL_SIDE}; \
        KEEP_ROLLED                                                                       \
        for (ptrdiff_t j = 0; j < SMALL_SIDE; j += LANES)                                 \
            forward_small_block(layer, y, u, y_next, loop, j);                            \
    }

DEFINE_SMALL(small_k3, 3, false)
DEFINE_SMALL(small_k5, 5, false)
DEFINE_SMALL(small_k7, 7, false)
DEFINE_SMALL(small_padded_k3, 3, true)
DEFINE_SMALL(small_padded_k5, 5, true)
DEFINE_SMALL(small_padded_k7, 7, true)

void KERNEL(layer_forward)(const cenn_layer *layer, const cenn_plane *y, const cenn_plane *u,
                           const cenn_plane *y_next)
{
    static Forward *const small[] = {[3] = small_k3, [5] = small_k5, [7] = small_k7};
    if (layer->a.data && layer->b.data && is_small_layer(layer, y, u, y_next, SMALL_SIDE))
        small[template_size(layer)](layer, y, u, y_next);
    else
        forward(layer, y, u, y_next, false);
}

void KERNEL(layer_forward_padded)(const cenn_layer *layer, const cenn_plane *y, const cenn_plane *u,
                                  const cenn_plane *y_next)
{
    static Forward *const small[] = {
        [3] = small_padded_k3, [5] = small_padded_k5, [7] = small_padded_k7};
    if (is_small_layer(layer, y, u, y_next, SMALL_PADDED_STRIDE))
        small[template_size(layer)](layer, y, u, y_next);
    else
        forward(layer, y, u, y_next, true);
}
