/*
 * The kernels. These rules hold for every function here:
 *
 * Types     All planes of a call, templates included, are f32 or all are f64. Numbers passed as
 *           double are rounded to that type first.
 * Templates A template is a plane with odd sides and no gaps, such as K×K, applied by correlation:
 *           (A ⋆ y)[i,j] = Σ A[l,m] · y[i+l, j+m]. Its top-left entry weighs the north-west cell.
 * Overlap   Inputs may overlap each other. An output that shares a cell with any other argument is
 *           refused with CENN_ERROR_OVERLAP, unless the function says that it works in place.
 *           Planes whose rows interleave count as overlapping unless their strides are equal.
 * Errors    Arguments are checked first: after an error nothing has been written.
 * Bits      Finite values give the same bits, the sign of zero aside, in every variant on any CPU
 *           with fused multiply-add (on x86, SLEEF's functions also need AVX2). NaN and ∞ are no
 *           errors, and spread through every tap, even one of 0. With a slope of 0, σ(±∞) is ±1.
 * Threads   A call runs on the calling thread, allocates nothing, uses under 96 KiB of stack and
 *           leaves the floating-point mode alone. Any number may run at once.
 */
#ifndef CENN_KERNELS_H
#define CENN_KERNELS_H

#include "base.h"
#include "plane.h"

#define CENN_MAX_K 15

typedef enum cenn_activation_kind {
    CENN_ACTIVATION_PWL,     /* c + slope·(x − c), with c = clamp(x, −1, 1) */
    CENN_ACTIVATION_SIGN,    /* +1 where x ≥ 0, else −1; its derivative is 0 */
    CENN_ACTIVATION_TANH,    /* needs SLEEF */
    CENN_ACTIVATION_LOGISTIC /* 1 / (1 + exp(−x)); needs SLEEF */
} cenn_activation_kind;

/* The output function σ. All zeros is the classic cell, clamp(x, −1, 1). */
typedef struct cenn_activation {
    cenn_activation_kind kind;
    double slope; /* finite, 0 or more; only the piecewise-linear kind uses it */
} cenn_activation;

/* y_next = σ(a ⋆ y + b ⋆ u + bias). One template may be left out; two must have the same shape. */
typedef struct cenn_layer {
    cenn_plane a; /* feedback; data NULL for none, and y is then ignored */
    cenn_plane b; /* control; data NULL for none, and u is then ignored */
    double bias;
    cenn_activation activation;
    cenn_boundary boundary; /* of both y and u */
} cenn_layer;

/* Where the backward pass puts its results. It skips each plane whose data is NULL. */
typedef struct cenn_gradients {
    cenn_plane y, u; /* the size of the grid */
    cenn_plane a, b; /* the shape of the templates */
    double bias;
} cenn_gradients;

/* out = weights ⋆ image. */
CENN_API cenn_status cenn_correlate(const cenn_plane *weights, cenn_boundary boundary,
                                    const cenn_plane *image, const cenn_plane *out);

/* y = σ(x). Works in place. */
CENN_API cenn_status cenn_activate(cenn_activation activation, const cenn_plane *x,
                                   const cenn_plane *y);

/*
 * out = grad · σ'(x), from the output y = σ(x); with `grad` NULL, out = σ'(x). The piecewise-linear
 * σ' is 1 where |y| < 1 and the slope elsewhere. Works in place, on either input.
 */
CENN_API cenn_status cenn_activate_backward(cenn_activation activation, const cenn_plane *grad,
                                            const cenn_plane *y, const cenn_plane *out);

/* One layer in one pass. */
CENN_API cenn_status cenn_layer_forward(const cenn_layer *layer, const cenn_plane *y,
                                        const cenn_plane *u, const cenn_plane *y_next);

/*
 * Given grad = ∂loss/∂y_next and the planes of the forward call, overwrites the gradients asked
 * for. Asking for those of a template that the layer lacks is CENN_ERROR_ARGUMENT.
 */
CENN_API cenn_status cenn_layer_backward(const cenn_layer *layer, const cenn_plane *grad,
                                         const cenn_plane *y_next, const cenn_plane *y,
                                         const cenn_plane *u, cenn_gradients *gradients);

/* The mean of all cells. */
CENN_API cenn_status cenn_mean(const cenn_plane *plane, double *mean);

/* weights −= rate · gradient. The two may be the same plane. */
CENN_API cenn_status cenn_update(double rate, const cenn_plane *gradient,
                                 const cenn_plane *weights);

#endif
