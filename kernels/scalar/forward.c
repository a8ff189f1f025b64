/* The definition of the correlation, the forward layer and the derivative. */
#include "kernels/cells.h"
#include "kernels/scalar/activation.h"

/* What a tap sees at (i, j), outside the grid. In the corners, a fixed side takes precedence. */
static inline real outside_cell(const cenn_plane *image, const Boundaries *boundaries, ptrdiff_t i,
                                ptrdiff_t j, bool of_state)
{
    i = index_showing(boundaries->ends.kind, i, rows_of(image));
    j = index_showing(boundaries->sides.kind, j, cols_of(image));
    if (i < 0 || j < 0)
        return (real)(j < 0 ? boundaries->sides.value : boundaries->ends.value);
    return of_state ? saturate(*cell(image, i, j)) : *cell(image, i, j);
}

/*
 * Defines the order of a cell's multiply-adds. If `of_state`, the image is a state, so the taps see
 * it clamped and zero taps are skipped.
 */
static inline real add_taps(real sum, const cenn_plane *weights, const Boundaries *boundaries,
                            const cenn_plane *image, ptrdiff_t i, ptrdiff_t j, bool of_state)
{
    const cenn_plane taps = *weights, grid = *image; /* or each tap would load their fields anew */
    const ptrdiff_t down = rows_of(&taps) / 2, across = cols_of(&taps) / 2;
    for (ptrdiff_t m = -across; m <= across; m++) {
        for (ptrdiff_t l = -down; l <= down; l++) {
            const real tap = *cell(&taps, down + l, across + m);
            if (of_state && tap == 0)
                continue;
            const bool inside = (size_t)(i + l) < grid.rows && (size_t)(j + m) < grid.cols;
            const real input = __builtin_expect(!inside, 0)
                                   ? outside_cell(image, boundaries, i + l, j + m, of_state)
                               : of_state ? saturate(*cell(&grid, i + l, j + m))
                                          : *cell(&grid, i + l, j + m);
            sum = multiply_add(tap, input, sum);
        }
    }
    return sum;
}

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
