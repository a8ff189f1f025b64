/*
 * Your own kernels, for `cenn profile --plugin ./mine.so` to check and to time beside cenn's.
 * Define any of these in a shared library, which need not link to cenn.
 *
 * Each does the work of its namesake in <cenn/kernels.h> or <cenn/dynamics.h>, on arguments that
 * are valid. Return CENN_OK, or an error to pass over a type, size or boundary that you do not
 * handle. Sums may be taken in any order.
 */
#ifndef CENN_PLUGIN_H
#define CENN_PLUGIN_H

#include "kernels.h"

CENN_API cenn_status cenn_plugin_correlate(const cenn_plane *weights, cenn_boundary boundary,
                                           const cenn_plane *image, const cenn_plane *out);

/* The layer has both templates, and the piecewise-linear output. */
CENN_API cenn_status cenn_plugin_layer_forward(const cenn_layer *layer, const cenn_plane *y,
                                               const cenn_plane *u, const cenn_plane *y_next);

/* The gradients of y, a and b are asked for. That of the bias is not checked. */
CENN_API cenn_status cenn_plugin_layer_backward(const cenn_layer *layer, const cenn_plane *grad,
                                                const cenn_plane *y_next, const cenn_plane *y,
                                                const cenn_plane *u, cenn_gradients *gradients);

CENN_API cenn_status cenn_plugin_derivative(const cenn_plane *a, cenn_boundary boundary,
                                            const cenn_plane *x, const cenn_plane *drive,
                                            const cenn_plane *dxdt);

/* One Euler step, next = x + step · dx/dt. Many in a row are timed beside cenn_simulate. */
CENN_API cenn_status cenn_plugin_step(const cenn_plane *a, cenn_boundary boundary, double step,
                                      const cenn_plane *x, const cenn_plane *drive,
                                      const cenn_plane *next);

#endif
