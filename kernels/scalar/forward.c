/* The definition of the correlation and the forward layer. */
#include "kernels/cells.h"

static real add_taps(real sum, const cenn_plane *weights, cenn_boundary boundary,
                     const cenn_plane *image, ptrdiff_t i, ptrdiff_t j)
{
    const ptrdiff_t r = rows_of(weights) / 2;
    for (ptrdiff_t m = -r; m <= r; m++)
        for (ptrdiff_t l = -r; l <= r; l++)
            sum = multiply_add(*cell(weights, r + l, r + m), sample(image, boundary, i + l, j + m),
                               sum);
    return sum;
}

void KERNEL(correlate)(const cenn_plane *weights, cenn_boundary boundary, const cenn_plane *image,
                       const cenn_plane *out)
{
    for (ptrdiff_t i = 0; i < rows_of(out); i++)
        for (ptrdiff_t j = 0; j < cols_of(out); j++)
            *cell(out, i, j) = add_taps(0, weights, boundary, image, i, j);
}

void KERNEL(layer_forward)(const cenn_layer *layer, const cenn_plane *y, const cenn_plane *u,
                           const cenn_plane *y_next)
{
    for (ptrdiff_t i = 0; i < rows_of(y_next); i++) {
        for (ptrdiff_t j = 0; j < cols_of(y_next); j++) {
            real x = (real)layer->bias;
            if (layer->b.data)
                x = add_taps(x, &layer->b, layer->boundary, u, i, j);
            if (layer->a.data)
                x = add_taps(x, &layer->a, layer->boundary, y, i, j);
            *cell(y_next, i, j) = x;
        }
    }
    KERNEL(activate)(layer->activation, y_next, y_next);
}

void KERNEL(layer_forward_padded)(const cenn_layer *layer, const cenn_plane *y, const cenn_plane *u,
                                  const cenn_plane *y_next)
{
    KERNEL(layer_forward)(layer, y, u, y_next);
}
