/*
 * The kernels for one layer on one grid. These rules hold for every function here:
 *
 * Types     The planes of a call, including its templates, are either all f32 or all f64. Numbers
 *           passed as double are rounded to that type first.
 * Templates A template is a plane of weights (taps) with odd sides of at most CENN_MAX_K, and with
 *           no gaps between its rows. It is applied by correlation, with l and m counted from its
 *           centre, so its top-left tap weighs the north-west neighbour:
 *               (A ⋆ y)[i,j] = Σ A[l,m] · y[i+l, j+m]
 * Overlap   Inputs may overlap each other. An output that shares a cell with any other argument is
 *           refused with CENN_ERROR_OVERLAP, unless the function says that it works in place.
 *           Planes whose rows interleave count as overlapping unless their strides are equal.
 * Errors    Arguments are checked first, so a call that fails has written nothing.
 * Results   For finite values, all variants give bit-identical results, except for the sign of
 *           zero, on any CPU with fused multiply-add (on x86, SLEEF's functions also need AVX2).
 *           NaN and ∞ are not errors, and propagate through every tap, even a tap of 0. With a
 *           slope of 0, σ(±∞) is ±1.
 * Threads   A call runs on the calling thread, allocates nothing, uses under 96 KiB of stack and
 *           does not change the floating-point mode. Any number of calls may run at once.
 */
#ifndef CENN_KERNELS_H
#define CENN_KERNELS_H

#include "base.h"
#include "plane.h"

#define CENN_MAX_K 15

typedef enum cenn_activation_kind {
    CENN_ACTIVATION_PWL,     /* piecewise linear: c + slope·(x − c), c = clamp(x, −1, 1) */
    CENN_ACTIVATION_SIGN,    /* +1 where x ≥ 0, else −1; its derivative is 0 */
    CENN_ACTIVATION_TANH,    /* needs SLEEF */
    CENN_ACTIVATION_LOGISTIC /* 1 / (1 + exp(−x)); needs SLEEF */
} cenn_activation_kind;

/* The output function σ. A zeroed struct is the classic output, clamp(x, −1, 1). */
typedef struct cenn_activation {
    cenn_activation_kind kind;
    double slope; /* finite, 0 or more; only the piecewise-linear kind uses it */
} cenn_activation;

/*
 * A layer computes y_next = σ(a ⋆ y + b ⋆ u + bias) from the previous output y and the input u.
 * Either template may be left out. If both are given, they must have the same shape.
 */
typedef struct cenn_layer {
    cenn_plane a; /* the feedback template; if its data is NULL, y is ignored */
    cenn_plane b; /* the control template; if its data is NULL, u is ignored */
    double bias;
    cenn_activation activation;
    cenn_boundary boundary; /* applies to both y and u */
} cenn_layer;

/* Where the backward pass puts its results. It skips each plane whose data is NULL. */
typedef struct cenn_gradients {
    cenn_plane y, u; /* the size of the grid */
    cenn_plane a, b; /* the shape of the templates */
    double bias;
} cenn_gradients;

/* Computes out = weights ⋆ image. */
CENN_API cenn_status cenn_correlate(const cenn_plane *weights, cenn_boundary boundary,
                                    const cenn_plane *image, const cenn_plane *out);

/* Computes y = σ(x) for each cell. It works in place. */
CENN_API cenn_status cenn_activate(cenn_activation activation, const cenn_plane *x,
                                   const cenn_plane *y);

/*
 * Computes out = grad · σ'(x) from the output y = σ(x), or out = σ'(x) if `grad` is NULL. The
 * piecewise-linear σ' is 1 where |y| < 1 and the slope elsewhere. `out` may be either input.
 */
CENN_API cenn_status cenn_activate_backward(cenn_activation activation, const cenn_plane *grad,
                                            const cenn_plane *y, const cenn_plane *out);

/* Computes the layer's output y_next, in one pass over the grid. */
CENN_API cenn_status cenn_layer_forward(const cenn_layer *layer, const cenn_plane *y,
                                        const cenn_plane *u, const cenn_plane *y_next);

/*
 * Backpropagates through a layer. It takes grad = ∂loss/∂y_next and the planes of the forward call,
 * and overwrites the requested gradients. Requesting the gradient of a template that the layer
 * lacks, or of that template's input, is CENN_ERROR_ARGUMENT.
 */
CENN_API cenn_status cenn_layer_backward(const cenn_layer *layer, const cenn_plane *grad,
                                         const cenn_plane *y_next, const cenn_plane *y,
                                         const cenn_plane *u, cenn_gradients *gradients);

/* Computes the mean of all cells. */
CENN_API cenn_status cenn_mean(const cenn_plane *plane, double *mean);

/* Takes a step of gradient descent, weights −= rate · gradient. The two may be the same plane. */
CENN_API cenn_status cenn_update(double rate, const cenn_plane *gradient,
                                 const cenn_plane *weights);

#endif
