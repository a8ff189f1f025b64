/*
 * The correlation, the forward layer and the derivative. A call takes the first route that fits:
 *
 *   small     a 16×16 layer, in loops whose geometry is constant
 *   flat      rows that do not fill a vector; see flat.c
 *   staged    a state that must be clamped, or a template too tall for the registers
 *   in place  any other
 */
#include "kernels/plane/forward/window.h"

enum {
    SMALL_STATE_CELLS = (12 << 10) / sizeof(real),
    STAGED_ROWS = 16,
    STAGED_CELLS = (STAGED_ROWS + 2 * MAX_RADIUS) * PANEL_STRIDE,
    CACHED_CELLS = (256 << 10) / sizeof(real) /* three planes of this size stay in most L2s */
};

/* NOLINTBEGIN(clang-analyzer-core.StackAddressEscape): a stencil is used once */

/* A small state is clamped into a buffer all at once, and the blocks then handle its boundary. */
NOINLINE void run_clamped(Stencil *stencil)
{
    const cenn_plane *x = stencil->inputs[0];
    _Alignas(vec) real outputs[SMALL_STATE_CELLS + LANES];
    stage_flat((Signal){SIGNAL_CLAMPED, x, .outputs = x}, 0, rows_of(x), outputs);
    read_from(stencil, 0, outputs, cols_of(x));
    KERNEL(sweep)(stencil);
}

/*
 * Copies the input to a buffer, a panel at a time. The buffer's rows never compete for the same
 * sets of the cache, whatever the caller's stride.
 */
NOINLINE void run_staged(Stencil *stencil)
{
    const ptrdiff_t rows = rows_of(stencil->out), cols = cols_of(stencil->out),
                    reach = stencil->height / 2, width = panel_cols(cols), stride = PANEL_STRIDE;
    _Alignas(64) real buffers[MAX_TERMS][STAGED_CELLS + LANES];
    real *const firsts[] = {buffers[0] + reach * stride + MARGIN,
                            buffers[1] + reach * stride + MARGIN};
    const ptrdiff_t most = reach > 1 ? STAGED_ROWS : STAGED_ROWS / 2;
    stencil->margin = MARGIN;
    /* A panel's rows are too short for the hardware to fetch ahead. */
    stencil->prefetches = rows * cols > CACHED_CELLS && is_compact(stencil->inputs[0]);
    /* They are also too short to spare a block at each end for the sake of alignment. */
    stencil->streams &= cells_to_line((uintptr_t)stencil->out->data) == 0;
    for (ptrdiff_t t = 0; t < stencil->terms; t++)
        read_from(stencil, t, firsts[t] - MARGIN, stride);
    for (GridTile *box = &stencil->box; box->top < rows; box->top += box->rows) {
        const ptrdiff_t left = rows - box->top;
        box->rows = left <= most ? left : left < most + 4 ? left - 4 : most;
        for (box->left = 0; box->left < cols; box->left += box->cols) {
            box->cols = panel_at(box->left, width, cols);
            if (stencil->drive)
                stage_panel(signal_of(stencil, 0, SIGNAL_CLAMPED), *box, reach, firsts[0]);
            for (ptrdiff_t t = 0; t < stencil->terms && !stencil->drive; t++)
                stage_panel(signal_of(stencil, t, SIGNAL_PLAIN), *box, reach, firsts[t]);
            KERNEL(sweep)(stencil);
        }
    }
}

/* NOLINTEND(clang-analyzer-core.StackAddressEscape) */

INLINE void run_stencil(Stencil *stencil)
{
    const ptrdiff_t cols = stencil->box.cols, cells = stencil->box.rows * cols;
    stencil->prefetches = cells >= UNCACHED_CELLS && is_compact(stencil->inputs[0]);
    /* A block fills whole cache lines only if all rows start at the same place in one. */
    stencil->streams = stencil->prefetches && stencil->height <= MAX_STREAMING_DEPTH &&
                       is_worth_streaming(stencil->out) &&
                       stencil->out->stride % (ptrdiff_t)(LINE_BYTES / sizeof(real)) == 0;
    const bool narrow = cols < MARGIN, whole = !narrow && is_whole(stencil);
    if (whole && !stencil->drive)
        KERNEL(sweep)(stencil);
    else if (whole && cells <= SMALL_STATE_CELLS)
        run_clamped(stencil);
    else if (narrow || (whole && cols <= FLAT_MAX_COLS))
        KERNEL(sweep_flat)(stencil);
    else
        run_staged(stencil);
    if (stencil->streams)
        finish_streaming();
}

INLINE void set_term(Stencil *stencil, ptrdiff_t term, const cenn_plane *weights,
                     const cenn_plane *input)
{
    stencil->terms = term + 1;
    stencil->inputs[term] = input;
    stencil->sources[term].taps = weights->data;
    read_from(stencil, term, input->data, input->stride);
}

/* Sets the fields one by one, since clearing the struct takes long compared with a small grid. */
INLINE void start_stencil(Stencil *stencil, const cenn_plane *weights, const cenn_plane *input,
                          const cenn_boundary *ends, const cenn_boundary *sides,
                          const cenn_plane *out)
{
    set_term(stencil, 0, weights, input);
    stencil->height = rows_of(weights);
    stencil->width = cols_of(weights);
    stencil->drive = NULL;
    stencil->out = out;
    stencil->edges = (Edges){ends->kind, sides->kind, (real)ends->value, (real)sides->value,
                             is_zero_boundary(*ends) && !has_fixed_value(*sides)};
    stencil->result = RESULT_SUM;
    stencil->sparse = false;
    stencil->box = (GridTile){0, 0, rows_of(out), cols_of(out)};
    stencil->margin = 0;
}

void KERNEL(correlate)(const cenn_plane *weights, double bias, const Boundaries *boundaries,
                       const cenn_plane *image, const cenn_plane *out)
{
    Stencil stencil;
    start_stencil(&stencil, weights, image, &boundaries->ends, &boundaries->sides, out);
    stencil.bias = (real)bias;
    run_stencil(&stencil);
}

void KERNEL(derivative)(const cenn_plane *a, const Boundaries *boundaries, const cenn_plane *x,
                        const cenn_plane *drive, const cenn_plane *out)
{
    Stencil stencil;
    start_stencil(&stencil, a, x, &boundaries->ends, &boundaries->sides, out);
    stencil.bias = 0;
    stencil.drive = drive;
    stencil.result = RESULT_DERIVATIVE;
    stencil.sparse = has_zero(a->data, rows_of(a) * cols_of(a), 1);
    run_stencil(&stencil);
}

NOINLINE void forward(const cenn_layer *layer, const cenn_boundary *sides, const cenn_plane *y,
                      const cenn_plane *u, const cenn_plane *y_next)
{
    const bool has_b = layer->b.data, is_pwl = layer->activation.kind == CENN_ACTIVATION_PWL;
    Stencil stencil;
    start_stencil(&stencil, has_b ? &layer->b : &layer->a, has_b ? u : y, &layer->boundary, sides,
                  y_next);
    if (has_b && layer->a.data)
        set_term(&stencil, 1, &layer->a, y);
    stencil.bias = (real)layer->bias;
    stencil.slope = (real)layer->activation.slope;
    stencil.result = is_pwl ? RESULT_OUTPUT : RESULT_SUM;
    run_stencil(&stencil);
    if (!is_pwl)
        KERNEL(activate)(layer->activation, y_next, y_next);
}

INLINE bool is_small_job(const cenn_layer *layer, const cenn_boundary *sides, const cenn_plane *y,
                         const cenn_plane *u, const cenn_plane *y_next)
{
    return is_small(layer, y_next) && is_zero_boundary(layer->boundary) &&
           is_zero_boundary(*sides) && (!layer->a.data || is_gapless(y)) &&
           (!layer->b.data || is_gapless(u));
}

INLINE void add_small_term(ptrdiff_t j, int k, const real *taps, const real *input, vec sums[])
{
    static const Edges zeros = {.zero_ends = true};
    const int reach = k / 2;
    const WindowLoop loop = {k, SMALL_SIDE, 1, true, true, k, .gapless = true};
    const ptrdiff_t step = SMALL_SIDE * sizeof(real);
    const StencilSource source = {taps, (uintptr_t)input - (uintptr_t)(reach * step), step};
    const WindowBand band = {&zeros, SMALL_SIDE - LANES,
                             rows_outside(reach, 0, SMALL_SIDE, SMALL_SIDE), NULL};
    if (k < 7 && (int)LANES == SMALL_SIDE) {
        UNROLL
        for (int m = 0; m < k; m++)
            add_column(loop, source, &band, taps + m, k, j + m - reach, sums);
        return;
    }
    KEEP_ROLLED
    for (int m = 0; m < k; m++, taps++) {
        /* Without this, gcc hands each column's taps on to the next one through the stack. */
        HIDE_VALUE(taps);
        add_column(loop, source, &band, taps, k, j + m - reach, sums);
    }
}

INLINE void forward_small(int k, const cenn_layer *layer, const cenn_plane *y, const cenn_plane *u,
                          real *y_next)
{
    KEEP_ROLLED
    for (ptrdiff_t j = 0; j < SMALL_SIDE; j += LANES) {
        const PlaneBlock block = {SMALL_SIDE, 1, 0, j, LANES};
        vec sums[MAX_BLOCK_VECS];
        fill_block(block, vec_splat((real)layer->bias), sums);
        if (layer->b.data)
            add_small_term(j, k, layer->b.data, u->data, sums);
        if (layer->a.data)
            add_small_term(j, k, layer->a.data, y->data, sums);
        store_outputs(block, &(cenn_plane){.data = y_next, .stride = SMALL_SIDE}, sums,
                      (real)layer->activation.slope, false);
    }
}

#define DEFINE_SMALL(name, k)                                                             \
    NOINLINE void name(const cenn_layer *layer, const cenn_plane *y, const cenn_plane *u, \
                       real *y_next)                                                      \
    {                                                                                     \
        forward_small(k, layer, y, u, y_next);                                            \
    }

DEFINE_SMALL(small_k3, 3)
DEFINE_SMALL(small_k5, 5)
DEFINE_SMALL(small_k7, 7)

void KERNEL(layer_forward)(const cenn_layer *layer, const cenn_boundary *sides, const cenn_plane *y,
                           const cenn_plane *u, const cenn_plane *y_next)
{
    const size_t k = layer_template(layer)->rows;
    if (is_small_job(layer, sides, y, u, y_next))
        (k == 3 ? small_k3 : k == 5 ? small_k5 : small_k7)(layer, y, u, y_next->data);
    else
        forward(layer, sides, y, u, y_next);
}
