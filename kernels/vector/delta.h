/* One tile of δ = grad · σ'(x), with a margin for the template to reach into. */
#ifndef CENN_KERNELS_VECTOR_DELTA_H
#define CENN_KERNELS_VECTOR_DELTA_H

#include "kernels/vector/activation.h"
#include "kernels/vector/window.h"

enum {
    DELTA_STRIDE = TILE_COLS + 2 * MAX_MARGIN
};

typedef struct {
    _Alignas(vec) real cells[TILE_ROWS + 2 * MAX_RADIUS][DELTA_STRIDE];
} DeltaBuffer;

typedef struct {
    DeltaBuffer *delta;
    ptrdiff_t top, left, rows, cols; /* in the grid */
    ptrdiff_t grid_rows, grid_cols;
} Tile;

INLINE real *delta_at(const Tile *tile, ptrdiff_t i, ptrdiff_t j)
{
    return &tile->delta->cells[MAX_RADIUS + i][MAX_MARGIN + j];
}

INLINE Window delta_window(const Tile *tile, ptrdiff_t i, ptrdiff_t j)
{
    return (Window){.origin = (uintptr_t)delta_at(tile, i, j),
                    .stride = DELTA_STRIDE,
                    .missing = missing_rows(tile->top + i, tile->grid_rows)};
}

/* Rows outside the grid stay unset, since windows skip them. */
INLINE void fill_tile_by(const Tile *tile, cenn_activation activation, const cenn_plane *grad,
                         const cenn_plane *y_next, ptrdiff_t r)
{
    const ptrdiff_t first = max_index(-r, -tile->top);
    const ptrdiff_t rows = min_index(tile->rows + r, tile->grid_rows - tile->top) - first;
    /* Columns: zeros from `begin`, cells from `from`, a part vector at `to`, zeros until `end`. */
    const ptrdiff_t begin = -round_up(r, LANES), end = round_up(tile->cols, LANES) - begin;
    const ptrdiff_t from = tile->left ? begin : 0;
    const ptrdiff_t available = min_index(tile->grid_cols - tile->left, end);
    const ptrdiff_t rest = available & (LANES - 1), to = available - rest;
    real *const out = delta_at(tile, first, 0);

    for (ptrdiff_t j = from == 0 ? begin : to; j < end; j += LANES) {
        j = j == from ? to : j;
#pragma GCC unroll 4
        for (ptrdiff_t i = 0; i < rows; i++)
            vec_store(out + i * DELTA_STRIDE + j, vec_splat(0));
    }
    const vec slope = vec_splat((real)activation.slope);
    const ptrdiff_t g_stride = grad->stride, y_stride = y_next->stride;
    const real *const g = cell(grad, tile->top + first, tile->left);
    const real *const y = cell(y_next, tile->top + first, tile->left);
    for (ptrdiff_t i = 0; i < rows; i++)
        for (ptrdiff_t j = from; j < to; j += LANES)
            vec_store(out + i * DELTA_STRIDE + j,
                      vec_delta(activation.kind, slope, vec_load(g + i * g_stride + j),
                                vec_load(y + i * y_stride + j)));
    for (ptrdiff_t i = 0; i < rows && rest; i++)
        vec_store(out + i * DELTA_STRIDE + to,
                  vec_delta(activation.kind, slope, vec_load_first(g + i * g_stride + to, rest),
                            vec_load_first(y + i * y_stride + to, rest)));
}

INLINE Tile tile_at(DeltaBuffer *delta, ptrdiff_t top, ptrdiff_t left, ptrdiff_t rows,
                    ptrdiff_t cols)
{
    return (Tile){
        delta, top, left, min_index(TILE_ROWS, rows - top), min_index(TILE_COLS, cols - left),
        rows,  cols};
}

NOINLINE void fill_tile(const Tile *tile, cenn_activation activation, const cenn_plane *grad,
                        const cenn_plane *y_next, ptrdiff_t r)
{
    if (activation.kind == CENN_ACTIVATION_PWL) /* a copy of the loops with no switch in them */
        fill_tile_by(tile, (cenn_activation){CENN_ACTIVATION_PWL, activation.slope}, grad, y_next,
                     r);
    else
        fill_tile_by(tile, activation, grad, y_next, r);
}

#endif
