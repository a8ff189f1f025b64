/*
 *     uncoupled      all steps but the last | the last | outputs, if they are kept
 *     clamping       STATE → SECOND | SECOND → STATE | ...
 *     with outputs   step | outputs | step | outputs | ...      a stage of RK4 counts as a step
 */
#include "solvers/dynamics/passes.h"

static bool alternates(const Region *region)
{
    return !region->keeps_outputs && !is_uncoupled(&region->settings->simulation);
}

int cenn_count_passes(const Region *region, Round round)
{
    const cenn_simulation *s = &region->settings->simulation;
    if (is_uncoupled(s))
        return 2 + region->keeps_outputs;
    return round.steps * (s->method == CENN_METHOD_RK4 ? RK4_STAGES : 1) << region->keeps_outputs;
}

void *cenn_plane_passed(const Region *region, int pass)
{
    if (alternates(region))
        return region->planes[pass % 2 ? STATE : SECOND];
    return region->keeps_outputs && pass % 2 ? region->planes[SECOND] : NULL;
}

static void set_outputs(const Region *region, PlaneRole from, Range rows)
{
    const cenn_plane x = band_numbers(region, region_row(region, from, rows.from), length_of(rows)),
                     y = band_numbers(region, region_row(region, SECOND, rows.from),
                                      length_of(rows));
    region->strips.kernels->activate(output_of(&region->settings->simulation), &x, &y);
}

static void rk4_stage(const Region *region, double step, int stage, Range rows,
                      const Worker *worker)
{
    const Kernels *kernels = region->strips.kernels;
    Motion motion = region_motion(region, stage ? RK4_STAGE : STATE, rows);
    motion.out = worker->dxdt;
    kernels->packed_evolve(&motion, EVOLVE_DERIVATIVE);

    const ptrdiff_t count = length_of(rows);
    const cenn_plane dxdt = band_numbers(region, worker->dxdt, count),
                     x = band_numbers(region, region_row(region, STATE, rows.from), count),
                     sum = band_numbers(region, region_row(region, RK4_SUM, rows.from), count),
                     next = band_numbers(region, region_row(region, RK4_STAGE, rows.from), count);
    const bool last = stage == RK4_STAGES - 1;
    kernels->update(-rk4_weight(step, stage), &dxdt, stage ? &sum : &x, last ? &x : &sum);
    if (!last)
        kernels->update(-rk4_advance(step, stage), &dxdt, &x, &next);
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
    if (is_uncoupled(s))
        kernels->uncoupled_steps(&motion, s->method, last ? 1 : round.steps - 1);
    else if (s->method == CENN_METHOD_RK4)
        rk4_stage(region, round.step, pass / 2 % RK4_STAGES, rows, worker);
    else
        kernels->packed_evolve(&motion, is_discrete(s->method) ? EVOLVE_SUM : EVOLVE_EULER);
    if (last)
        kernels->mark_changes(motion.shape, before, motion.out, region->changed_rows + rows.from,
                              worker->changed_cols);
}

void cenn_run_pass(const Region *region, Round round, int pass, Range rows, const Worker *worker)
{
    const cenn_simulation *s = &region->settings->simulation;
    const bool within_step = s->method == CENN_METHOD_RK4 && (pass / 2 + 1) % RK4_STAGES;
    if (is_uncoupled(s) ? pass == 2 : region->keeps_outputs && pass % 2)
        set_outputs(region, within_step ? RK4_STAGE : STATE, rows);
    else
        move_state(region, round, pass, rows, worker);
    void *passed = cenn_plane_passed(region, pass);
    if (passed)
        ghosts_copy_sides(&region->ghosts, rows, passed);
}

void cenn_end_passes(Region *region, Round round)
{
    region->stepped = true;
    if (alternates(region) && round.steps % 2) {
        void *state = region->planes[SECOND];
        region->planes[SECOND] = region->planes[STATE];
        region->planes[STATE] = state;
    }
}
