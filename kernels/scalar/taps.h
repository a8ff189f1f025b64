/* The definition of the order of a cell's multiply-adds. */
#ifndef CENN_KERNELS_SCALAR_TAPS_H
#define CENN_KERNELS_SCALAR_TAPS_H

#include "kernels/cells.h"
#include "kernels/scalar/activation.h"

/* If `of_state`, the image is a state: taps see its output, and zero taps are skipped. */
static inline real add_taps(real sum, const cenn_plane *weights, cenn_boundary boundary,
                            const cenn_plane *image, ptrdiff_t i, ptrdiff_t j, bool of_state)
{
    const cenn_plane taps = *weights, grid = *image; /* or each tap would load their fields anew */
    const ptrdiff_t r = rows_of(&taps) / 2;
    for (ptrdiff_t m = -r; m <= r; m++) {
        for (ptrdiff_t l = -r; l <= r; l++) {
            const real tap = *cell(&taps, r + l, r + m);
            if (of_state && tap == 0)
                continue;
            const real *source = cell_showing(&grid, boundary.kind, i + l, j + m);
            const real input = !source    ? (real)boundary.value
                               : of_state ? saturate(*source)
                                          : *source;
            sum = multiply_add(tap, input, sum);
        }
    }
    return sum;
}

#endif
