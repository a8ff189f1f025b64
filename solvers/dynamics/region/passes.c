/*
 *     uncoupled      all steps but the last | the last | outputs, if they are kept
 *     clamping       STATE → SECOND | SECOND → STATE | ...
 *     with outputs   step | outputs | step | outputs | ...      a stage of RK4 counts as a step
 *     a system       step | step | ...      each of all layers and their outputs
 *     that repeats   all steps but the last | the last
 */
#include "solvers/dynamics/region/passes.h"

#include "solvers/dynamics/region/layers.h"

static bool alternates(const Region *region)
{
    return region->settings->linear && !region->keeps_outputs && !is_uncoupled(region->settings);
}

/* Whether a system's cells need only their own last state, so that the kernel can repeat a step. */
static bool repeats(const Region *region)
{
    const Settings *settings = region->settings;
    const System *system = &settings->system;
    return !settings->linear && system->layer_count == 1 && !system->reach.rows &&
           !system->reach.cols && !system->longest_delay && !region->keeps_outputs &&
           settings->simulation.method != CENN_METHOD_RK4;
}

int cenn_count_passes(const Region *region, Round round)
{
    const Settings *settings = region->settings;
    if (is_uncoupled(settings))
        return 2 + region->keeps_outputs;
    if (repeats(region))
        return (int)min_index(round.steps, 2);
    return round.steps * stages_of(&settings->simulation)
           << (settings->linear && region->keeps_outputs);
}

/* The plane whose ghost cells a linear layer's pass puts out of date, or NULL. */
static void *plane_passed(const Region *region, int pass)
{
    if (alternates(region))
        return region->planes[pass % 2 ? STATE : SECOND];
    return region->keeps_outputs && pass % 2 ? region->planes[SECOND] : NULL;
}

static void activate(const Region *region, cenn_activation activation, void *x, void *y, Range rows)
{
    const cenn_plane from = band_numbers(region, x, length_of(rows)),
                     to = band_numbers(region, y, length_of(rows));
    region->strips.kernels->activate(activation, &from, &to);
}

/* Where a stage of RK4 works. `next` gets the next stage's state, or after the last the step's. */
typedef struct {
    void *dxdt, *x, *sum, *next;
} Stage;

static void add_stage(const Region *region, double step, int stage, Stage at, ptrdiff_t rows)
{
    const cenn_plane dxdt = band_numbers(region, at.dxdt, rows),
                     x = band_numbers(region, at.x, rows), sum = band_numbers(region, at.sum, rows),
                     next = band_numbers(region, at.next, rows);
    const bool last = stage == RK4_STAGES - 1;
    const Kernels *kernels = region->strips.kernels;
    kernels->update(-rk4_weight(step, stage), &dxdt, stage ? &sum : &x, last ? &next : &sum);
    if (!last)
        kernels->update(-rk4_advance(step, stage), &dxdt, &x, &next);
}

static void rk4_stage(const Region *region, double step, int stage, Range rows,
                      const Worker *worker)
{
    Motion motion = region_motion(region, stage ? RK4_STAGE : STATE, rows);
    motion.out = worker->dxdt;
    region->strips.kernels->packed_evolve(&motion, EVOLVE_DERIVATIVE);
    const Stage at = {worker->dxdt, region_row(region, STATE, rows.from),
                      region_row(region, RK4_SUM, rows.from),
                      region_row(region, stage < RK4_STAGES - 1 ? RK4_STAGE : STATE, rows.from)};
    add_stage(region, step, stage, at, length_of(rows));
}

static void move_state(const Region *region, Round round, int pass, Range rows,
                       const Worker *worker)
{
    const cenn_simulation *s = &region->settings->simulation;
    const Kernels *kernels = region->strips.kernels;
    const bool swapped = alternates(region) && pass % 2;
    Motion motion = region_motion(region, swapped ? SECOND : STATE, rows);
    motion.step = round.step;
    motion.out = region_row(region, alternates(region) && !swapped ? SECOND : STATE, rows.from);

    const bool last = pass == cenn_count_passes(region, round) - 1 - region->keeps_outputs;
    const void *before = motion.x;
    if (last && motion.out == motion.x) {
        const ptrdiff_t cells = (motion.shape.rows - 1) * motion.shape.stride + motion.shape.cols;
        before =
            memcpy(worker->before, motion.x, (size_t)(cells * packed_cell_bytes(&region->strips)));
    }
    if (is_uncoupled(region->settings))
        kernels->uncoupled_steps(&motion, s->method, last ? 1 : round.steps - 1);
    else if (s->method == CENN_METHOD_RK4)
        rk4_stage(region, round.step, pass / 2 % RK4_STAGES, rows, worker);
    else
        kernels->packed_evolve(&motion, is_discrete(s->method) ? EVOLVE_SUM : EVOLVE_EULER);
    if (last)
        kernels->mark_changes(motion.shape, before, motion.out, region->changed_rows + rows.from,
                              worker->changed_cols);
}

static ptrdiff_t slot_passed(const Region *region, size_t layer, int pass)
{
    const int stages = stages_of(&region->settings->simulation);
    return slot_of_stage(region, layer, region->clock + pass / stages, pass % stages + 1);
}

static void move_layer(const Region *region, Round round, int pass, size_t layer, Range rows,
                       const Worker *worker)
{
    const cenn_simulation *s = &region->settings->simulation;
    const bool full_range = s->output == CENN_OUTPUT_FULL_RANGE;
    const ptrdiff_t clock = region->clock + pass / stages_of(s),
                    slot = slot_passed(region, layer, pass);
    void *x = region_plane(region, STATE, slot_after(region, layer, clock), rows.from),
         *next = region_plane(region, STATE, slot, rows.from);
    if (s->method == CENN_METHOD_RK4) {
        const int stage = pass % RK4_STAGES;
        const Evaluation slope = {layer, clock, stage, round.step, EVOLVE_DERIVATIVE, false, 0};
        cenn_evaluate_layer(region, slope, rows, worker->dxdt);
        void *sum = region_plane(region, RK4_SUM, (ptrdiff_t)layer, rows.from);
        add_stage(region, round.step, stage, (Stage){worker->dxdt, x, sum, next}, length_of(rows));
        if (full_range && stage == RK4_STAGES - 1)
            activate(region, (cenn_activation){CENN_ACTIVATION_PWL, 0}, next, next, rows);
    } else {
        const EvolveResult result = is_discrete(s->method) ? EVOLVE_SUM : EVOLVE_EULER;
        const int more = pass ? 0 : round.steps - cenn_count_passes(region, round);
        cenn_evaluate_layer(region,
                            (Evaluation){layer, clock, 0, round.step, result, full_range, more},
                            rows, next);
    }
    if (region->keeps_outputs)
        activate(region, output_of(s), next, region_plane(region, SECOND, slot, rows.from), rows);
    if (pass == cenn_count_passes(region, round) - 1)
        region->strips.kernels->mark_changes(shape_of_rows(&region->strips, rows), x, next,
                                             region->changed_rows + rows.from,
                                             worker->changed_cols);
}

/* Those whose ghost cells the pass puts out of date. Returns how many. */
static size_t list_passed(const Region *region, int pass, void *planes[2 * CENN_MAX_SYSTEM_LAYERS])
{
    if (region->settings->linear)
        return (planes[0] = plane_passed(region, pass)) != NULL;
    size_t count = 0;
    for (size_t m = 0; m < region->settings->system.layer_count; m++)
        for (PlaneRole role = STATE; role <= SECOND && region->planes[role]; role++)
            planes[count++] = region_plane(region, role, slot_passed(region, m, pass), 0);
    return count;
}

void cenn_run_pass(const Region *region, Round round, int pass, Range rows, const Worker *worker)
{
    const Settings *settings = region->settings;
    const cenn_simulation *s = &settings->simulation;
    const bool within_step = s->method == CENN_METHOD_RK4 && (pass / 2 + 1) % RK4_STAGES;
    if (!settings->linear)
        for (size_t m = 0; m < settings->system.layer_count; m++)
            move_layer(region, round, pass, m, rows, worker);
    else if (is_uncoupled(settings) ? pass == 2 : region->keeps_outputs && pass % 2)
        activate(region, output_of(s),
                 region_row(region, within_step ? RK4_STAGE : STATE, rows.from),
                 region_row(region, SECOND, rows.from), rows);
    else
        move_state(region, round, pass, rows, worker);
    void *passed[2 * CENN_MAX_SYSTEM_LAYERS];
    for (size_t p = list_passed(region, pass, passed); p-- > 0;)
        ghosts_copy_sides(&region->ghosts, rows, passed[p]);
}

void cenn_finish_pass(const Region *region, int pass)
{
    void *passed[2 * CENN_MAX_SYSTEM_LAYERS];
    for (size_t p = list_passed(region, pass, passed); p-- > 0;)
        ghosts_copy_ends(&region->ghosts, passed[p]);
}

void cenn_end_passes(Region *region, Round round)
{
    region->stepped = true;
    region->clock += region->settings->linear ? 0
                                              : cenn_count_passes(region, round) /
                                                    stages_of(&region->settings->simulation);
    if (alternates(region) && round.steps % 2) {
        void *state = region->planes[SECOND];
        region->planes[SECOND] = region->planes[STATE];
        region->planes[STATE] = state;
    }
}
