/* The definition of the network's motion. */
#include "kernels/scalar/taps.h"

void KERNEL(evolve)(const Motion *motion, const cenn_plane *x, ptrdiff_t above,
                    const cenn_plane *drive, const cenn_plane *out)
{
    for (ptrdiff_t i = 0; i < rows_of(out); i++) {
        for (ptrdiff_t j = 0; j < cols_of(out); j++) {
            const real own = *cell(x, above + i, j);
            const real sum =
                add_taps(*cell(drive, i, j), motion->a, motion->boundary, x, above + i, j, true);
            *cell(out, i, j) = motion->result == EVOLVE_SUM ? sum
                               : motion->result == EVOLVE_DERIVATIVE
                                   ? sum - own
                                   : multiply_add((real)motion->step, sum - own, own);
        }
    }
}
