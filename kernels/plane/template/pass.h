/*
 * A pass applies a few taps of a template to rows of cells, a vector at a time. What a tap sees is
 * loaded once, for up to three multiply-adds:
 *
 *     out          += weight · seen       a correlation, or its adjoint
 *     sum for A    += y · seen            the tap's gradients, which stay in registers
 *     sum for B    += u · seen
 *
 * A pass needs no special case for the edges, since its input has been staged with the boundary.
 */
#ifndef CENN_KERNELS_PLANE_TEMPLATE_PASS_H
#define CENN_KERNELS_PLANE_TEMPLATE_PASS_H

#include "kernels/plane/core/sum.h"
#include "kernels/tiles.h"

enum {
    MAX_PASS_DEPTH = 7,
    MAX_PASS_WIDTH = 3,
    FETCHED_PLANES = 6,
    SQUARE_PASS = 0 /* as a depth, this stands for a whole 3×3 template */
};

typedef struct {
    const real *first;
    ptrdiff_t stride;
} StridedRows;

typedef struct {
    ptrdiff_t rows, cols;
    /* What the first cell sees through the top tap of each column. */
    const real *seen[MAX_PASS_WIDTH];
    ptrdiff_t stride;            /* of `seen` */
    ptrdiff_t tap, down, across; /* the first tap's index, and the steps to the others */

    const real *weights;
    StridedRows
        /*
         * The values that `out` starts from, padded to whole vectors. A 3×3 pass that also has sums
         * ignores this, and starts from 0.
         */
        start;
    StridedRows out;

    StridedRows inputs[2];
    Sum *sums[2]; /* one for each tap */
    bool fresh;   /* the sums start from 0 */

    /* NULL, or the next addresses to prefetch; only the last may be 0 */
    uintptr_t *ahead;
} TapPass;

/* How many of a column's seven taps one pass takes. Their sums must fit in the registers. */
INLINE int deep_pass(int inputs, bool correlates)
{
    return REGISTERS >= 32 || inputs + correlates == 1 ? 7 : 4;
}

/*
 * How many planes one pass prefetches. A tile's passes share that work, since too many prefetches
 * at once would stall.
 */
INLINE int planes_fetched(ptrdiff_t depth, int width, int inputs)
{
    return width > 1 ? (inputs == 1 && REGISTERS < 32 ? 3 : FETCHED_PLANES) : depth >= 5 ? 1 : 2;
}

typedef void PassFunction(const TapPass *pass);

/*
 * The passes, indexed by the number of inputs, by whether they correlate, and by their depth:
 * SQUARE_PASS, 1, 3, 5, or MAX_PASS_DEPTH for that of deep_pass().
 */
extern PassFunction *const KERNEL(passes)[3][2][MAX_PASS_DEPTH + 1];

#endif
