/* The definition of the order of a cell's multiply-adds. */
#ifndef CENN_KERNELS_SCALAR_TAPS_H
#define CENN_KERNELS_SCALAR_TAPS_H

#include "kernels/cells.h"
#include "kernels/scalar/activation.h"

/* What a tap sees at (i, j), outside the grid. A fixed side also stands in the corners. */
static inline real outside_cell(const cenn_plane *image, const Boundaries *boundaries, ptrdiff_t i,
                                ptrdiff_t j, bool of_state)
{
    i = index_showing(boundaries->ends.kind, i, rows_of(image));
    j = index_showing(boundaries->sides.kind, j, cols_of(image));
    if (i < 0 || j < 0)
        return (real)(j < 0 ? boundaries->sides.value : boundaries->ends.value);
    return of_state ? saturate(*cell(image, i, j)) : *cell(image, i, j);
}

/* If `of_state`, the image is a state: taps see its output, and zero taps are skipped. */
static inline real add_taps(real sum, const cenn_plane *weights, const Boundaries *boundaries,
                            const cenn_plane *image, ptrdiff_t i, ptrdiff_t j, bool of_state)
{
    const cenn_plane taps = *weights, grid = *image; /* or each tap would load their fields anew */
    const ptrdiff_t down = rows_of(&taps) / 2, across = cols_of(&taps) / 2;
    for (ptrdiff_t m = -across; m <= across; m++) {
        for (ptrdiff_t l = -down; l <= down; l++) {
            const real tap = *cell(&taps, down + l, across + m);
            if (of_state && tap == 0)
                continue;
            const bool inside = (size_t)(i + l) < grid.rows && (size_t)(j + m) < grid.cols;
            const real input = __builtin_expect(!inside, 0)
                                   ? outside_cell(image, boundaries, i + l, j + m, of_state)
                               : of_state ? saturate(*cell(&grid, i + l, j + m))
                                          : *cell(&grid, i + l, j + m);
            sum = multiply_add(tap, input, sum);
        }
    }
    return sum;
}

#endif
