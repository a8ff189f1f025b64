/*
 * A tap that leaves the grid meets a fixed boundary's value, so its gradient gains that value times
 * the sum of δ over the cells from which it leaves. For a tap that looks two rows up and one column
 * west, those cells are:
 *
 *     s e e e e      s: it leaves by a side
 *     s e e e e      e: it leaves by an end, and by no side that is fixed
 *     s . . . .
 *
 * All variants run this same code over their own kernels.
 */
#include "kernels/cells.h"
#include "kernels/scalar/activation.h"

enum {
    PIECE = 256, /* the cells of a row or column that are summed at a time */
    NEAR = 8
};

typedef struct {
    cenn_activation activation;
    const cenn_plane *grad, *y_next;
} DeltaSource;

/*
 * Returns cells that lie `step` apart as one row. If `in_place`, that row is the original memory,
 * including the cells in between. Otherwise they are gathered into `room`.
 */
static cenn_plane piece_of(const real *first, ptrdiff_t step, ptrdiff_t count, bool in_place,
                           real *room)
{
    if (in_place)
        return plane_at(first, 1, (count - 1) * step + 1, 0);
    for (ptrdiff_t c = 0; c < count; c++)
        room[c] = first[c * step];
    return plane_at(room, 1, count, 0);
}

/* Σ δ over `length` cells from (i, j) on, down a column or along a row. */
static real sum_line(const DeltaSource *d, ptrdiff_t i, ptrdiff_t j, ptrdiff_t length, bool down)
{
    const ptrdiff_t grad_step = down ? d->grad->stride : 1, y_step = down ? d->y_next->stride : 1;
    const bool in_place =
        !down || (grad_step == cols_of(d->grad) && y_step == grad_step && grad_step <= NEAR);
    const ptrdiff_t step = in_place ? grad_step : 1;
    real total = 0, room[2][PIECE * NEAR];
    for (ptrdiff_t from = 0; from < length; from += PIECE) {
        const ptrdiff_t count = min_index(PIECE, length - from);
        const cenn_plane grad = piece_of(cell(d->grad, i, j) + from * grad_step, grad_step, count,
                                         in_place, room[0]),
                         y = piece_of(cell(d->y_next, i, j) + from * y_step, y_step, count,
                                      in_place, room[1]),
                         delta = plane_at(room[0], 1, cols_of(&grad), 0);
        KERNEL(activate_backward)(d->activation, &grad, &y, &delta);
        const real *at = room[0];
        real sums[2] = {0}; /* two sums, so that fewer additions wait for each other */
        for (ptrdiff_t c = 0; c + 4 <= count; c += 4, at += 4 * step) {
            sums[0] += at[0] + at[step];
            sums[1] += at[2 * step] + at[3 * step];
        }
        for (ptrdiff_t c = 0; c < count % 4; c++)
            sums[0] += at[c * step];
        total += sums[0] + sums[1];
    }
    return total;
}

/* sums[reach + n] = Σ δ over the lines from which a step of n lines leaves the grid. */
static void sum_edges(const DeltaSource *d, ptrdiff_t reach, bool columns, real sums[CENN_MAX_K])
{
    const ptrdiff_t lines = columns ? cols_of(d->grad) : rows_of(d->grad),
                    length = columns ? rows_of(d->grad) : cols_of(d->grad);
    real first[MAX_RADIUS];
    sums[reach] = 0;
    for (ptrdiff_t way = -1; way <= 1; way += 2) {
        for (ptrdiff_t n = 0; n < reach; n++) {
            const ptrdiff_t line = way < 0 ? n : lines - 1 - n;
            real sum = 0;
            if (n < lines && way > 0 && line < reach) /* a thin grid has summed this line already */
                sum = first[line];
            else if (n < lines)
                sum = sum_line(d, columns ? 0 : line, columns ? line : 0, length, columns);
            if (way < 0)
                first[n] = sum;
            sums[reach + way * (n + 1)] = sums[reach + way * n] + sum;
        }
    }
}

/* sums[l][m] = Σ δ over the cells from which the tap (l, m) leaves by an end and by a side. */
static void sum_corners(const DeltaSource *d, ptrdiff_t down, ptrdiff_t across,
                        real sums[CENN_MAX_K][CENN_MAX_K])
{
    const ptrdiff_t rows = rows_of(d->grad), cols = cols_of(d->grad);
    for (int corner = 0; corner < 4; corner++) {
        const ptrdiff_t south = corner / 2 ? 1 : -1, east = corner % 2 ? 1 : -1;
        for (ptrdiff_t l = 0; l < down; l++) {
            real row = 0;
            for (ptrdiff_t m = 0; m < across; m++) {
                const ptrdiff_t i = south < 0 ? l : rows - 1 - l, j = east < 0 ? m : cols - 1 - m;
                if (l < rows && m < cols)
                    row += delta_of(d->activation, *cell(d->grad, i, j), *cell(d->y_next, i, j));
                real *sum = &sums[down + south * (l + 1)][across + east * (m + 1)];
                *sum = l ? sums[down + south * l][across + east * (m + 1)] + row : row;
            }
        }
    }
}

void KERNEL(add_boundary_gradients)(const cenn_layer *layer, const cenn_boundary *sides,
                                    const cenn_plane *grad, const cenn_plane *y_next,
                                    const cenn_gradients *gradients)
{
    const DeltaSource delta = {layer->activation, grad, y_next};
    const ptrdiff_t height = rows_of(layer_template(layer)), width = cols_of(layer_template(layer));
    const bool by_ends = has_fixed_value(layer->boundary), by_sides = has_fixed_value(*sides),
               has_corners = by_ends && sides->kind == CENN_BOUNDARY_FIXED;
    real rows[CENN_MAX_K], columns[CENN_MAX_K], corners[CENN_MAX_K][CENN_MAX_K];
    if (!gradients->a.data && !gradients->b.data)
        return;
    if (by_ends)
        sum_edges(&delta, height / 2, false, rows);
    if (by_sides)
        sum_edges(&delta, width / 2, true, columns);
    if (has_corners)
        sum_corners(&delta, height / 2, width / 2, corners);
    for (ptrdiff_t l = 0; l < height; l++) {
        for (ptrdiff_t m = 0; m < width; m++) {
            real share = by_sides && m != width / 2 ? (real)sides->value * columns[m] : 0;
            if (by_ends && l != height / 2)
                share += (real)layer->boundary.value *
                         (rows[l] - (has_corners && m != width / 2 ? corners[l][m] : 0));
            if (gradients->a.data)
                *cell(&gradients->a, l, m) += share;
            if (gradients->b.data)
                *cell(&gradients->b, l, m) += share;
        }
    }
}
