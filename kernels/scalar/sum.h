/* The definition of the order of sums. */
#ifndef CENN_KERNELS_SCALAR_SUM_H
#define CENN_KERNELS_SCALAR_SUM_H

#include "kernels/cells.h"

/* Returns `sum` plus cell (i, j)'s term. */
typedef real AddTerm(real sum, const void *context, ptrdiff_t i, ptrdiff_t j);

static inline real sum_tile(const cenn_plane *grid, ptrdiff_t top, ptrdiff_t left, AddTerm *add,
                            const void *context)
{
    real lanes[SUM_LANES] = {0};
    for (ptrdiff_t j = left; j < min_index(left + TILE_COLS, cols_of(grid)); j++)
        for (ptrdiff_t i = top; i < min_index(top + TILE_ROWS, rows_of(grid)); i++)
            lanes[j % SUM_LANES] = add(lanes[j % SUM_LANES], context, i, j);
    for (int half = SUM_LANES / 2; half > 0; half /= 2)
        for (int t = 0; t < half; t++)
            lanes[t] += lanes[t + half];
    return lanes[0];
}

static inline real sum_grid(const cenn_plane *grid, AddTerm *add, const void *context)
{
    real total = 0;
    for (ptrdiff_t top = 0; top < rows_of(grid); top += TILE_ROWS)
        for (ptrdiff_t left = 0; left < cols_of(grid); left += TILE_COLS)
            total += sum_tile(grid, top, left, add, context);
    return total;
}

#endif
