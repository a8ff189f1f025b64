/* Every function of <cenn/plugin.h>, by way of cenn itself. -DFAULT=... then spoils each result. */
#include <cenn/cenn.h>
#include <cenn/plugin.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef FAULT
#define FAULT (void)cell
#endif

static cenn_status spoil(cenn_status status, const cenn_plane *result)
{
    static int calls;
    float *cell = (float *)result->data + (ptrdiff_t)(result->rows - 1) * result->stride;
    if (calls++ == 0)
        puts("a plugin may print");
    FAULT;
    return status;
}

cenn_status cenn_plugin_correlate(const cenn_plane *weights, cenn_boundary boundary,
                                  const cenn_plane *image, const cenn_plane *out)
{
    return spoil(cenn_correlate(weights, boundary, image, out), out);
}

cenn_status cenn_plugin_layer_forward(const cenn_layer *layer, const cenn_plane *y,
                                      const cenn_plane *u, const cenn_plane *y_next)
{
    return spoil(cenn_layer_forward(layer, y, u, y_next), y_next);
}

cenn_status cenn_plugin_layer_backward(const cenn_layer *layer, const cenn_plane *grad,
                                       const cenn_plane *y_next, const cenn_plane *y,
                                       const cenn_plane *u, cenn_gradients *gradients)
{
    return spoil(cenn_layer_backward(layer, grad, y_next, y, u, gradients), &gradients->b);
}

cenn_status cenn_plugin_derivative(const cenn_plane *a, cenn_boundary boundary, const cenn_plane *x,
                                   const cenn_plane *drive, const cenn_plane *dxdt)
{
    return spoil(cenn_derivative(a, boundary, x, drive, dxdt), dxdt);
}

cenn_status cenn_plugin_step(const cenn_plane *a, cenn_boundary boundary, double step,
                             const cenn_plane *x, const cenn_plane *drive, const cenn_plane *next)
{
    const cenn_status status = cenn_derivative(a, boundary, x, drive, next);
    cenn_update(1 - step, next, next);
    cenn_update(-1, x, next);
    return spoil(status, next);
}
