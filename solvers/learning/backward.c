/*
 * The gradients of an Euler run. The steps fall into segments of about √n. A first pass keeps the
 * state at the start of each; then, last first, each is run again for its outputs, and undone.
 *
 * A lane holds whole rows of the grid, and a tap's gradient is summed for each row apart. So no sum
 * depends on how many lanes there are.
 */
#include <cenn/learning.h>
#include <stdlib.h>

#include "solvers/dynamics/settings.h"
#include "solvers/packing/ghosts.h"
#include "solvers/progress.h"

enum {
    SMALL_BYTES = 12 << 20 /* a run whose outputs fit in this is one segment */
};

typedef enum {
    INPUT,
    DRIVE,
    STATE,
    GRAD,
    GRAD_DRIVE,
    SUMS,
    OUTPUTS /* before each step of a segment, and after the last; and then the checkpoints */
} Role;

typedef struct {
    Settings settings; /* with its templates untrimmed, as zero taps have gradients too */
    Schedule schedule;
    const Kernels *kernels;
    Strips strips;
    Range rows;
    Ghosts ghosts, adjoint_ghosts;
    ptrdiff_t steps, segment_steps, segments, plane_bytes;
    cenn_plane step_sums, tap_sums; /* K×K cells for each packed row */
    char *memory;
    Progress progress;
} Run;

static void *plane(const Run *run, ptrdiff_t role)
{
    return packed_at(&run->strips, run->memory + role * run->plane_bytes, run->strips.margin.rows,
                     run->strips.margin.cols);
}

static cenn_plane numbers_of(const Run *run, ptrdiff_t role)
{
    return packed_numbers(&run->strips, plane(run, role),
                          (Box){run->rows, {0, run->strips.shape.cols}});
}

static void copy_plane(const Run *run, ptrdiff_t to, ptrdiff_t from)
{
    memcpy(run->memory + to * run->plane_bytes, run->memory + from * run->plane_bytes,
           (size_t)run->plane_bytes);
}

/* All that lies before, between and after the rows. */
static void copy_margins(const Run *run, ptrdiff_t to, ptrdiff_t from)
{
    const Strips *strips = &run->strips;
    const char *source = run->memory + from * run->plane_bytes, *end = source + run->plane_bytes;
    for (ptrdiff_t i = 0; i <= run->rows.to; i++) {
        const char *row = i < run->rows.to ? packed_at(strips, plane(run, from), i, 0) : end;
        memcpy((char *)source + (to - from) * run->plane_bytes, source, (size_t)(row - source));
        source = i < run->rows.to ? packed_at(strips, row, 0, strips->shape.cols) : end;
    }
}

static void copy_ghosts(const Run *run, const Ghosts *ghosts, void *packed)
{
    ghosts_copy_sides(ghosts, run->rows, packed);
    ghosts_copy_ends(ghosts, packed);
}

static EulerStep step_at(const Run *run, ptrdiff_t index, const void *sums)
{
    const double length =
        index + 1 == run->steps ? run->schedule.last_step : run->settings.simulation.step;
    return (EulerStep){run->strips.shape, length, 0, sums};
}

/* Unless it `keeps` the outputs, they take turns in two planes. */
static void run_forward(Run *run, Range steps, bool keeps)
{
    const cenn_plane x = numbers_of(run, STATE), first = numbers_of(run, OUTPUTS);
    run->kernels->activate((cenn_activation){0}, &x, &first);
    const cenn_plane *a = &run->settings.simulation.a;
    PackedLayer layer = {run->strips.shape, (ptrdiff_t)a->rows, .a = a->data};
    void *y = first.data;
    for (ptrdiff_t n = 1; n <= length_of(steps); n++) {
        copy_ghosts(run, &run->ghosts, y);
        layer.y = y;
        y = plane(run, OUTPUTS + (keeps ? n : n % 2));
        run->kernels->packed_layer(&layer, y);
        const EulerStep step = step_at(run, steps.from + n - 1, y);
        run->kernels->euler_forward(&step, plane(run, DRIVE), x.data, y);
    }
}

/* Under zero-flux, the cells beyond an edge are the edge, and pass their sums on to it. */
static ptrdiff_t folded_cells(cenn_boundary boundary, ptrdiff_t radius)
{
    return boundary.kind == CENN_BOUNDARY_ZERO_FLUX ? radius : 0;
}

static void fold_sides(const Run *run, Range rows, ptrdiff_t r)
{
    const ptrdiff_t cols = run->strips.shape.cols;
    for (ptrdiff_t ghost = 0; ghost < 2 * r; ghost++) {
        const ptrdiff_t j = ghost < r ? -1 - ghost : cols + ghost - r,
                        to = clamp_index(j, 0, cols - 1);
        const cenn_plane beyond = packed_numbers(&run->strips, plane(run, SUMS),
                                                 (Box){rows, {j, j + 1}}),
                         edge = packed_numbers(&run->strips, plane(run, SUMS),
                                               (Box){rows, {to, to + 1}});
        run->kernels->update(-1, &beyond, &edge, &edge);
    }
}

static void fold_ends(const Run *run, ptrdiff_t r)
{
    const Strips *strips = &run->strips;
    const cenn_plane all = packed_numbers(strips, plane(run, SUMS),
                                          (Box){widened(run->rows, r), {0, strips->shape.cols}});
    for (ptrdiff_t ghost = 0; ghost < 2 * r; ghost++) {
        const bool north = ghost < r;
        const size_t i = (size_t)(north ? ghost : run->rows.to + ghost),
                     edge = (size_t)(north ? r : run->rows.to + r - 1);
        for (ptrdiff_t lane = 0; lane < run->kernels->lanes; lane++) {
            const Range own = strip_range(&strips->down, lane);
            if (north ? own.from == 0 : own.to == strips->down.grid_size)
                for (size_t n = (size_t)lane; n < all.cols; n += (size_t)run->kernels->lanes)
                    set_value(&all, edge, n, value_at(&all, edge, n) + value_at(&all, i, n));
        }
    }
}

/* For a term weights ⋆ input: its adjoint on `grad` goes to SUMS, and its tap sums are added up. */
static void undo_term(const Run *run, const cenn_plane *weights, const void *input, void *grad,
                      double factor)
{
    const Strips *strips = &run->strips;
    const Shape shape = strips->shape;
    const ptrdiff_t k = (ptrdiff_t)weights->rows;
    const Box used = {run->rows, {0, k * k * run->kernels->lanes}};
    const cenn_plane step_sums = view_of(&run->step_sums, used),
                     tap_sums = view_of(&run->tap_sums, used);
    for (ptrdiff_t i = 0; i < shape.rows; i++)
        run->kernels->packed_tap_sums((Shape){1, shape.cols, shape.stride}, k,
                                      packed_at(strips, grad, i, 0), packed_at(strips, input, i, 0),
                                      bytes_at(&step_sums, i, 0), NULL);
    run->kernels->update(-factor, &step_sums, &tap_sums, &tap_sums);

    const Boundaries edge = run->settings.boundaries;
    const ptrdiff_t down = folded_cells(edge.ends, k / 2), across = folded_cells(edge.sides, k / 2);
    const PackedLayer adjoint = {{shape.rows + 2 * down, shape.cols + 2 * across, shape.stride},
                                 k,
                                 weights->data,
                                 .adjoint = true,
                                 .y = packed_at(strips, grad, -down, -across)};
    copy_ghosts(run, &run->adjoint_ghosts, grad);
    run->kernels->packed_layer(&adjoint, packed_at(strips, plane(run, SUMS), -down, -across));
    fold_sides(run, widened(run->rows, down), across);
    fold_ends(run, down);
}

static void run_backward(Run *run, Range steps)
{
    for (ptrdiff_t n = length_of(steps); n-- > 0;) {
        const void *y = plane(run, OUTPUTS + n);
        const EulerStep step = step_at(run, steps.from + n, plane(run, SUMS));
        undo_term(run, &run->settings.simulation.a, y, plane(run, GRAD), step.length);
        run->kernels->euler_backward(&step, y, plane(run, GRAD), plane(run, GRAD_DRIVE));
    }
}

static Range segment_at(const Run *run, ptrdiff_t segment)
{
    return (Range){segment * run->segment_steps,
                   min_index((segment + 1) * run->segment_steps, run->steps)};
}

static void run_segments(Run *run)
{
    const ptrdiff_t checkpoints = OUTPUTS + run->segment_steps + 1, last = run->segments - 1;
    for (ptrdiff_t s = 0; s < last && !run->progress.status; s++) {
        copy_plane(run, checkpoints + s, STATE);
        run_forward(run, segment_at(run, s), false);
        progress_advance(&run->progress, 1, 0);
    }
    for (ptrdiff_t s = last; s >= 0 && !run->progress.status; s--) {
        if (s < last)
            copy_plane(run, STATE, checkpoints + s);
        run_forward(run, segment_at(run, s), true);
        const cenn_plane x = numbers_of(run, STATE);
        if (s == last && !is_finite_plane(&x))
            progress_fail(&run->progress, CENN_ERROR_DIVERGED);
        run_backward(run, segment_at(run, s));
        progress_advance(&run->progress, 3, 0);
    }
}

/* The ghosts reach as far as the larger template. */
static void plan_strips(Run *run, ptrdiff_t r)
{
    const cenn_plane *grid = &run->settings.state;
    const Boundaries edge = run->settings.boundaries;
    const Reach margin = {r + folded_cells(edge.ends, r), r + folded_cells(edge.sides, r)};
    run->strips = cenn_strips_cut(grid, run->kernels, box_of(grid), margin, run->kernels->lanes);
    run->rows = (Range){0, run->strips.shape.rows};
    cenn_ghosts_plan_axes(&run->ghosts, &run->strips, (Reach){r, r}, edge);
    cenn_ghosts_plan_axes(&run->adjoint_ghosts, &run->strips, (Reach){r, r},
                          (Boundaries){adjoint_boundary(edge.ends), adjoint_boundary(edge.sides)});
}

static bool prepare(Run *run)
{
    const cenn_simulation *s = &run->settings.simulation;
    const cenn_plane *grid = &run->settings.state;
    const ptrdiff_t k = max_index((ptrdiff_t)s->a.rows, (ptrdiff_t)s->b.rows);
    plan_strips(run, k / 2);
    run->plane_bytes = round_up(packed_plane_cells(&run->strips) * packed_cell_bytes(&run->strips),
                                MAX_CELL_BYTES);
    run->steps = (ptrdiff_t)run->schedule.steps;
    run->segment_steps = run->steps < SMALL_BYTES / run->plane_bytes
                             ? max_index(run->steps, 1)
                             : (ptrdiff_t)ceil(sqrt((double)run->steps + 1));
    run->segments = divide_up(run->steps, run->segment_steps);
    const ptrdiff_t planes = OUTPUTS + run->segment_steps + max_index(run->segments, 1);
    const ptrdiff_t numbers = k * k * run->kernels->lanes,
                    sums_bytes = round_up(
                        run->rows.to * numbers * (ptrdiff_t)cell_bytes(grid->type), MAX_CELL_BYTES);
    if (planes > PTRDIFF_MAX / 2 / run->plane_bytes)
        return false;
    run->memory =
        aligned_alloc(MAX_CELL_BYTES, (size_t)(planes * run->plane_bytes + 2 * sums_bytes));
    if (!run->memory)
        return false;
    run->step_sums = run->tap_sums =
        (cenn_plane){run->memory + planes * run->plane_bytes, grid->type, (size_t)run->rows.to,
                     (size_t)numbers, numbers};
    run->step_sums.data = (char *)run->tap_sums.data + sums_bytes;
    memset(run->tap_sums.data, 0, (size_t)sums_bytes);
    memset(run->memory, 0, (size_t)(OUTPUTS * run->plane_bytes));
    cenn_ghosts_fill(&run->ghosts, plane(run, INPUT));
    for (ptrdiff_t n = 0; n <= run->segment_steps; n++)
        copy_margins(run, OUTPUTS + n, INPUT);
    return true;
}

static void load(Run *run, const cenn_plane *grad, const cenn_plane *u)
{
    const cenn_simulation *s = &run->settings.simulation;
    const cenn_plane drive = numbers_of(run, DRIVE);
    cenn_strips_pack(&run->strips, run->rows, u, plane(run, INPUT));
    cenn_strips_pack(&run->strips, run->rows, &run->settings.state, plane(run, STATE));
    cenn_strips_pack(&run->strips, run->rows, grad, plane(run, GRAD));
    if (s->bias_map.data)
        cenn_strips_pack(&run->strips, run->rows, &s->bias_map, drive.data);
    run->kernels->rescale(1, s->bias, &drive, &drive);
    copy_ghosts(run, &run->ghosts, plane(run, INPUT));
    const PackedLayer control = {run->strips.shape, (ptrdiff_t)s->b.rows, .b = s->b.data,
                                 .u = plane(run, INPUT), .result = LAYER_ADD};
    run->kernels->packed_layer(&control, drive.data);
}

/* Row by row of the grid; where strips overlap, a row counts once. */
static void store_taps(const Run *run, const cenn_plane *out)
{
    const size_t lanes = (size_t)run->kernels->lanes;
    for (size_t tap = 0; out->data && tap < out->rows * out->cols; tap++) {
        double sum = 0;
        for (ptrdiff_t lane = 0, row = 0; lane < run->kernels->lanes; lane++)
            for (const Range own = strip_range(&run->strips.down, lane); row < own.to; row++)
                sum +=
                    value_at(&run->tap_sums, (size_t)(row - own.from), tap * lanes + (size_t)lane);
        set_value(out, tap / out->cols, tap % out->cols, sum);
    }
}

static void store_grid(const Run *run, Role role, const cenn_plane *out)
{
    if (out->data)
        cenn_strips_unpack(&run->strips, run->rows, plane(run, role), out);
}

/* Returns the bias's gradient. */
static double store(const Run *run, const cenn_run_gradients *out)
{
    store_taps(run, &out->a);
    store_grid(run, GRAD, &out->state);
    store_grid(run, GRAD_DRIVE, &out->bias_map);
    memset(run->tap_sums.data, 0,
           (size_t)area_of(box_of(&run->tap_sums)) * cell_bytes(run->tap_sums.type));
    undo_term(run, &run->settings.simulation.b, plane(run, INPUT), plane(run, GRAD_DRIVE), 1);
    store_taps(run, &out->b);
    store_grid(run, SUMS, &out->u);
    cenn_plane spare = run->settings.state;
    spare.data = run->memory; /* the input's plane */
    spare.stride = (ptrdiff_t)spare.cols;
    store_grid(run, GRAD_DRIVE, &spare);
    return run->kernels->mean(&spare) * (double)area_of(box_of(&spare));
}

static bool is_plain_euler(const cenn_simulation *s)
{
    return s->method == CENN_METHOD_EULER && is_positive(s->step) &&
           is_within(s->time / s->step, 0, MAX_STEPS) && !s->frozen.data && !s->term_count &&
           !s->layers && s->layer_count <= 1 && !s->output;
}

static cenn_status check(const cenn_simulation *s, const cenn_plane *grad, const cenn_plane *u,
                         const cenn_plane *state, const cenn_run_gradients *out)
{
    Checks checks = {0};
    start_checks(&checks, state, false);
    expect(&checks, is_plain_euler(s) && (s->a.data || !out->a.data), CENN_ERROR_ARGUMENT);
    check_term_gradients(&checks, &s->b, &out->u, &out->b);
    if (out->state.data)
        check_output(&checks, &out->state);
    if (out->bias_map.data)
        check_output(&checks, &out->bias_map);
    if (out->a.data)
        check_square(&checks, &out->a, s->a.rows);
    const cenn_boundary sides = s->sides ? *s->sides : s->boundary;
    check_boundary(&checks, s->boundary);
    check_boundary(&checks, sides);
    expect(&checks, isfinite(s->bias + fixed_magnitude(s->boundary) + fixed_magnitude(sides)),
           CENN_ERROR_NOT_FINITE);
    const cenn_plane *inputs[] = {&s->a, &s->b, &s->bias_map, u, grad, state};
    const bool present[] = {s->a.data, s->b.data, s->bias_map.data, s->b.data, true, true};
    for (size_t n = 0; n < sizeof present && !checks.status; n++) {
        if (!present[n])
            continue;
        n < 2 ? check_square(&checks, inputs[n], inputs[n]->rows) : check_input(&checks, inputs[n]);
        expect(&checks, checks.status || is_finite_plane(inputs[n]), CENN_ERROR_NOT_FINITE);
    }
    return checks.status;
}

cenn_status cenn_simulate_backward(const cenn_simulation *simulation, const cenn_plane *grad,
                                   const cenn_plane *u, const cenn_plane *state,
                                   cenn_run_gradients *gradients)
{
    static const Number zero;
    Run run = {.settings.simulation = CENN_SIMULATION_INIT};
    cenn_simulation *s = &run.settings.simulation;
    cenn_run_gradients out = CENN_RUN_GRADIENTS_INIT;
    if (!adopt_options(s, simulation) || !adopt_options(&out, gradients))
        return CENN_ERROR_ARGUMENT;
    const cenn_status status = check(s, grad, u, state, &out);
    if (status)
        return status;
    s->a = s->a.data ? s->a : (cenn_plane){(void *)&zero, state->type, 1, 1, 1};
    s->b = s->b.data ? s->b : (cenn_plane){(void *)&zero, state->type, 1, 1, 1};
    run.settings.state = *state;
    run.settings.boundaries = (Boundaries){s->boundary, s->sides ? *s->sides : s->boundary};
    run.schedule = cenn_plan_steps(s, s->time);
    run.kernels = cenn_kernels(state->type);
    if (!prepare(&run))
        return CENN_ERROR_MEMORY;
    progress_start(&run.progress, s->progress, s->user, 4 * (double)run.segments - 1);
    const FpMode mode = cenn_fpmode_enter();
    load(&run, grad, s->b.data == &zero ? state : u);
    run_segments(&run);
    if (!run.progress.status)
        gradients->bias = store(&run, &out);
    cenn_fpmode_restore(mode);
    free(run.memory);
    return run.progress.status;
}
