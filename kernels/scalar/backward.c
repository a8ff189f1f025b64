/*
 * The definition of the backward layer. Take one cell of an input and one tap, and gather the δ of
 * the cells that see that cell through that tap. Times the tap, this adds to the input's gradient.
 * Times the cell, it adds to the tap's gradient.
 */
#include "kernels/scalar/activation.h"
#include "kernels/scalar/sum.h"
#include "kernels/tiles.h"

typedef struct {
    cenn_activation activation;
    Boundaries boundaries;
    const cenn_plane *grad, *y_next;
    Tiling tiling;
    bool may_fold; /* some boundary is zero-flux */
} DeltaGrid;

/* Beyond a boundary that is not periodic, there is no cell and so no δ. */
static inline real delta_at(const DeltaGrid *delta, ptrdiff_t i, ptrdiff_t j)
{
    const ptrdiff_t rows = rows_of(delta->grad), cols = cols_of(delta->grad);
    i = index_showing(adjoint_boundary(delta->boundaries.ends).kind, i, rows);
    j = index_showing(adjoint_boundary(delta->boundaries.sides).kind, j, cols);
    return i < 0 || j < 0
               ? 0
               : delta_of(delta->activation, *cell(delta->grad, i, j), *cell(delta->y_next, i, j));
}

/*
 * Through a given tap, a cell is normally seen by just one other, at `offset`. A cell on a
 * zero-flux edge is also seen by itself and by all cells in between. Returns the offset of the
 * nearest cell that sees it.
 */
static inline ptrdiff_t nearest_offset(cenn_boundary boundary, ptrdiff_t index, ptrdiff_t offset,
                                       ptrdiff_t count)
{
    return boundary.kind == CENN_BOUNDARY_ZERO_FLUX && index == (offset > 0 ? 0 : count - 1)
               ? 0
               : offset;
}

/* Gathers δ for a cell on an edge. The sum goes from the edge inwards, down each column first. */
static real gather_at_edge(const DeltaGrid *delta, ptrdiff_t i, ptrdiff_t j, ptrdiff_t l,
                           ptrdiff_t m)
{
    const ptrdiff_t top = nearest_offset(delta->boundaries.ends, i, l, rows_of(delta->grad)),
                    left = nearest_offset(delta->boundaries.sides, j, m, cols_of(delta->grad)),
                    down = l > 0 ? 1 : -1, across = m > 0 ? 1 : -1;
    real sum = 0;
    for (ptrdiff_t q = left; q != m + across; q += across) {
        real column = 0;
        for (ptrdiff_t p = top; p != l + down; p += down)
            column += delta_at(delta, i + p, j + q);
        sum += column;
    }
    return sum;
}

/* Returns the δ that reaches cell (i, j) from the offset (l, m), through the tap (−l, −m). */
static inline real gather(const DeltaGrid *delta, ptrdiff_t i, ptrdiff_t j, ptrdiff_t l,
                          ptrdiff_t m)
{
    const size_t rows = delta->grad->rows, cols = delta->grad->cols;
    if (__builtin_expect(delta->may_fold &&
                             (i == 0 || j == 0 || (size_t)i == rows - 1 || (size_t)j == cols - 1),
                         0))
        return gather_at_edge(delta, i, j, l, m);
    if (__builtin_expect((size_t)(i + l) >= rows || (size_t)(j + m) >= cols, 0))
        return delta_at(delta, i + l, j + m);
    return delta_of(delta->activation, *cell(delta->grad, i + l, j + m),
                    *cell(delta->y_next, i + l, j + m));
}

/* The adjoint: a correlation of δ with the template turned by 180°. */
static void input_gradient(const DeltaGrid *delta, const cenn_plane *weights, const cenn_plane *out)
{
    const ptrdiff_t down = rows_of(weights) / 2, across = cols_of(weights) / 2;
    for (ptrdiff_t i = 0; i < rows_of(out); i++) {
        for (ptrdiff_t j = 0; j < cols_of(out); j++) {
            real sum = 0;
            for (ptrdiff_t m = -across; m <= across; m++)
                for (ptrdiff_t l = -down; l <= down; l++)
                    sum = multiply_add(*cell(weights, down - l, across - m),
                                       gather(delta, i, j, l, m), sum);
            *cell(out, i, j) = sum;
        }
    }
}

/* Σ input · δ for one tap, in the order of tiles.h. */
static real tap_gradient(const DeltaGrid *delta, const cenn_plane *input, ptrdiff_t l, ptrdiff_t m)
{
    real total = 0, lanes[SUM_LANES] = {0};
    for (Tiling t = delta->tiling; next_tile(&t);) {
        const ptrdiff_t bottom = t.tile.top + t.tile.rows, together = t.flat ? 1 : t.tile.rows;
        size_t place = 0;
        for (ptrdiff_t top = t.tile.top; top < bottom; top += together) {
            for (ptrdiff_t j = t.tile.left; j < t.tile.left + t.tile.cols; j++) {
                real *lane = &lanes[place++ % SUM_LANES];
                for (ptrdiff_t i = top; i < top + together; i++)
                    *lane = multiply_add(*cell(input, i, j), gather(delta, i, j, l, m), *lane);
            }
        }
        if (ends_fold(&t))
            total += fold_lanes(lanes);
    }
    return total;
}

static void template_gradient(const DeltaGrid *delta, const cenn_plane *input,
                              const cenn_plane *out)
{
    const ptrdiff_t down = rows_of(out) / 2, across = cols_of(out) / 2;
    for (ptrdiff_t l = -down; l <= down; l++)
        for (ptrdiff_t m = -across; m <= across; m++)
            *cell(out, down - l, across - m) = tap_gradient(delta, input, l, m);
}

/* Σ δ. Each column of a panel, or a whole flat tile, is summed before it is added to the lanes. */
static real bias_gradient(const DeltaGrid *delta)
{
    real total = 0, lanes[SUM_LANES] = {0};
    for (Tiling t = delta->tiling; next_tile(&t);) {
        const ptrdiff_t together = t.flat ? t.tile.cols : SUM_LANES,
                        right = t.tile.left + t.tile.cols;
        for (ptrdiff_t left = t.tile.left; left < right; left += together) {
            real part[SUM_LANES] = {0};
            size_t place = 0;
            for (ptrdiff_t i = t.tile.top; i < t.tile.top + t.tile.rows; i++, place *= t.flat)
                for (ptrdiff_t j = left; j < min_index(left + together, right); j++)
                    part[place++ % SUM_LANES] += delta_at(delta, i, j);
            for (int lane = 0; lane < SUM_LANES; lane++)
                lanes[lane] += part[lane];
        }
        if (ends_fold(&t))
            total += fold_lanes(lanes);
    }
    return total;
}

void KERNEL(layer_backward)(const cenn_layer *layer, const cenn_boundary *sides,
                            const cenn_plane *grad, const cenn_plane *y_next, const cenn_plane *y,
                            const cenn_plane *u, cenn_gradients *gradients)
{
    const DeltaGrid delta = {layer->activation,
                             {layer->boundary, *sides},
                             grad,
                             y_next,
                             before_first_tile(grad, (Boundaries){layer->boundary, *sides},
                                               rows_of(layer_template(layer)) / 2),
                             layer->boundary.kind == CENN_BOUNDARY_ZERO_FLUX ||
                                 sides->kind == CENN_BOUNDARY_ZERO_FLUX};
    if (gradients->y.data)
        input_gradient(&delta, &layer->a, &gradients->y);
    if (gradients->u.data)
        input_gradient(&delta, &layer->b, &gradients->u);
    if (gradients->a.data)
        template_gradient(&delta, y, &gradients->a);
    if (gradients->b.data)
        template_gradient(&delta, u, &gradients->b);
    gradients->bias = bias_gradient(&delta);
    if (has_fixed_value(layer->boundary) || has_fixed_value(*sides))
        KERNEL(add_boundary_gradients)(layer, sides, grad, y_next, gradients);
}
