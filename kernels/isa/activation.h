/* The output function σ and its derivative, for kernels that apply them on the way. */
#ifndef CENN_KERNELS_ISA_ACTIVATION_H
#define CENN_KERNELS_ISA_ACTIVATION_H

#include "kernels/isa/vec.h"

/*
 * The piecewise-linear σ for a slope above 0. For a slope of 0 use vec_clamp, since an infinite x
 * would give 0 · ∞ here.
 */
INLINE vec vec_pwl(vec x, vec slope)
{
    const vec saturated = vec_saturate(x);
    return vec_fma(slope, vec_sub(x, saturated), saturated);
}

/* grad · σ'(x), from y = σ(x). */
INLINE vec vec_delta(cenn_activation_kind kind, vec slope, vec grad, vec y)
{
    const vec one = vec_splat(1);
    switch (kind) {
    case CENN_ACTIVATION_PWL:
        return vec_if_less(vec_abs(y), one, grad, vec_mul(grad, slope));
    case CENN_ACTIVATION_TANH:
        return vec_mul(grad, vec_mul(vec_sub(one, y), vec_add(one, y)));
    case CENN_ACTIVATION_LOGISTIC:
        return vec_mul(grad, vec_mul(vec_sub(one, y), y));
    default:
        return vec_mul(grad, vec_splat(0));
    }
}

#endif
