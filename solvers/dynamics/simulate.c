/* The run as a whole: rounds of steps on the parts that can change, and the checks between them. */
#include "solvers/dynamics/simulate.h"

#include <float.h>

#include "solvers/dynamics/periodic.h"
#include "solvers/dynamics/region/load.h"
#include "solvers/dynamics/region/wavefront.h"

enum {
    /* Most of a usual L2. Asking hwloc for the true size takes longer than many a run. */
    CACHE_BYTES = 768 << 10,
    /* A chaotic run can look periodic and still settle, so it gets so many times as long again. */
    PATIENCE = 9
};

typedef struct {
    Settings settings;
    Region *region;
    Activity activity;
    Watch watch;
    cenn_simulation_outcome outcome;
    double calm_from; /* when the delays will bring back no more of what has moved */
    double periodic_since;
    bool given_up;
} Run;

static uint64_t steps_to_multiple(uint64_t step, uint64_t unit)
{
    return unit - step % unit;
}

/* Without passing a check, a frame or a shortened last step. */
static uint64_t round_length(const Run *run)
{
    const Settings *settings = &run->settings;
    const cenn_simulation *s = &settings->simulation;
    const uint64_t done = run->outcome.steps, left = settings->steps - done;
    const bool resting = run->activity.count == 0 && !settings->until_settled;
    const uint64_t limits[] = {
        resting ? left : steps_to_multiple(done, settings->round_steps),
        s->frame ? steps_to_multiple(done, s->frame_steps) : left,
        left > 1 && settings->last_step != s->step ? left - 1 : left,
    };
    uint64_t steps = left;
    for (size_t l = 0; l < sizeof limits / sizeof *limits; l++)
        steps = limits[l] < steps ? limits[l] : steps;
    return steps;
}

static void advance(Run *run)
{
    const Settings *settings = &run->settings;
    const cenn_simulation *s = &settings->simulation;
    cenn_simulation_outcome *outcome = &run->outcome;
    const uint64_t steps = round_length(run);
    const bool last = outcome->steps + steps == settings->steps;
    const double step = last ? settings->last_step : s->step;
    /* What one length of step leaves alone, another may not. */
    const Activity all = activity_everywhere(&settings->state);
    const Activity now = step == s->step ? run->activity : all;
    Activity next = {0};
    for (size_t b = 0; b < now.count; b++) {
        cenn_region_load(run->region, now.boxes[b]);
        cenn_run_round(run->region, (Round){(int)steps, step});
        cenn_activity_add(&next, run->region);
        outcome->updates += (uint64_t)area_of(now.boxes[b]) * steps;
    }
    cenn_activity_finish(&next, run->region);
    /* A delay can wake a cell that rests, and its history lives in the region. */
    run->activity = step == s->step && settings->system.longest_delay == 0 ? next : all;
    outcome->steps += steps;
    outcome->time = last ? settings->end_time : (double)outcome->steps * s->step;
}

/* A linear layer cannot blow up under steps of up to 1, short of overflow. */
static bool may_diverge(const Settings *settings)
{
    const double largest = settings->state.type == CENN_F32 ? FLT_MAX : DBL_MAX;
    return settings->simulation.step > 1 || settings->speed_limit >= largest;
}

/* Where nothing can diverge, the first cell that moves is answer enough. */
static cenn_status judge(Run *run)
{
    const Settings *settings = &run->settings;
    const double tolerance = settings->simulation.tolerance;
    const double enough = may_diverge(settings) ? INFINITY : tolerance;
    double speed = 0;
    for (size_t b = 0; b < run->activity.count && speed < enough; b++) {
        cenn_region_load(run->region, run->activity.boxes[b]);
        speed = fmax(speed, cenn_region_speed(run->region, enough));
    }
    const double delay = settings->system.longest_delay;
    if (speed >= tolerance && delay > 0)
        run->calm_from = run->outcome.time + CENN_SETTLE_STEPS * settings->simulation.step + delay;
    run->outcome.settled = speed < tolerance && run->outcome.time >= run->calm_from;
    return speed <= settings->speed_limit ? CENN_OK : CENN_ERROR_DIVERGED;
}

static void watch_for_period(Run *run)
{
    const cenn_simulation *s = &run->settings.simulation;
    const double time = run->outcome.time;
    if (!cenn_looks_periodic(&run->watch, run->region, &run->activity, time))
        return;
    if (!*s->periodic)
        run->periodic_since = time;
    *s->periodic = 1;
    run->given_up = s->max_time == 0 && time >= (1 + PATIENCE) * run->periodic_since;
}

static cenn_status check(Run *run)
{
    const Settings *settings = &run->settings;
    const cenn_simulation *s = &settings->simulation;
    if (run->outcome.steps % CENN_SETTLE_STEPS ||
        !(settings->until_settled || s->step > 1 || !settings->linear))
        return CENN_OK;
    const cenn_status status = judge(run);
    run->outcome.settled &= settings->until_settled;
    if (!status && settings->until_settled && !run->outcome.settled && s->periodic)
        watch_for_period(run);
    return status;
}

static cenn_status show_frame(const Run *run)
{
    const cenn_simulation *s = &run->settings.simulation;
    if (!s->frame)
        return CENN_OK;
    cenn_region_store(run->region);
    return s->frame(s->user, &run->settings.layers, run->outcome.time) ? CENN_ERROR_CANCELLED
                                                                       : CENN_OK;
}

static cenn_status run_to_end(Run *run)
{
    const Settings *settings = &run->settings;
    const cenn_simulation *s = &settings->simulation;
    const cenn_simulation_outcome *outcome = &run->outcome;
    cenn_status status = show_frame(run);
    while (!status && !outcome->settled && !run->given_up && outcome->steps < settings->steps) {
        status = check(run);
        if (!status && !outcome->settled && !run->given_up) {
            advance(run);
            status = outcome->steps % s->frame_steps ? CENN_OK : show_frame(run);
        }
        if (!status && s->progress &&
            s->progress(s->user, (double)outcome->steps / (double)settings->steps))
            status = CENN_ERROR_CANCELLED;
    }
    if (!status && !outcome->settled)
        status = judge(run);
    return !status && outcome->steps % s->frame_steps ? show_frame(run) : status;
}

cenn_status cenn_simulate_in_cache(const cenn_simulation *simulation, const cenn_plane *u,
                                   const cenn_plane *state, cenn_simulation_outcome *outcome,
                                   size_t cache_bytes)
{
    Run run = {0};
    cenn_status status = cenn_adopt_simulation(&run.settings, simulation, u, state, state);
    if (!status && !(run.region = cenn_region_create(&run.settings, cache_bytes)))
        status = CENN_ERROR_MEMORY;
    if (!status) {
        if (run.settings.simulation.periodic)
            *run.settings.simulation.periodic = 0;
        run.activity = activity_everywhere(&run.settings.state);
        status = run_to_end(&run);
        cenn_region_store(run.region);
        cenn_region_destroy(run.region);
    }
    cenn_release_settings(&run.settings);
    if (outcome)
        *outcome = run.outcome;
    return status;
}

cenn_status cenn_simulate(const cenn_simulation *simulation, const cenn_plane *u,
                          const cenn_plane *state, cenn_simulation_outcome *outcome)
{
    return cenn_simulate_in_cache(simulation, u, state, outcome, CACHE_BYTES);
}
