/*
 * An Euler step of length h that keeps its outputs, and the way back through it. Each is one pass:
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
    const void *a;        /* K×K cells, so each lane may have a template of its own */
    const void *y;        /* forward, it needs K/2 ghost cells all around */
    double length, slope; /* h, and the slope of σ beyond ±1 */
    /* Forward, the new x is clamped. Backward, `earlier` is 0 where y is ±1. It ignores `slope`. */
    bool full_range;
    bool upwards; /* the rows are taken from the last to the first */
} EulerStep;

typedef struct {
    const void *grad; /* with K/2 ghost cells all around */
    void *earlier, *grad_sum;
    void *tap_sums; /* K×K cells for each row */
    ptrdiff_t
        sums_spacing; /* in cells, from one row's to the next's. With 0, all rows share them */
} EulerGradients;

/* The row that a step takes in place `n`. */
static inline ptrdiff_t euler_row(const EulerStep *step, ptrdiff_t n)
{
    return step->upwards ? step->shape.rows - 1 - n : n;
}

#endif
