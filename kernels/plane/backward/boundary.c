/*
 * The share of the gradients that flows through taps outside the grid. It grows only with the
 * perimeter, so all variants run this same loop.
 */
#include "kernels/cells.h"
#include "kernels/scalar/activation.h"

/* One product of the layer, weights ⋆ input, with the gradients of its two factors. */
typedef struct {
    const cenn_plane *weights, *input, *weights_gradient, *input_gradient;
} Term;

static inline void add_outside_tap(const Term *term, cenn_boundary boundary, real delta,
                                   ptrdiff_t l, ptrdiff_t m, ptrdiff_t source_i, ptrdiff_t source_j)
{
    const bool fixed = boundary.kind == CENN_BOUNDARY_FIXED;
    if (term->weights_gradient->data) {
        const real input = fixed ? (real)boundary.value : *cell(term->input, source_i, source_j);
        real *sum = cell(term->weights_gradient, l, m);
        *sum = multiply_add(delta, input, *sum);
    }
    if (term->input_gradient->data && !fixed) {
        real *sum = cell(term->input_gradient, source_i, source_j);
        *sum = multiply_add(delta, *cell(term->weights, l, m), *sum);
    }
}

static inline void add_outside_taps(const Term terms[2], cenn_boundary boundary,
                                    const cenn_plane *grid, ptrdiff_t k, real delta, ptrdiff_t top,
                                    ptrdiff_t left)
{
    for (ptrdiff_t m = 0; m < k; m++) {
        const ptrdiff_t source_j = source_index(boundary.kind, left + m, cols_of(grid));
        for (ptrdiff_t l = 0; l < k; l++) {
            if (is_inside(grid, top + l, left + m)) {
                l = rows_of(grid) - 1 - top; /* and so is the rest, down to the last row */
                continue;
            }
            const ptrdiff_t source_i = source_index(boundary.kind, top + l, rows_of(grid));
            add_outside_tap(&terms[0], boundary, delta, l, m, source_i, source_j);
            add_outside_tap(&terms[1], boundary, delta, l, m, source_i, source_j);
        }
    }
}

void KERNEL(add_boundary_gradients)(const cenn_layer *layer, const cenn_plane *grad,
                                    const cenn_plane *y_next, const cenn_plane *y,
                                    const cenn_plane *u, const cenn_gradients *gradients)
{
    const Term terms[2] = {{&layer->a, y, &gradients->a, &gradients->y},
                           {&layer->b, u, &gradients->b, &gradients->u}};
    const ptrdiff_t k = template_size(layer), r = k / 2;
    const ptrdiff_t rows = rows_of(grad), cols = cols_of(grad);
    for (ptrdiff_t i = 0; i < rows; i++) {
        for (ptrdiff_t j = 0; j < cols; j++) {
            if (r <= i && i < rows - r && r <= j && j < cols - r) {
                j = cols - r - 1; /* no tap leaves the grid before the eastern edge */
                continue;
            }
            const real delta = delta_of(layer->activation, *cell(grad, i, j), *cell(y_next, i, j));
            add_outside_taps(terms, layer->boundary, grad, k, delta, i - r, j - r);
        }
    }
}
