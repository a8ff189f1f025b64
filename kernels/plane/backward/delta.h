/* One tile of δ = grad · σ'(x), with a margin for the template to reach into. */
#ifndef CENN_KERNELS_PLANE_BACKWARD_DELTA_H
#define CENN_KERNELS_PLANE_BACKWARD_DELTA_H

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
    ptrdiff_t r;                     /* of the halo */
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
    const ptrdiff_t margin =
        tile->constant ? 0 : tile->r; /* the rows of the halo that were filled */
    return (Window){.origin = (uintptr_t)delta_at(tile, i, j),
                    .stride = delta_stride(tile),
                    .missing = missing_rows(margin + i, tile->rows + 2 * margin)};
}

INLINE Block block_at(const Tile *tile, Loop loop, ptrdiff_t i, ptrdiff_t j)
{
    return (Block){loop, tile->top + i, tile->left + j, loop.partial ? tile->rows - i : loop.rows,
                   tile->cols - j};
}

INLINE Tile small_tile(DeltaBuffer *delta)
{
    return (Tile){delta, 0, 0, SMALL_SIDE, SMALL_SIDE, 0, true};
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

INLINE Tile tile_at(DeltaBuffer *delta, const cenn_plane *grid, ptrdiff_t top, ptrdiff_t left,
                    ptrdiff_t r)
{
    return (Tile){delta,
                  top,
                  left,
                  min_index(TILE_ROWS, rows_of(grid) - top),
                  min_index(TILE_COLS, cols_of(grid) - left),
                  r,
                  false};
}

INLINE Edges edges_of(const Tile *tile)
{
    return tile->constant ? ZERO_ROWS : NO_EDGE;
}

NOINLINE void fill_tile(const Tile *tile, const Signal *delta)
{
    const Region box = {tile->top, tile->left, tile->rows, tile->cols};
    Signal own = *delta;
    own.kind = SIGNAL_DELTA;
    /* The usual output gets a copy of the loops with no switch in them. */
    if (own.activation.kind == CENN_ACTIVATION_PWL) {
        own.activation.kind = CENN_ACTIVATION_PWL;
        copy_with_halo(own, box, tile->r, delta_at(tile, 0, 0), DELTA_STRIDE);
    } else {
        copy_with_halo(own, box, tile->r, delta_at(tile, 0, 0), DELTA_STRIDE);
    }
}

#endif
