/*
 * A pass takes a few taps of a template over rows of cells, a vector at a time. Each load of what a
 * tap sees serves up to three multiply-adds:
 *
 *     out          += weight · seen       a correlation, or its adjoint
 *     sum for A    += y · seen            the tap's gradients, which stay in registers
 *     sum for B    += u · seen
 *
 * It has no edges, since what the taps see has been staged.
 */
#ifndef CENN_KERNELS_PLANE_TEMPLATE_PASS_H
#define CENN_KERNELS_PLANE_TEMPLATE_PASS_H

#include "kernels/plane/core/sum.h"
#include "kernels/tiles.h"

enum {
    MAX_PASS_DEPTH = 7,
    MAX_PASS_WIDTH = 3,
    FETCHED_PLANES = 6,
    SQUARE_PASS = 0 /* in place of a depth: all of a 3×3 template */
};

typedef struct {
    const real *first;
    ptrdiff_t stride;
} StridedRows;

typedef struct {
    ptrdiff_t rows, cols;
    const real *seen[MAX_PASS_WIDTH]; /* by the first cell, through the top tap of each column */
    ptrdiff_t stride;                 /* of what is seen */
    ptrdiff_t tap, down, across;      /* the first tap's index, and the steps to the others */

    const real *weights;
    StridedRows
        start; /* what `out` starts from, in whole vectors; a square pass with sums starts from 0 */
    StridedRows out;

    StridedRows inputs[2];
    Sum *sums[2]; /* one for each tap */
    bool fresh;   /* they start from 0 */

    uintptr_t *ahead; /* NULL, or the next addresses to fetch; only the last may be 0 */
} TapPass;

/* How many of a column of seven taps go in one pass. Their sums must fit in the registers. */
INLINE int deep_pass(int inputs, bool correlates)
{
    return REGISTERS >= 32 || inputs + correlates == 1 ? 7 : 4;
}

/* The passes over a tile share the fetching, as asking for much at once would only stall. */
INLINE int planes_fetched(ptrdiff_t depth, int width, int inputs)
{
    return width > 1 ? (inputs == 1 && REGISTERS < 32 ? 3 : FETCHED_PLANES) : depth >= 5 ? 1 : 2;
}

typedef void PassFunction(const TapPass *pass);

/* By the number of inputs, by whether it correlates, and by the depth of its column: 1, 3, 5 or
 * deep. */
extern PassFunction *const KERNEL(passes)[3][2][MAX_PASS_DEPTH + 1];

#endif
