/*
 * An Euler step of length h that keeps its outputs, and the way back through it. packed_layer makes
 * the sums, with one template or one for each lane, and these kernels do the rest in place:
 *
 *     forward     sums = a ⋆ y             x += h · (sums + drive − x),  and then y = σ(x)
 *     backward    sums = adjoint(a, grad)  grad_drive += h · grad
 *                                          grad += h · (σ' · sums − grad)
 *
 * Backward, σ' comes from the y that went into the step, and a's gradient is h times the tap sums
 * of grad and that y.
 */
#ifndef CENN_KERNELS_PACKED_EULER_H
#define CENN_KERNELS_PACKED_EULER_H

#include "kernels/packed/layout.h"

typedef struct {
    Shape shape;
    double length, slope; /* h, and that of σ beyond ±1 */
    const void *sums;     /* forward, this may be y */
} EulerStep;

#endif
