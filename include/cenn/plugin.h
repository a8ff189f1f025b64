/*
 * Your own kernels, which `cenn profile --plugin ./mine.so` checks and times beside cenn's. Define
 * any of these functions in a shared library, which need not link to cenn.
 *
 * cenn_plugin_NAME does the work of cenn_NAME in <cenn/kernels.h> or <cenn/dynamics.h>, and gets
 * only valid arguments. Return CENN_OK, or any error to skip a type, size or boundary that you do
 * not handle. Sums may be taken in any order.
 */
#ifndef CENN_PLUGIN_H
#define CENN_PLUGIN_H

#include "kernels.h"

CENN_API cenn_status cenn_plugin_correlate(const cenn_plane *weights, cenn_boundary boundary,
                                           const cenn_plane *image, const cenn_plane *out);

/* The layer always has both templates and the piecewise-linear output. */
CENN_API cenn_status cenn_plugin_layer_forward(const cenn_layer *layer, const cenn_plane *y,
                                               const cenn_plane *u, const cenn_plane *y_next);

/* The gradients of y, a and b are requested. The gradient of the bias is not checked. */
CENN_API cenn_status cenn_plugin_layer_backward(const cenn_layer *layer, const cenn_plane *grad,
                                                const cenn_plane *y_next, const cenn_plane *y,
                                                const cenn_plane *u, cenn_gradients *gradients);

CENN_API cenn_status cenn_plugin_derivative(const cenn_plane *a, cenn_boundary boundary,
                                            const cenn_plane *x, const cenn_plane *drive,
                                            const cenn_plane *dxdt);

/* Takes one Euler step, next = x + step · dx/dt. A series of them is timed beside cenn_simulate. */
CENN_API cenn_status cenn_plugin_step(const cenn_plane *a, cenn_boundary boundary, double step,
                                      const cenn_plane *x, const cenn_plane *drive,
                                      const cenn_plane *next);

#endif
