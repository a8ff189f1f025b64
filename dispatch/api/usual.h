/*
 * A short cut past checks.h for the usual call of a layer, in which all grids have one layout. A
 * 16×16 layer takes 400 cycles, and the full checks a quarter as many. False proves nothing.
 */
#ifndef CENN_DISPATCH_API_USUAL_H
#define CENN_DISPATCH_API_USUAL_H

#include "dispatch/api/checks.h"

#define LIKELY(condition) __builtin_expect(condition, 1)

/* The bytes that a grid and a template span. */
typedef struct {
    size_t grid, taps;
} Extents;

static inline bool is_like(const cenn_plane *plane, const cenn_plane *model)
{
    return LIKELY(plane && plane->data && plane->type == model->type &&
                  plane->rows == model->rows && plane->cols == model->cols &&
                  plane->stride == model->stride);
}

static inline bool lie_apart(const cenn_plane *a, size_t a_bytes, const cenn_plane *b,
                             size_t b_bytes)
{
    return LIKELY((uintptr_t)a->data - (uintptr_t)b->data + a_bytes - 1 >= a_bytes + b_bytes - 1);
}

static inline bool is_usual_layer(const cenn_layer *layer, const cenn_plane *y, const cenn_plane *u,
                                  const cenn_plane *grid, Extents *extents)
{
    if (!LIKELY(layer && grid && grid->data && layer->a.data))
        return false;
    const cenn_plane *a = &layer->a;
    const size_t k = a->rows, rows = grid->rows, cols = grid->cols, stride = (size_t)grid->stride;
    const size_t bytes = sizeof(float) << (grid->type & 1);
    *extents = (Extents){((rows - 1) * stride + cols) * bytes, k * k * bytes};
    return LIKELY(((rows - 1) | (cols - 1) | stride) < USUAL_SIDE && cols <= stride &&
                  (unsigned)grid->type <= CENN_F64 && a->type == grid->type && k % 2 == 1 &&
                  k <= CENN_MAX_K && a->cols == k && (size_t)a->stride == k &&
                  (unsigned)layer->boundary.kind <= CENN_BOUNDARY_PERIODIC &&
                  layer->activation.kind == CENN_ACTIVATION_PWL && layer->activation.slope >= 0 &&
                  layer->activation.slope <= FLT_MAX) &&
           is_like(&layer->b, a) && is_like(y, grid) && is_like(u, grid);
}

static inline bool spares_layer(const cenn_plane *out, size_t bytes, const cenn_layer *layer,
                                const cenn_plane *y, const cenn_plane *u, Extents extents)
{
    return lie_apart(out, bytes, y, extents.grid) && lie_apart(out, bytes, u, extents.grid) &&
           lie_apart(out, bytes, &layer->a, extents.taps) &&
           lie_apart(out, bytes, &layer->b, extents.taps);
}

static inline bool is_usual_forward(const cenn_layer *layer, const cenn_plane *y,
                                    const cenn_plane *u, const cenn_plane *y_next)
{
    Extents extents;
    return is_usual_layer(layer, y, u, y_next, &extents) &&
           spares_layer(y_next, extents.grid, layer, y, u, extents);
}

/* With the gradients of y, A and B. */
static inline bool is_usual_backward(const cenn_layer *layer, const cenn_plane *grad,
                                     const cenn_plane *y_next, const cenn_plane *y,
                                     const cenn_plane *u, const cenn_gradients *gradients)
{
    Extents e;
    if (!(is_usual_layer(layer, y, u, grad, &e) && is_like(y_next, grad) &&
          LIKELY(gradients && !gradients->u.data) && is_like(&gradients->y, grad) &&
          is_like(&gradients->a, &layer->a) && is_like(&gradients->b, &layer->a)))
        return false;
    const cenn_plane *outputs[] = {&gradients->y, &gradients->a, &gradients->b};
#pragma GCC unroll 3
    for (int o = 0; o < 3; o++) {
        const size_t bytes = o == 0 ? e.grid : e.taps;
        if (!(spares_layer(outputs[o], bytes, layer, y, u, e) &&
              lie_apart(outputs[o], bytes, grad, e.grid) &&
              lie_apart(outputs[o], bytes, y_next, e.grid) &&
              lie_apart(outputs[o], bytes, outputs[o == 1 ? 2 : 1], e.taps)))
            return false;
    }
    return lie_apart(&gradients->y, e.grid, &gradients->b, e.taps);
}

#endif
