/* One tile of δ = grad · σ'(x), with a margin for the template to reach into. */
#ifndef CENN_KERNELS_PLANE_BACKWARD_DELTA_H
#define CENN_KERNELS_PLANE_BACKWARD_DELTA_H

#include "kernels/isa/activation.h"
#include "kernels/plane/core/block.h"

enum {
    DELTA_STRIDE = TILE_COLS + 2 * MAX_MARGIN,
    SMALL_DELTA_STRIDE = SMALL_SIDE + (MAX_TAPS / 2 + LANES - 1) / LANES * LANES
};

typedef struct {
    _Alignas(vec) real cells[(TILE_ROWS + 2 * MAX_RADIUS) * DELTA_STRIDE];
} DeltaBuffer;

typedef struct {
    DeltaBuffer *delta;
    ptrdiff_t top, left, rows, cols; /* in the grid */
    ptrdiff_t grid_rows, grid_cols;
    bool constant; /* the small grid: rows outside it are skipped, where others are zeros */
} Tile;

INLINE ptrdiff_t delta_stride(const Tile *tile)
{
    return tile->constant ? SMALL_DELTA_STRIDE : DELTA_STRIDE;
}

INLINE real *delta_at(const Tile *tile, ptrdiff_t i, ptrdiff_t j)
{
    return &tile->delta->cells[(MAX_RADIUS + i) * delta_stride(tile) + MAX_MARGIN + j];
}

INLINE Window delta_window(const Tile *tile, ptrdiff_t i, ptrdiff_t j)
{
    return (Window){.origin = (uintptr_t)delta_at(tile, i, j),
                    .stride = delta_stride(tile),
                    .missing = missing_rows(tile->top + i, tile->grid_rows)};
}

INLINE Block block_at(const Tile *tile, Loop loop, ptrdiff_t i, ptrdiff_t j)
{
    return (Block){loop, tile->top + i, tile->left + j, loop.whole ? loop.rows : tile->rows - i,
                   tile->cols - j};
}

/* Columns: zeros from `begin`, cells from `from`, a part vector at `to`, zeros until `end`. */
typedef struct {
    ptrdiff_t begin, from, to, rest, end;
} Columns;

INLINE void fill_row(real *out, const real *grad, const real *y, Columns c,
                     cenn_activation_kind kind, vec slope)
{
    ptrdiff_t j = c.begin;
    KEEP_ROLLED
    for (; j < c.from; j += LANES) {
        HIDE_VALUE(j); /* or this becomes a call of memset */
        vec_store(out + j, vec_splat(0));
    }
#pragma GCC unroll 2
    for (; j < c.to; j += LANES)
        vec_store(out + j, vec_delta(kind, slope, vec_load(grad + j), vec_load(y + j)));
    if (c.rest) {
        vec_store(out + j, vec_delta(kind, slope, vec_load_first(grad + j, c.rest),
                                     vec_load_first(y + j, c.rest)));
        j += LANES;
    }
    KEEP_ROLLED
    for (; j < c.end; j += LANES) {
        HIDE_VALUE(j);
        vec_store(out + j, vec_splat(0));
    }
}

INLINE void fill_tile_by(const Tile *tile, cenn_activation activation, const cenn_plane *grad,
                         const cenn_plane *y_next, ptrdiff_t r)
{
    const ptrdiff_t begin = -round_up(r, LANES), end = round_up(tile->cols, LANES) - begin;
    const ptrdiff_t available = min_index(tile->grid_cols - tile->left, end),
                    rest = available & (LANES - 1);
    const Columns columns = {begin, tile->left ? begin : 0, available - rest, rest, end};
    const vec slope = vec_splat((real)activation.slope);
    const cenn_plane g = *grad, y = *y_next;
    const Tile own = *tile;
    for (ptrdiff_t i = -r; i < own.rows + r; i++) {
        const ptrdiff_t row = own.top + i;
        if ((size_t)row < (size_t)own.grid_rows)
            fill_row(delta_at(&own, i, 0), cell(&g, row, own.left), cell(&y, row, own.left),
                     columns, activation.kind, slope);
        else
            fill_row(delta_at(&own, i, 0), NULL, NULL, (Columns){begin, begin, begin, 0, end},
                     activation.kind, slope);
    }
}

INLINE Tile small_tile(DeltaBuffer *delta)
{
    return (Tile){delta, 0, 0, SMALL_SIDE, SMALL_SIDE, SMALL_SIDE, SMALL_SIDE, true};
}

/* Row by row, as a load across two stores waits for both. A row's margin is also the next one's. */
INLINE void fill_small_tile(const Tile *tile, double slope, const cenn_plane *grad,
                            const cenn_plane *y_next)
{
    const vec factor = vec_splat((real)slope);
    Cursor grads = cursor_at((Block){0}, grad), outputs = cursor_at((Block){0}, y_next);
    UNROLL
    for (ptrdiff_t j = SMALL_SIDE; j < SMALL_DELTA_STRIDE; j += LANES)
        vec_store(delta_at(tile, -1, j), vec_splat(0));
    UNROLL
    for (ptrdiff_t i = 0; i < SMALL_SIDE; i++) {
        const real *g = next_row(&grads), *y = next_row(&outputs);
        UNROLL
        for (ptrdiff_t j = 0; j < SMALL_DELTA_STRIDE; j += LANES)
            vec_store(delta_at(tile, i, j), j >= SMALL_SIDE
                                                ? vec_splat(0)
                                                : vec_delta(CENN_ACTIVATION_PWL, factor,
                                                            vec_load(g + j), vec_load(y + j)));
    }
}

INLINE Tile tile_at(DeltaBuffer *delta, ptrdiff_t top, ptrdiff_t left, ptrdiff_t rows,
                    ptrdiff_t cols)
{
    return (Tile){
        delta, top,  left, min_index(TILE_ROWS, rows - top), min_index(TILE_COLS, cols - left),
        rows,  cols, false};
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
