/*
 * The definition of the backward layer. Both gradients of a term gather δ around each cell of its
 * input, so only δ needs a boundary: see adjoint_boundary.
 */
#include "kernels/scalar/activation.h"
#include "kernels/scalar/sum.h"

typedef struct {
    cenn_activation activation;
    cenn_boundary_kind boundary;
    const cenn_plane *grad, *y_next;
} Delta;

typedef struct {
    const Delta *delta;
    const cenn_plane *input;
    ptrdiff_t l, m;
} Tap;

static inline real delta_at(const Delta *delta, ptrdiff_t i, ptrdiff_t j)
{
    const ptrdiff_t rows = rows_of(delta->grad), cols = cols_of(delta->grad);
    if (__builtin_expect((size_t)i >= (size_t)rows || (size_t)j >= (size_t)cols, 0)) {
        if (delta->boundary == CENN_BOUNDARY_FIXED)
            return 0;
        i = index_showing(delta->boundary, i, rows);
        j = index_showing(delta->boundary, j, cols);
    }
    return delta_of(delta->activation, *cell(delta->grad, i, j), *cell(delta->y_next, i, j));
}

static real add_delta(real sum, const void *delta, ptrdiff_t i, ptrdiff_t j)
{
    return sum + delta_at(delta, i, j);
}

static real add_tap_product(real sum, const void *context, ptrdiff_t i, ptrdiff_t j)
{
    const Tap *tap = context;
    return multiply_add(*cell(tap->input, i, j), delta_at(tap->delta, i - tap->l, j - tap->m), sum);
}

/* The adjoint: a correlation of δ with the template turned by 180°. */
static void input_gradient(const Delta *delta, const cenn_plane *weights, const cenn_plane *out)
{
    const ptrdiff_t r = rows_of(weights) / 2;
    for (ptrdiff_t i = 0; i < rows_of(out); i++) {
        for (ptrdiff_t j = 0; j < cols_of(out); j++) {
            real sum = 0;
            for (ptrdiff_t m = -r; m <= r; m++)
                for (ptrdiff_t l = -r; l <= r; l++)
                    sum = multiply_add(*cell(weights, r - l, r - m), delta_at(delta, i + l, j + m),
                                       sum);
            *cell(out, i, j) = sum;
        }
    }
}

static void template_gradient(const Delta *delta, const cenn_plane *input, const cenn_plane *out)
{
    const ptrdiff_t r = rows_of(out) / 2;
    for (ptrdiff_t l = -r; l <= r; l++)
        for (ptrdiff_t m = -r; m <= r; m++)
            *cell(out, r + l, r + m) = sum_grid(input, add_tap_product, &(Tap){delta, input, l, m});
}

void KERNEL(layer_backward)(const cenn_layer *layer, const cenn_plane *grad,
                            const cenn_plane *y_next, const cenn_plane *y, const cenn_plane *u,
                            cenn_gradients *gradients)
{
    if (is_long_row(grad)) {
        KERNEL(backward_as_column)(layer, grad, y_next, y, u, gradients);
        return;
    }
    const Delta delta = {layer->activation, adjoint_boundary(layer->boundary).kind, grad, y_next};
    if (gradients->y.data)
        input_gradient(&delta, &layer->a, &gradients->y);
    if (gradients->u.data)
        input_gradient(&delta, &layer->b, &gradients->u);
    if (gradients->a.data)
        template_gradient(&delta, y, &gradients->a);
    if (gradients->b.data)
        template_gradient(&delta, u, &gradients->b);
    gradients->bias = sum_grid(grad, add_delta, &delta);
    if (has_edge_gradients(layer->boundary))
        KERNEL(add_edge_gradients)(layer, grad, y_next, y, u, gradients);
}
