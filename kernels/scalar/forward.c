/* The definition of the correlation, the forward layer and the derivative. */
#include "kernels/scalar/taps.h"

void KERNEL(correlate)(const cenn_plane *weights, double bias, const Boundaries *boundaries,
                       const cenn_plane *image, const cenn_plane *out)
{
    for (ptrdiff_t i = 0; i < rows_of(out); i++)
        for (ptrdiff_t j = 0; j < cols_of(out); j++)
            *cell(out, i, j) = add_taps((real)bias, weights, boundaries, image, i, j, false);
}

void KERNEL(layer_forward)(const cenn_layer *layer, const cenn_boundary *sides, const cenn_plane *y,
                           const cenn_plane *u, const cenn_plane *y_next)
{
    const Boundaries boundaries = {layer->boundary, *sides};
    for (ptrdiff_t i = 0; i < rows_of(y_next); i++) {
        for (ptrdiff_t j = 0; j < cols_of(y_next); j++) {
            real x = (real)layer->bias;
            if (layer->b.data)
                x = add_taps(x, &layer->b, &boundaries, u, i, j, false);
            if (layer->a.data)
                x = add_taps(x, &layer->a, &boundaries, y, i, j, false);
            *cell(y_next, i, j) = x;
        }
    }
    KERNEL(activate)(layer->activation, y_next, y_next);
}

void KERNEL(derivative)(const cenn_plane *a, const Boundaries *boundaries, const cenn_plane *x,
                        const cenn_plane *drive, const cenn_plane *out)
{
    for (ptrdiff_t i = 0; i < rows_of(out); i++)
        for (ptrdiff_t j = 0; j < cols_of(out); j++)
            *cell(out, i, j) =
                add_taps(*cell(drive, i, j), a, boundaries, x, i, j, true) - *cell(x, i, j);
}
