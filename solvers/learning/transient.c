#include "solvers/learning/transient.h"

#include <stdlib.h>

#include "dispatch/runtime/os.h"

bool cenn_transient_open(Transient *t, Boundaries boundaries, ptrdiff_t planes)
{
    const Strips *strips = &t->strips;
    t->k = max_index(t->templates[PIECE_A].k, t->templates[PIECE_B].k);
    const Reach reach = {t->k / 2, t->k / 2};
    const Boundaries adjoint = {adjoint_boundary(boundaries.ends),
                                adjoint_boundary(boundaries.sides)};
    cenn_ghosts_plan_axes(&t->ghosts, strips, reach, boundaries);
    cenn_ghosts_plan_axes(&t->adjoint_ghosts, strips, reach, adjoint);

    if (planes > PTRDIFF_MAX / 2 / (ptrdiff_t)plane_bytes(strips))
        return false;
    const ptrdiff_t rows = t->per_lane ? 1 : strips->shape.rows, taps = t->k * t->k,
                    width = layer_length(taps) + taps, bytes = packed_cell_bytes(strips);
    const ptrdiff_t cells = planes * strips->pitch + rows * width;
    t->memory = cenn_os_aligned_alloc(MAX_CELL_BYTES, (size_t)(cells * bytes));
    if (!t->memory)
        return false;
    t->tap_sums = (cenn_plane){memory_for(t, planes), strips->type, (size_t)rows,
                               (size_t)(layer_length(taps) * strips->lanes), width * strips->lanes};
    t->step_sums = sums_of_piece(t, PIECE_A);
    t->step_sums.data = cells_after(strips, t->tap_sums.data, layer_length(taps));
    memset(t->tap_sums.data, 0, (size_t)(rows * width * bytes));
    memset(t->memory, 0, OUTPUTS * plane_bytes(strips));
    return true;
}

void cenn_transient_surround(const Transient *t, const void *source, ptrdiff_t steps)
{
    for (ptrdiff_t n = 0; n <= steps; n++)
        cenn_ghosts_take_all(&t->strips, source, plane_for(t, OUTPUTS + n));
}

static EulerStep step_at(const Transient *t, ptrdiff_t index, const void *sums)
{
    return (EulerStep){t->strips.shape, index + 1 == t->steps ? t->last_step : t->step, t->slope,
                       sums};
}

void cenn_transient_forward(const Transient *t, Range steps, bool keeps)
{
    const Kernels *kernels = t->strips.kernels;
    const Square a = t->templates[PIECE_A];
    void *x = plane_for(t, STATE), *y = plane_for(t, OUTPUTS);
    const cenn_plane states = numbers_of(&t->strips, x), outputs = numbers_of(&t->strips, y);
    kernels->activate((cenn_activation){CENN_ACTIVATION_PWL, t->slope}, &states, &outputs);
    PackedLayer layer = {t->strips.shape, a.k, a.taps, .per_lane = t->per_lane};
    for (ptrdiff_t n = 1; n <= length_of(steps); n++) {
        ghosts_refresh(&t->ghosts, y);
        layer.y = y;
        y = plane_for(t, OUTPUTS + (keeps ? n : n % 2));
        kernels->packed_layer(&layer, y);
        const EulerStep step = step_at(t, steps.from + n - 1, y);
        kernels->euler_forward(&step, plane_for(t, DRIVE), x, y);
    }
}

/* Adds the `depth` columns beyond each side to the column at that side. */
static void fold_sides(const Strips *strips, void *sums, Range rows, ptrdiff_t depth)
{
    const ptrdiff_t cols = strips->shape.cols;
    for (ptrdiff_t ghost = 0; ghost < 2 * depth; ghost++) {
        const ptrdiff_t j = ghost < depth ? -1 - ghost : cols + ghost - depth,
                        to = clamp_index(j, 0, cols - 1);
        const cenn_plane beyond = packed_numbers(strips, sums, (Box){rows, {j, j + 1}}),
                         edge = packed_numbers(strips, sums, (Box){rows, {to, to + 1}});
        add_plane(strips->kernels, &beyond, &edge);
    }
}

/* Likewise above and below, in the lanes whose strips end where the grid does. */
static void fold_ends(const Strips *strips, void *sums, ptrdiff_t depth)
{
    const ptrdiff_t rows = strips->shape.rows;
    for (ptrdiff_t ghost = 0; ghost < 2 * depth; ghost++) {
        const bool north = ghost < depth;
        const ptrdiff_t i = ghost - depth + (north ? 0 : rows);
        const cenn_plane beyond = numbers_of(strips, packed_at(strips, sums, i, 0)),
                         edge =
                             numbers_of(strips, packed_at(strips, sums, north ? 0 : rows - 1, 0));
        for (ptrdiff_t lane = 0; lane < strips->lanes; lane++) {
            const Range own = lane_box(strips, lane).rows;
            if (north ? own.from == 0 : own.to == strips->down.grid_size)
                for (size_t n = (size_t)lane; n < edge.cols; n += (size_t)strips->lanes)
                    set_value(&edge, 0, n, value_at(&edge, 0, n) + value_at(&beyond, 0, n));
        }
    }
}

void cenn_transient_adjoint(const Transient *t, int input, void *grad)
{
    const Strips *strips = &t->strips;
    const Square weights = t->templates[input];
    const Reach fold = folded_cells(t->ghosts.boundaries, weights.k / 2);
    const Range rows = widened((Range){0, strips->shape.rows}, fold.rows);
    const PackedLayer adjoint = {
        {length_of(rows), strips->shape.cols + 2 * fold.cols, strips->shape.stride},
        weights.k,
        weights.taps,
        .per_lane = t->per_lane,
        .adjoint = true,
        .y = packed_at(strips, grad, -fold.rows, -fold.cols)};
    void *sums = plane_for(t, SUMS);
    ghosts_refresh(&t->adjoint_ghosts, grad);
    strips->kernels->packed_layer(&adjoint, packed_at(strips, sums, -fold.rows, -fold.cols));
    fold_sides(strips, sums, rows, fold.cols);
    fold_ends(strips, sums, fold.rows);
}

/* Each row of `sums` is for one band of the planes' rows. `totals` may be NULL. */
static void sum_taps(const Transient *t, ptrdiff_t k, const void *grad, const void *input,
                     const cenn_plane *sums, const cenn_plane *totals)
{
    const Strips *strips = &t->strips;
    const Shape band = t->per_lane ? strips->shape : shape_of_rows(strips, (Range){0, 1});
    for (ptrdiff_t i = 0; i < (ptrdiff_t)sums->rows; i++)
        strips->kernels->packed_tap_sums(band, k, packed_at(strips, grad, i, 0),
                                         packed_at(strips, input, i, 0), bytes_at(sums, i, 0),
                                         totals ? bytes_at(totals, i, 0) : NULL);
}

void cenn_transient_backward(const Transient *t, Range steps)
{
    const Kernels *kernels = t->strips.kernels;
    const cenn_plane of_a = sums_of_piece(t, PIECE_A);
    void *grad = plane_for(t, GRAD);
    for (ptrdiff_t n = length_of(steps); n-- > 0;) {
        const void *y = plane_for(t, OUTPUTS + n);
        const EulerStep step = step_at(t, steps.from + n, plane_for(t, SUMS));
        sum_taps(t, t->templates[PIECE_A].k, grad, y, &t->step_sums, NULL);
        kernels->update(-step.length, &t->step_sums, &of_a, &of_a);
        cenn_transient_adjoint(t, PIECE_A, grad);
        kernels->euler_backward(&step, y, grad, plane_for(t, GRAD_DRIVE));
    }
}

void cenn_transient_sum_drive(const Transient *t)
{
    const cenn_plane of_b = sums_of_piece(t, PIECE_B), of_bias = sums_of_piece(t, PIECE_BIAS);
    sum_taps(t, t->templates[PIECE_B].k, plane_for(t, GRAD_DRIVE), plane_for(t, INPUT), &of_b,
             &of_bias);
}
