/*
 * Decides whether a run has come to rest. A low speed alone does not show that, since a slow
 * diffusion can creep on for a long way. If the speed decays at the rate r, the cells have speed /
 * r left to go, and that must be small too.
 */
#include "solvers/dynamics/region/load.h"
#include "solvers/dynamics/region/passes.h"
#include "solvers/dynamics/run.h"

enum {
    /* The distance that may be left, in tolerances. By default that is one 8-bit grey level. */
    NEAR = 78,
    /* A chaotic run can look periodic and still settle, so it may run this many times longer. */
    PATIENCE = 9
};

/* With steps of up to 1, a linear layer can only diverge by overflowing. */
static bool may_diverge(const Settings *settings)
{
    const double largest = settings->state.type == CENN_F32 ? FLT_MAX : DBL_MAX;
    return settings->simulation.step > 1 || settings->speed_limit >= largest;
}

/* Returns the top speed after a trial round, which is then discarded. It may have no steps. */
static double top_speed_after(SimulationRun *run, Round trial, double enough)
{
    double speed = 0;
    for (size_t b = 0; b < run->at.activity.count && speed < enough; b++) {
        cenn_region_load(run->region, run->at.activity.boxes[b]);
        if (trial.steps) {
            cenn_region_store(run->region);
            cenn_run_round(run->region, trial);
        }
        speed = fmax(speed, cenn_region_speed(run->region, enough));
        if (trial.steps)
            region_discard(run->region);
    }
    return speed;
}

/*
 * Estimates the distance left, if the speed fell from `earlier` to `later` in `time`. It errs high.
 */
static double distance_left(double speed, double earlier, double later, double time)
{
    const double rate = 2 * (earlier - later) / (earlier + later) / time;
    return rate > 0 ? speed / rate : INFINITY;
}

/*
 * Estimates the distance left when there is no earlier speed, from a trial of about one unit of
 * time. With a delay there is no trial, as it could not be undone.
 */
static double distance_ahead(SimulationRun *run, double speed)
{
    const Settings *settings = run->settings;
    if (settings->system.longest_delay > 0)
        return 0;
    const double step = run->at.next_step;
    const bool fixed = settings->simulation.method != CENN_METHOD_RK45;
    const Round trial = {fixed ? (int)fmin(ceil(1 / step), CENN_SETTLE_STEPS) : 1, step, false};
    run->at.activity = activity_everywhere(&settings->state);
    return distance_left(speed, speed, top_speed_after(run, trial, speed), trial.steps * step);
}

static bool is_near_rest(SimulationRun *run, double speed)
{
    const cenn_simulation *s = &run->settings->simulation;
    Settling *last = &run->settling;
    const double time = run->at.outcome.time, near = NEAR * s->tolerance;
    const double rounding = 2 * epsilon_of(run->settings->state.type) / run->at.next_step;
    const bool creeps = last->distance > near;
    if (speed == 0 || (speed < rounding && !creeps)) {
        /* Rounding can halt a slow creep that still had far to go. */
        last->given_up = creeps && last->speed < 4 * rounding;
        return !last->given_up;
    }
    /* A slow decay only stands out from the rounding errors over a long time. */
    if (creeps && time < last->time * 9 / 8)
        return false;
    last->distance = last->speed > 0 && time > last->time
                         ? distance_left(speed, last->speed, speed, time - last->time)
                         : distance_ahead(run, speed);
    last->time = time;
    last->speed = speed;
    last->given_up = speed < rounding && isinf(last->distance);
    return last->distance <= near;
}

cenn_status cenn_judge(SimulationRun *run, bool settling)
{
    const Settings *settings = run->settings;
    const cenn_simulation *s = &settings->simulation;
    const double time = run->at.outcome.time, delay = settings->system.longest_delay;
    /* If nothing can diverge, the scan may stop at the first cell that is clearly moving. */
    const double moving = 2 * s->tolerance;
    const double speed =
        top_speed_after(run, (Round){0}, may_diverge(settings) ? INFINITY : moving);
    Settling *last = &run->settling;
    if (speed >= s->tolerance) {
        last->time = time;
        last->speed = settling ? fmin(speed, moving) : 0;
        last->distance = 0;
        last->calm_from = delay > 0 ? time + CENN_SETTLE_STEPS * s->step + delay : 0;
    }
    run->at.outcome.settled =
        settling && speed < s->tolerance && time >= last->calm_from && is_near_rest(run, speed);
    return speed <= settings->speed_limit ? CENN_OK : CENN_ERROR_DIVERGED;
}

void cenn_watch_for_period(SimulationRun *run)
{
    const cenn_simulation *s = &run->settings->simulation;
    const double time = run->at.outcome.time;
    if (!cenn_looks_periodic(&run->settling.watch, run->region, &run->at.activity, time))
        return;
    if (!*s->periodic)
        run->settling.periodic_since = time;
    *s->periodic = 1;
    run->settling.given_up |=
        s->max_time == 0 && time >= (1 + PATIENCE) * run->settling.periodic_since;
}
