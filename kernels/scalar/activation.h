/* The output functions and their derivatives, one cell at a time. */
#ifndef CENN_KERNELS_SCALAR_ACTIVATION_H
#define CENN_KERNELS_SCALAR_ACTIVATION_H

#include "kernels/variant.h"

static inline real saturate(real x)
{
    return x < -1 ? -1 : x > 1 ? 1 : x;
}

static inline real piecewise_linear(real slope, real x)
{
    if (slope == 0) /* or infinity would give 0 · ∞ */
        return saturate(x);
    return multiply_add(slope, x - saturate(x), saturate(x));
}

/* grad · σ'(x), from y = σ(x). */
static inline real delta_of(cenn_activation activation, real grad, real y)
{
    switch (activation.kind) {
    case CENN_ACTIVATION_PWL:
        return -1 < y && y < 1 ? grad : grad * (real)activation.slope;
    case CENN_ACTIVATION_TANH:
        return grad * ((1 - y) * (1 + y));
    case CENN_ACTIVATION_LOGISTIC:
        return grad * ((1 - y) * y);
    default:
        return grad * 0;
    }
}

#endif
