/* The definition of the order of sums. */
#ifndef CENN_KERNELS_SCALAR_SUM_H
#define CENN_KERNELS_SCALAR_SUM_H

#include <string.h>

#include "kernels/cells.h"

/* Returns `sum` plus cell (i, j)'s term. */
typedef real AddTerm(real sum, const void *context, ptrdiff_t i, ptrdiff_t j);

/* Returns the total of the lanes, and resets them to 0. */
static inline real fold_lanes(real lanes[SUM_LANES])
{
    for (int half = SUM_LANES / 2; half > 0; half /= 2)
        for (int t = 0; t < half; t++)
            lanes[t] += lanes[t + half];
    const real total = lanes[0];
    memset(lanes, 0, SUM_LANES * sizeof *lanes);
    return total;
}

static inline real sum_tile(const cenn_plane *grid, ptrdiff_t top, ptrdiff_t left, AddTerm *add,
                            const void *context)
{
    real lanes[SUM_LANES] = {0};
    for (ptrdiff_t j = left; j < min_index(left + TILE_COLS, cols_of(grid)); j++)
        for (ptrdiff_t i = top; i < min_index(top + TILE_ROWS, rows_of(grid)); i++)
            lanes[j % SUM_LANES] = add(lanes[j % SUM_LANES], context, i, j);
    return fold_lanes(lanes);
}

/* Sums one tile of a narrow grid: CHUNK_CELLS consecutive cells, counted row by row. */
static inline real sum_chunk(const cenn_plane *grid, ptrdiff_t first, AddTerm *add,
                             const void *context)
{
    const ptrdiff_t cols = cols_of(grid);
    real lanes[SUM_LANES] = {0};
    for (ptrdiff_t c = first; c < min_index(first + CHUNK_CELLS, rows_of(grid) * cols); c++)
        lanes[c % SUM_LANES] = add(lanes[c % SUM_LANES], context, c / cols, c % cols);
    return fold_lanes(lanes);
}

static inline real sum_grid(const cenn_plane *grid, AddTerm *add, const void *context)
{
    real total = 0;
    if (is_narrow(grid)) {
        for (ptrdiff_t first = 0; first < rows_of(grid) * cols_of(grid); first += CHUNK_CELLS)
            total += sum_chunk(grid, first, add, context);
        return total;
    }
    for (ptrdiff_t top = 0; top < rows_of(grid); top += TILE_ROWS)
        for (ptrdiff_t left = 0; left < cols_of(grid); left += TILE_COLS)
            total += sum_tile(grid, top, left, add, context);
    return total;
}

#endif
