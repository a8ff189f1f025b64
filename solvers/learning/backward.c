/*
 * The gradients of an Euler run, with checkpoints. The n steps are split into segments of about √n.
 * A first pass saves the state at the start of each segment. Then, from the last to the first, each
 * segment is run again to get its outputs, and the gradient is taken back through it.
 */
#include <cenn/learning.h>
#include <stdlib.h>

#include "dispatch/runtime/os.h"
#include "solvers/dynamics/settings.h"
#include "solvers/learning/transient.h"
#include "solvers/progress.h"

enum {
    SMALL_BYTES = 12 << 20 /* a run whose outputs fit in this is one segment */
};

typedef struct {
    Transient transient;
    ptrdiff_t segment_steps, segments;
    Progress progress;
} CheckpointedRun;

static Range segment_at(const CheckpointedRun *run, ptrdiff_t segment)
{
    return (Range){segment * run->segment_steps,
                   min_index((segment + 1) * run->segment_steps, run->transient.steps)};
}

static void run_segments(CheckpointedRun *run)
{
    const Transient *t = &run->transient;
    const ptrdiff_t checkpoints = OUTPUTS + run->segment_steps + 1, last = run->segments - 1;
    for (ptrdiff_t s = 0; s < last && !run->progress.status; s++) {
        memcpy(memory_for(t, checkpoints + s), memory_for(t, STATE), plane_bytes(&t->strips));
        cenn_transient_forward(t, segment_at(run, s), false);
        progress_advance(&run->progress, 1, 0);
    }
    for (ptrdiff_t s = last; s >= 0 && !run->progress.status; s--) {
        if (s < last)
            memcpy(memory_for(t, STATE), memory_for(t, checkpoints + s), plane_bytes(&t->strips));
        cenn_transient_forward(t, segment_at(run, s), true);
        const cenn_plane x = numbers_of(&t->strips, plane_for(t, STATE));
        if (s == last && !is_finite_plane(&x))
            progress_fail(&run->progress, CENN_ERROR_DIVERGED);
        cenn_transient_backward(t, segment_at(run, s));
        progress_advance(&run->progress, 3, 0);
    }
}

/* A template is not trimmed, since zero taps have gradients too. An absent one is a single 0. */
static Square square_of(const cenn_plane *weights)
{
    static const Number zero;
    return weights->data ? (Square){weights->data, (ptrdiff_t)weights->rows} : (Square){&zero, 1};
}

static bool prepare(CheckpointedRun *run, const cenn_simulation *s, const cenn_plane *grid)
{
    Transient *t = &run->transient;
    const Schedule schedule = cenn_plan_steps(s, s->time);
    t->steps = (ptrdiff_t)schedule.steps;
    t->step = s->step;
    t->last_step = schedule.last_step;
    t->full_range = s->output == CENN_OUTPUT_FULL_RANGE;
    t->templates[PIECE_A] = square_of(&s->a);
    t->templates[PIECE_B] = square_of(&s->b);

    const Kernels *kernels = cenn_kernels(grid->type);
    const ptrdiff_t r = max_index(t->templates[PIECE_A].k, t->templates[PIECE_B].k) / 2;
    const Reach fold = folded_cells(boundaries_in(s), r);
    t->strips = cenn_strips_cut(grid, kernels, box_of(grid), (Reach){r + fold.rows, r + fold.cols},
                                kernels->lanes);
    run->segment_steps = (size_t)t->steps < SMALL_BYTES / plane_bytes(&t->strips)
                             ? max_index(t->steps, 1)
                             : (ptrdiff_t)ceil(sqrt((double)t->steps + 1));
    run->segments = divide_up(t->steps, run->segment_steps);
    return cenn_transient_open(t, boundaries_in(s),
                               OUTPUTS + run->segment_steps + max_index(run->segments, 1));
}

static void load_grid(const Transient *t, Role role, const cenn_plane *grid)
{
    if (grid && grid->data)
        cenn_strips_pack(&t->strips, (Range){0, t->strips.shape.rows}, grid, plane_for(t, role));
}

static void load_drive(const Transient *t, const cenn_simulation *s, const cenn_plane *u)
{
    const cenn_plane drive = numbers_of(&t->strips, plane_for(t, DRIVE));
    const Square b = t->templates[PIECE_B];
    const PackedLayer control = {t->strips.shape,
                                 b.k,
                                 {{b.taps, plane_for(t, INPUT), 1}},
                                 .channels = 1,
                                 .result = LAYER_ADD};
    load_grid(t, INPUT, s->b.data ? u : NULL);
    /* A fixed boundary has one value for u and for y. */
    if (has_fixed_value(t->ghosts.boundaries.ends) || has_fixed_value(t->ghosts.boundaries.sides)) {
        cenn_ghosts_fill(&t->ghosts, plane_for(t, RING));
        cenn_ghosts_take_all(&t->strips, plane_for(t, RING), plane_for(t, INPUT));
    }
    ghosts_refresh(&t->ghosts, plane_for(t, INPUT));
    load_grid(t, DRIVE, &s->bias_map);
    t->strips.kernels->rescale(1, s->bias, &drive, &drive);
    t->strips.kernels->packed_layer(&control, drive.data);
}

/*
 * Adds up the sums of A, B or the bias over the grid's rows, including the folded ones. A row that
 * two strips share counts once.
 */
static void store_piece(const Transient *t, int piece, const cenn_plane *out)
{
    if (!out->data)
        return;
    const cenn_plane sums = sums_of_piece(t, piece);
    const size_t lanes = (size_t)t->strips.lanes, taps = out->rows * out->cols;
    double totals[CENN_MAX_K * CENN_MAX_K];
    memset(totals, 0, taps * sizeof *totals);
    ptrdiff_t row = 0; /* counted from the first folded row */
    for (size_t lane = 0; lane < lanes; lane++) {
        const Range own = strip_range(&t->strips.down, (ptrdiff_t)lane);
        for (const ptrdiff_t end = own.to + (lane + 1 == lanes ? 2 : 1) * t->fold.rows; row < end;
             row++)
            for (size_t tap = 0; tap < taps; tap++)
                totals[tap] += value_at(&sums, (size_t)(row - own.from), tap * lanes + lane);
    }
    for (size_t tap = 0; tap < taps; tap++)
        set_value(out, tap / out->cols, tap % out->cols, totals[tap]);
}

static void store_grid(const Transient *t, Role role, const cenn_plane *out)
{
    if (out->data)
        cenn_strips_unpack(&t->strips, (Range){0, t->strips.shape.rows}, plane_for(t, role), out);
}

/* Returns the bias's gradient. */
static double store(const Transient *t, const cenn_run_gradients *out)
{
    double bias = 0;
    cenn_transient_finish(t);
    store_piece(t, PIECE_A, &out->a);
    store_piece(t, PIECE_B, &out->b);
    store_piece(t, PIECE_BIAS, &(cenn_plane){&bias, CENN_F64, 1, 1, 1});
    store_grid(t, grad_at(t, 0), &out->state);
    store_grid(t, GRAD_DRIVE, &out->bias_map);
    if (out->u.data) { /* the state is no longer needed */
        cenn_transient_input_gradient(t, plane_for(t, STATE));
        store_grid(t, STATE, &out->u);
    }
    return bias;
}

static bool is_plain_euler(const cenn_simulation *s)
{
    const bool clamps = s->output == CENN_OUTPUT_CLAMP || s->output == CENN_OUTPUT_FULL_RANGE;
    return s->method == CENN_METHOD_EULER && is_positive(s->step) &&
           is_within(s->time / s->step, 0, MAX_STEPS) && !s->frozen.data && !s->term_count &&
           !s->layers && s->layer_count <= 1 && clamps && !s->products && !s->tau_map.data;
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
    const cenn_boundary sides = boundaries_in(s).sides;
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
        check_finite(&checks, inputs[n]);
    }
    return checks.status;
}

cenn_status cenn_simulate_backward(const cenn_simulation *simulation, const cenn_plane *grad,
                                   const cenn_plane *u, const cenn_plane *state,
                                   cenn_run_gradients *gradients)
{
    cenn_simulation s = CENN_SIMULATION_INIT;
    cenn_run_gradients out = CENN_RUN_GRADIENTS_INIT;
    if (!adopt_options(&s, simulation) || !adopt_options(&out, gradients))
        return CENN_ERROR_ARGUMENT;
    const cenn_status status = check(&s, grad, u, state, &out);
    if (status)
        return status;
    CheckpointedRun run = {0};
    const Transient *t = &run.transient;
    if (!prepare(&run, &s, state))
        return CENN_ERROR_MEMORY;
    progress_start(&run.progress, s.progress, s.user, 4 * (double)run.segments - 1);
    load_grid(t, STATE, state);
    load_grid(t, GRAD, grad);
    load_drive(t, &s, u);
    run_segments(&run);
    if (!run.progress.status)
        gradients->bias = store(t, &out);
    cenn_os_aligned_free(t->memory);
    return progress_finish(&run.progress);
}
