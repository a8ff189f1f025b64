/*
 * An Euler step of length h that keeps its outputs, and its gradient. Each takes one pass:
 *
 *     forward     x += h · (drive + a ⋆ y − x),  and then y_next = σ(x)
 *     backward    earlier = grad + h · (σ' · adjoint(a, grad) − grad)
 *                 grad_sum += grad
 *                 tap_sums[l, m] += Σ y[i, j] · grad[i − l, j − m]
 *
 * In both, y is the output that went into the step, and σ' is found from it. The two sums lack the
 * factor h, which the caller applies once for many steps. The tap sums cover only the cells of y
 * inside the shape, so that one load of grad serves both them and the adjoint.
 *
 * A cell takes its neighbours row by row, and a tap's sum takes a row's cells from west to east.
 */
#ifndef CENN_KERNELS_PACKED_EULER_H
#define CENN_KERNELS_PACKED_EULER_H

#include <stdbool.h>

#include "kernels/packed/layout.h"

typedef struct {
    Shape shape;
    ptrdiff_t k;
    /* K×K vectors, so each lane may have a template of its own */
    const void *a;
    const void *y;        /* the forward step needs K/2 ghost cells all around it */
    double length, slope; /* h, and the slope of σ beyond ±1 */
    /*
     * If set, the forward step clamps the new x, the backward step makes `earlier` 0 where y is ±1,
     * and `slope` is ignored.
     */
    bool full_range;
    bool upwards; /* the rows are taken from the last to the first */
} EulerStep;

typedef struct {
    const void *grad; /* with K/2 ghost cells all around */
    void *earlier, *grad_sum;
    /* K×K vectors for each row */
    void *tap_sums;
    ptrdiff_t
        /* The vectors from one row's tap sums to the next row's. With 0, all rows share them. */
        sums_spacing;
} EulerGradients;

/* Returns the n-th row that a step visits. */
static inline ptrdiff_t euler_row(const EulerStep *step, ptrdiff_t n)
{
    return step->upwards ? step->shape.rows - 1 - n : n;
}

#endif
