/*
 * A pass takes one stage of one step in every layer, and updates the outputs if they are kept. Two
 * settings change that:
 *
 *     in_place    Neighbours still need the old outputs, so the new ones get a pass of their own.
 *     repeats     The first pass takes all steps but the last, which may have to mark its changes.
 */
#include "solvers/dynamics/region/passes.h"

#include "solvers/dynamics/region/layers.h"
#include "solvers/dynamics/runge_kutta.h"

typedef struct {
    ptrdiff_t clock;
    int stage;
    bool moves, activates; /* whether it writes the next stage's states, and their outputs */
    bool judges;           /* it only estimates the error of an RK45 step */
} RegionPass;

static bool outputs_go_apart(const Settings *settings)
{
    return settings->in_place && settings->keeps_outputs;
}

/* The steps by which a round advances the region's clock. Repeats within a kernel do not count. */
static int count_steps(const Settings *settings, Round round)
{
    return settings->repeats ? (int)min_index(round.steps, 1 + round.marks) : round.steps;
}

int cenn_count_passes(const Region *region, Round round)
{
    const Settings *settings = region->settings;
    return count_steps(settings, round) * settings->stages << outputs_go_apart(settings);
}

static RegionPass pass_at(const Region *region, int index)
{
    const Settings *settings = region->settings;
    const bool apart = outputs_go_apart(settings), second = apart && index % 2;
    const int stages = settings->stages, done = index >> apart;
    const int steps = stages > 1 ? done / stages : done, stage = done - steps * stages;
    const bool judges = settings->simulation.method == CENN_METHOD_RK45 && stage == stages - 1;
    return (RegionPass){region->clock + steps, stage, !second && !judges,
                        settings->keeps_outputs && second == apart && !judges, judges};
}

/* Adds a stage's dx/dt, which is in the worker's band, to every blend that has a weight for it. */
static void add_stage(const Region *region, const Evaluation *e, Range rows, const void *x,
                      void *next, const Worker *worker)
{
    const Tableau *tableau = tableau_of(region->settings->simulation.method);
    const ptrdiff_t count = length_of(rows);
    const cenn_plane dxdt = band_numbers(region, worker->dxdt, count);
    for (int b = tableau->stages - 1; b >= e->stage; b--) {
        const Blend *blend = &tableau->blends[b];
        if (blend->weights[e->stage] == 0)
            continue;
        const int back = tableau->stages - 1 - b;
        const void *sum = back < tableau->sums
                              ? region_plane(region, BLENDS,
                                             (ptrdiff_t)e->layer * tableau->sums + back, rows.from)
                              : x;
        const cenn_plane from = band_numbers(region, e->stage ? sum : x, count),
                         to = band_numbers(region, b == e->stage ? next : sum, count);
        region->strips.kernels->update(-e->step * blend->weights[e->stage] / blend->divisor, &dxdt,
                                       &from, &to);
    }
}

static void take_stage(const Region *region, const Evaluation *e, Range rows, const void *x,
                       void *next, const Worker *worker)
{
    const Settings *settings = region->settings;
    const cenn_simulation *s = &settings->simulation;
    const Kernels *kernels = region->strips.kernels;
    const Shape shape = shape_of_rows(&region->strips, rows);
    const bool last = e->stage == settings->stages - 1;
    const bool judges = last && s->method == CENN_METHOD_RK45,
               clamps = last && s->output == CENN_OUTPUT_FULL_RANGE;
    cenn_evaluate_layer(region, e, rows, worker->dxdt);
    add_stage(region, e, rows, x, judges || clamps ? worker->before : next, worker);
    if (judges) {
        /* Rounding alone makes the two results differ by a few units in the last place. */
        const double rtol = fmax(s->rtol, 32 * epsilon_of(settings->state.type));
        const double error =
            kernels->top_error(shape, rtol, fmax(s->atol, FLT_MIN), next, worker->before);
        *worker->error = fmax(*worker->error, error);
    } else if (clamps) { /* a sum of no terms clamps, and leaves the frozen cells alone */
        const Motion motion = {shape, .x = x, .drive = worker->before,
                               .frozen = region_row(region, FROZEN, rows.from), .out = next};
        kernels->packed_terms(&motion, &(TermSum){&(PackedTerm){0}, .full_range = true},
                              MOTION_SUM);
    }
}

static void move_layer(const Region *region, Round round, RegionPass pass, size_t layer, Range rows,
                       void *next, const Worker *worker)
{
    const Settings *settings = region->settings;
    const cenn_simulation *s = &settings->simulation;
    const Shape shape = shape_of_rows(&region->strips, rows);
    const int steps = count_steps(settings, round);
    const bool marks = round.marks && pass.clock == region->clock + steps - 1 &&
                       pass.stage == settings->stages - 1;
    const void *x = region_plane(region, STATE, slot_after(region, layer, pass.clock), rows.from),
               *before = x;
    if (marks && next == x) {
        const ptrdiff_t vectors = (shape.rows - 1) * shape.stride + shape.cols;
        before =
            memcpy(worker->before, x, (size_t)(vectors * packed_vector_bytes(&region->strips)));
    }
    Evaluation e = {layer, pass.clock, pass.stage, round.step, MOTION_DERIVATIVE, false, 0};
    if (settings->stages > 1) {
        take_stage(region, &e, rows, x, next, worker);
    } else {
        e.result = is_discrete(s->method) ? MOTION_SUM : MOTION_EULER;
        e.full_range = s->output == CENN_OUTPUT_FULL_RANGE;
        e.repeats = pass.clock == region->clock ? round.steps - steps : 0;
        cenn_evaluate_layer(region, &e, rows, next);
    }
    if (marks)
        region->strips.kernels->mark_changes(shape, before, next, region->changed_rows + rows.from,
                                             worker->changed_cols);
}

void cenn_run_pass(const Region *region, Round round, int index, Range rows, const Worker *worker)
{
    const Settings *settings = region->settings;
    const RegionPass pass = pass_at(region, index);
    for (size_t m = 0; m < settings->system.layer_count; m++) {
        const ptrdiff_t slot = slot_of_stage(region, m, pass.clock, pass.stage + 1);
        void *next = region_plane(region, STATE, slot, rows.from);
        if (pass.moves || pass.judges)
            move_layer(region, round, pass, m, rows, next, worker);
        if (pass.moves && !settings->in_place)
            ghosts_copy_sides(&region->ghosts, rows, region_plane(region, STATE, slot, 0));
        if (pass.activates) {
            const cenn_plane x = band_numbers(region, next, length_of(rows)),
                             y = band_numbers(region, region_output(region, slot, rows.from),
                                              length_of(rows));
            region->strips.kernels->activate(output_of(&settings->simulation), &x, &y);
            ghosts_copy_sides(&region->ghosts, rows, region_output(region, slot, 0));
        }
    }
}

void cenn_finish_pass(const Region *region, int index)
{
    const RegionPass pass = pass_at(region, index);
    for (size_t m = 0; m < region->settings->system.layer_count; m++) {
        const ptrdiff_t slot = slot_of_stage(region, m, pass.clock, pass.stage + 1);
        if (pass.moves && !region->settings->in_place)
            ghosts_copy_ends(&region->ghosts, region_plane(region, STATE, slot, 0));
        if (pass.activates)
            ghosts_copy_ends(&region->ghosts, region_output(region, slot, 0));
    }
}

void cenn_end_passes(Region *region, Round round)
{
    region->stepped = true;
    region->clock += count_steps(region->settings, round);
}
