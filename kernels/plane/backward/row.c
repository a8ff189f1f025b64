/* A long single row fills no tile, so its backward pass is that of the column which it also is. */
#include "kernels/cells.h"

static cenn_plane as_column(const cenn_plane *row)
{
    return row && row->data ? (cenn_plane){row->data, row->type, row->cols, 1, 1} : (cenn_plane){0};
}

static cenn_plane like(const cenn_plane *weights, real *room)
{
    return (cenn_plane){weights->data ? room : NULL, weights->type, weights->rows, weights->cols,
                        cols_of(weights)};
}

static void transpose(const cenn_plane *from, const cenn_plane *to)
{
    for (ptrdiff_t l = 0; from->data && l < rows_of(from); l++)
        for (ptrdiff_t m = 0; m < cols_of(from); m++)
            *cell(to, m, l) = *cell(from, l, m);
}

void KERNEL(backward_as_column)(const cenn_layer *layer, const cenn_plane *grad,
                                const cenn_plane *y_next, const cenn_plane *y, const cenn_plane *u,
                                cenn_gradients *gradients)
{
    real taps[4][CENN_MAX_K * CENN_MAX_K];
    cenn_layer turned = *layer;
    turned.a = like(&layer->a, taps[0]);
    turned.b = like(&layer->b, taps[1]);
    transpose(&layer->a, &turned.a);
    transpose(&layer->b, &turned.b);
    cenn_gradients wanted = {as_column(&gradients->y), as_column(&gradients->u),
                             like(&gradients->a, taps[2]), like(&gradients->b, taps[3]), 0};
    const cenn_plane columns[] = {as_column(grad), as_column(y_next),
                                  as_column(layer->a.data ? y : NULL),
                                  as_column(layer->b.data ? u : NULL)};
    KERNEL(layer_backward)(&turned, &columns[0], &columns[1], &columns[2], &columns[3], &wanted);
    transpose(&wanted.a, &gradients->a);
    transpose(&wanted.b, &gradients->b);
    gradients->bias = wanted.bias;
}
