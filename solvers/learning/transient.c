#include "solvers/learning/transient.h"

#include <stdlib.h>

#include "dispatch/runtime/os.h"

/* Broadcasts each of A's taps to all the lanes of a vector. */
static void *spread_taps(const Transient *t, void *vectors)
{
    const Square a = t->templates[PIECE_A];
    LaneGrids lanes = {.stride = a.k};
    for (ptrdiff_t lane = 0; lane < t->strips.lanes; lane++)
        lanes.grids[lane] = (void *)a.taps;
    t->strips.kernels->pack((Shape){a.k, a.k, a.k}, &lanes, vectors);
    return vectors;
}

/* The memory holds the planes, then rows that each have tap sums and step sums, and then A. */
bool cenn_transient_open(Transient *t, Boundaries boundaries, ptrdiff_t planes)
{
    const Strips *strips = &t->strips;
    t->k = max_index(t->templates[PIECE_A].k, t->templates[PIECE_B].k);
    t->fold = folded_cells(boundaries, t->templates[PIECE_A].k / 2);
    const Reach reach = {t->k / 2, t->k / 2};
    const Boundaries adjoint = {adjoint_boundary(boundaries.ends),
                                adjoint_boundary(boundaries.sides)};
    cenn_ghosts_plan_axes(&t->ghosts, strips, reach, boundaries);
    cenn_ghosts_plan_axes(&t->adjoint_ghosts, strips, reach, adjoint);

    if (planes > PTRDIFF_MAX / 2 / (ptrdiff_t)plane_bytes(strips))
        return false;
    const ptrdiff_t rows = t->per_lane ? 1 : strips->shape.rows + 2 * t->fold.rows,
                    taps = t->k * t->k, width = layer_length(taps) + taps,
                    bytes = packed_vector_bytes(strips);
    const ptrdiff_t vectors = planes * strips->pitch + rows * width + taps;
    t->memory = cenn_os_aligned_alloc(MAX_VECTOR_BYTES, (size_t)(vectors * bytes));
    if (!t->memory)
        return false;
    t->tap_sums = (cenn_plane){memory_for(t, planes), strips->type, (size_t)rows,
                               (size_t)(layer_length(taps) * strips->lanes), width * strips->lanes};
    t->step_sums = sums_of_piece(t, PIECE_A);
    t->step_sums.data = vectors_after(strips, t->tap_sums.data, layer_length(taps));
    t->a_vectors =
        t->per_lane ? t->templates[PIECE_A].taps : spread_taps(t, bytes_at(&t->tap_sums, rows, 0));
    memset(t->memory, 0, OUTPUTS * plane_bytes(strips));
    cenn_transient_clear_sums(t);
    return true;
}

void cenn_transient_clear_sums(const Transient *t)
{
    const cenn_plane *sums = &t->tap_sums;
    memset(sums->data, 0, sums->rows * (size_t)sums->stride * cell_bytes(sums->type));
}

/*
 * Steps run down and up in turn, so each starts on the rows that the last one left in the cache.
 * That saves most of the memory traffic if the planes are a little larger than the cache.
 */
static EulerStep step_at(const Transient *t, ptrdiff_t index, const void *y)
{
    return (EulerStep){.shape = t->strips.shape,
                       .k = t->templates[PIECE_A].k,
                       .a = t->a_vectors,
                       .y = y,
                       .length = index + 1 == t->steps ? t->last_step : t->step,
                       .slope = t->slope,
                       .full_range = t->full_range,
                       .upwards = index % 2};
}

static void surround_outputs(const Transient *t, void *y)
{
    const Boundaries edges = t->ghosts.boundaries;
    if (edges.ends.kind == CENN_BOUNDARY_FIXED || edges.sides.kind == CENN_BOUNDARY_FIXED)
        cenn_ghosts_take_all(&t->strips, plane_for(t, RING), y);
    ghosts_refresh(&t->ghosts, y);
}

void cenn_transient_forward(const Transient *t, Range steps, bool keeps)
{
    const Kernels *kernels = t->strips.kernels;
    void *x = plane_for(t, STATE), *y = plane_for(t, OUTPUTS);
    const cenn_plane states = numbers_of(&t->strips, x), outputs = numbers_of(&t->strips, y);
    kernels->activate((cenn_activation){CENN_ACTIVATION_PWL, t->slope}, &states, &outputs);
    for (ptrdiff_t n = 1; n <= length_of(steps); n++) {
        surround_outputs(t, y);
        const EulerStep step = step_at(t, steps.from + n - 1, y);
        y = plane_for(t, OUTPUTS + (keeps ? n : n % 2));
        kernels->euler_forward(&step, plane_for(t, DRIVE), x, y);
    }
}

/* The shape of a plane together with the folded cells around it. */
static Shape unfolded_shape(const Strips *strips, Reach fold)
{
    const Shape own = strips->shape;
    return (Shape){own.rows + 2 * fold.rows, own.cols + 2 * fold.cols, own.stride};
}

/* Returns the first vector of that larger shape. */
static void *unfolded(const Strips *strips, const void *plane, Reach fold)
{
    return packed_at(strips, plane, -fold.rows, -fold.cols);
}

/* Adds the folded cells to the edges. Every ghost cell is 0 afterwards. */
static void fold_edges(const Transient *t, void *sums, Reach fold)
{
    const Strips *strips = &t->strips;
    if (!fold.rows && !fold.cols)
        return;
    cenn_ghosts_fold(strips, fold, sums);
    cenn_ghosts_take_all(strips, plane_for(t, ZEROS), sums);
}

/* Takes the gradient back through the step `index`, which read the outputs `y`. */
static void undo_step(const Transient *t, ptrdiff_t index, const void *y)
{
    const Strips *strips = &t->strips;
    void *grad = plane_for(t, grad_at(t, index + 1)), *earlier = plane_for(t, grad_at(t, index));
    EulerStep step = step_at(t, index, unfolded(strips, y, t->fold));
    step.shape = unfolded_shape(strips, t->fold);
    step.upwards = !step.upwards;
    step.full_range = t->full_range && index > 0; /* no step has clamped the first state */
    const EulerGradients gradients = {
        .grad = unfolded(strips, grad, t->fold),
        .earlier = unfolded(strips, earlier, t->fold),
        .grad_sum = unfolded(strips, plane_for(t, GRAD_DRIVE), t->fold),
        .tap_sums = t->step_sums.data,
        .sums_spacing = t->per_lane ? 0 : t->step_sums.stride / strips->lanes};
    ghosts_refresh(&t->adjoint_ghosts, grad);
    strips->kernels->euler_backward(&step, &gradients);
    fold_edges(t, earlier, t->fold);
}

static void scale_sums(const Transient *t, double factor)
{
    const cenn_plane of_drive = numbers_of(&t->strips, plane_for(t, GRAD_DRIVE));
    t->strips.kernels->rescale(factor, 0, &of_drive, &of_drive);
    t->strips.kernels->rescale(factor, 0, &t->step_sums, &t->step_sums);
}

void cenn_transient_backward(const Transient *t, Range steps)
{
    if (t->full_range && steps.to == t->steps) { /* the last step clamped the state too */
        const cenn_plane grad = numbers_of(&t->strips, plane_for(t, GRAD)),
                         y = numbers_of(&t->strips, plane_for(t, OUTPUTS + length_of(steps)));
        t->strips.kernels->activate_backward((cenn_activation){CENN_ACTIVATION_PWL, 0}, &grad, &y,
                                             &grad);
    }
    for (ptrdiff_t index = steps.to; index-- > steps.from;) {
        undo_step(t, index, plane_for(t, OUTPUTS + index - steps.from));
        /* The sums are scaled by the usual step at the end, but the last step may be shorter. */
        if (index + 1 == t->steps && t->last_step != t->step)
            scale_sums(t, t->last_step / t->step);
    }
}

/* Sets a piece's tap sums from GRAD_DRIVE and an input. `totals` may be NULL. */
static void sum_taps(const Transient *t, int piece, Role input, const cenn_plane *totals)
{
    const Strips *strips = &t->strips;
    const cenn_plane sums = sums_of_piece(t, piece);
    const Shape band = t->per_lane ? strips->shape : shape_of_rows(strips, (Range){0, 1});
    for (ptrdiff_t i = 0; i < strips->shape.rows; i += band.rows) {
        const ptrdiff_t row = t->fold.rows + i;
        strips->kernels->packed_tap_sums(&(TapSums){
            band, t->templates[piece].k, packed_at(strips, plane_for(t, GRAD_DRIVE), i, 0),
            packed_at(strips, plane_for(t, input), i, 0), 1, 1, .sums = bytes_at(&sums, row, 0),
            .totals = totals ? bytes_at(totals, row, 0) : NULL});
    }
}

void cenn_transient_finish(const Transient *t)
{
    const Boundaries edges = t->ghosts.boundaries;
    const cenn_plane of_a = sums_of_piece(t, PIECE_A), of_bias = sums_of_piece(t, PIECE_BIAS);
    scale_sums(t, t->step);
    sum_taps(t, PIECE_B, INPUT, &of_bias);
    /* The steps leave out A's taps on RING. It is constant, so they can be summed like B's. */
    if (t->per_lane || has_fixed_value(edges.ends) || has_fixed_value(edges.sides))
        sum_taps(t, PIECE_A, RING, NULL);
    add_plane(t->strips.kernels, &t->step_sums, &of_a);
}

void cenn_transient_input_gradient(const Transient *t, void *out)
{
    const Strips *strips = &t->strips;
    const Square b = t->templates[PIECE_B];
    const Reach fold = folded_cells(t->ghosts.boundaries, b.k / 2);
    void *grad = plane_for(t, GRAD_DRIVE);
    const PackedLayer adjoint = {unfolded_shape(strips, fold),
                                 b.k,
                                 {{b.taps, unfolded(strips, grad, fold), 1}},
                                 .channels = 1,
                                 .per_lane = t->per_lane,
                                 .adjoint = true};
    cenn_ghosts_take_all(strips, plane_for(t, ZEROS), grad);
    ghosts_refresh(&t->adjoint_ghosts, grad);
    strips->kernels->packed_layer(&adjoint, unfolded(strips, out, fold));
    fold_edges(t, out, fold);
}
