#include "solvers/dynamics/run.h"

#include "solvers/dynamics/region/load.h"
#include "solvers/dynamics/region/passes.h"

/* The stretch of a run that one call asks for. */
typedef struct {
    double end;
    bool until_settled, cuts;
    Schedule schedule; /* the fixed steps, counted from t = 0 */
} Leg;

static bool is_adaptive(const SimulationRun *run)
{
    return run->settings->simulation.method == CENN_METHOD_RK45;
}

static Leg plan_leg(const SimulationRun *run, double end, bool until_settled, bool cuts)
{
    const cenn_simulation *s = &run->settings->simulation;
    Schedule schedule = cenn_plan_steps(s, fmax(end - run->at.origin, 0));
    schedule.steps += run->at.origin_steps;
    schedule.time = is_discrete(s->method) ? run->at.origin + schedule.time : end;
    if (!cuts && schedule.last_step != s->step) {
        schedule.steps--;
        schedule.time = run->at.origin + (double)(schedule.steps - run->at.origin_steps) * s->step;
        schedule.last_step = s->step;
    }
    return (Leg){end, until_settled, cuts, schedule};
}

static bool has_step(const SimulationRun *run, const Leg *leg)
{
    if (is_adaptive(run))
        return run->at.outcome.time + (leg->cuts ? 0 : run->at.next_step) < leg->end;
    return run->at.outcome.steps < leg->schedule.steps;
}

bool cenn_run_falls_short(const SimulationRun *run, double end)
{
    const Leg leg = plan_leg(run, end, false, true);
    return has_step(run, &leg);
}

static uint64_t steps_to_multiple(uint64_t step, uint64_t unit)
{
    return unit - step % unit;
}

/* Returns the most steps that do not run past a check, a frame or a shortened last step. */
static uint64_t round_length(const SimulationRun *run, const Leg *leg)
{
    const cenn_simulation *s = &run->settings->simulation;
    const uint64_t done = run->at.outcome.steps, left = leg->schedule.steps - done;
    const bool resting = run->at.activity.count == 0 && !leg->until_settled;
    const uint64_t limits[] = {
        resting ? left : steps_to_multiple(done, run->settings->round_steps),
        s->frame ? steps_to_multiple(done, s->frame_steps) : left,
        left > 1 && leg->schedule.last_step != s->step ? left - 1 : left,
    };
    uint64_t steps = left;
    for (size_t l = 0; l < sizeof limits / sizeof *limits; l++)
        steps = limits[l] < steps ? limits[l] : steps;
    return steps;
}

/* The boxes stay valid for a whole round, even if that is split over several calls. */
static void take_fixed_steps(SimulationRun *run, const Leg *leg)
{
    const Settings *settings = run->settings;
    const double usual = settings->simulation.step;
    Position *at = &run->at;
    const uint64_t steps = round_length(run, leg), done = at->outcome.steps + steps;
    const bool last = done == leg->schedule.steps;
    Round round = {(int)steps, last ? leg->schedule.last_step : usual, false};
    /* A delay can wake a cell that is at rest, and so can a step of another length. */
    if (round.step != usual)
        at->activity = activity_everywhere(&settings->state);
    else if (settings->system.longest_delay == 0)
        round.marks = done % settings->round_steps == 0;
    if (2 * steps < settings->round_steps)
        activity_join(&at->activity);
    Activity next;
    activity_clear(&next);
    /* A discrete state that has overflowed stops changing, and must not be taken to be at rest. */
    const bool can_stick = is_discrete(settings->simulation.method) && !settings->linear;
    bool overflowed = false;
    for (size_t b = 0; b < at->activity.count; b++) {
        const uint64_t updates = (uint64_t)area_of(at->activity.boxes[b]) * steps;
        cenn_region_load(run->region, at->activity.boxes[b]);
        cenn_run_round(run->region, round);
        cenn_region_count_work(run->region, leg->until_settled ? (double)updates : 0);
        at->outcome.updates += updates;
        if (round.marks)
            cenn_activity_add(&next, run->region);
        overflowed |= round.marks && can_stick && isinf(cenn_region_speed(run->region, INFINITY));
    }
    if (round.marks && !overflowed) {
        cenn_activity_finish(&next, run->region);
        at->activity = next;
    }
    at->outcome.steps = done;
    at->outcome.time =
        last ? leg->schedule.time : at->origin + (double)(done - at->origin_steps) * usual;
}

/*
 * The error grows as the step's fifth power, so the step is scaled by about error^(−1/5). Square
 * roots give the exponent 3/16, which is close enough and the same on every system.
 */
static double stretch_for(double error)
{
    const double root = sqrt(sqrt(sqrt(error)));
    return fmin(fmax(0.9 / (root * sqrt(root)), 0.2), 5);
}

/* Tries ever shorter steps until one is accurate enough, or until no step is left in the leg. */
static cenn_status take_adaptive_step(SimulationRun *run, const Leg *leg)
{
    cenn_simulation_outcome *outcome = &run->at.outcome;
    Region *region = run->region;
    cenn_region_load(region, box_of(&run->settings->state));
    while (has_step(run, leg)) {
        const bool cut = outcome->time + run->at.next_step >= leg->end;
        const double step = cut ? leg->end - outcome->time : run->at.next_step;
        cenn_run_round(region, (Round){1, step, false});
        cenn_region_count_work(region, (double)area_of(region->box) * run->settings->stages);
        const double error = *region->workers->error;
        /*
         * Beyond the stability limit, the state would jitter within the tolerances and never
         * settle.
         */
        run->at.next_step = fmin(step * stretch_for(error), 0.9 * run->settings->step_limit);
        if (error <= 1) {
            outcome->steps++;
            outcome->updates += (uint64_t)area_of(region->box);
            outcome->time = cut ? leg->end : outcome->time + step;
            break;
        }
        region->clock--;
        /* If a step far below the limit overflows, the state itself is diverging. */
        if ((isinf(error) && step < run->settings->step_limit / 1024) ||
            run->at.next_step <= 16 * DBL_EPSILON * outcome->time + FLT_MIN)
            return CENN_ERROR_DIVERGED;
    }
    return CENN_OK;
}

cenn_status cenn_show_frame(const SimulationRun *run)
{
    const cenn_simulation *s = &run->settings->simulation;
    if (!s->frame)
        return CENN_OK;
    cenn_region_store(run->region);
    const bool cancelled = s->frame(s->user, &run->settings->layers, run->at.outcome.time);
    return cancelled ? CENN_ERROR_CANCELLED : CENN_OK;
}

static cenn_status check(SimulationRun *run, bool until_settled)
{
    const Settings *settings = run->settings;
    if (run->at.outcome.steps % CENN_SETTLE_STEPS ||
        !(until_settled || settings->simulation.step > 1 || !settings->linear))
        return CENN_OK;
    const cenn_status status = cenn_judge(run, until_settled);
    if (!status && until_settled && !run->at.outcome.settled && settings->simulation.periodic)
        cenn_watch_for_period(run);
    return status;
}

cenn_status cenn_run_until(SimulationRun *run, double end, bool until_settled, Manner manner)
{
    const cenn_simulation *s = &run->settings->simulation;
    const cenn_simulation_outcome *outcome = &run->at.outcome;
    const Leg leg = plan_leg(run, end, until_settled, manner != WHOLE_STEPS);
    const double start = outcome->time, span = (is_adaptive(run) ? end : leg.schedule.time) - start;
    const bool seen = manner != UNSEEN;
    cenn_status status = CENN_OK;
    run->at.outcome.settled = run->settling.given_up = false;
    for (bool ended = false; !status && !ended && has_step(run, &leg);) {
        const uint64_t before = outcome->steps;
        status = seen ? check(run, until_settled) : CENN_OK;
        ended = status || outcome->settled || run->settling.given_up;
        if (!ended && is_adaptive(run))
            status = take_adaptive_step(run, &leg);
        else if (!ended)
            take_fixed_steps(run, &leg);
        if (!status && seen && outcome->steps > before && outcome->steps % s->frame_steps == 0)
            status = cenn_show_frame(run);
        if (!status && seen && s->progress && s->progress(s->user, (outcome->time - start) / span))
            status = CENN_ERROR_CANCELLED;
    }
    return status;
}

void cenn_run_restart(SimulationRun *run)
{
    const Settings *settings = run->settings;
    const double step = settings->simulation.step;
    run->at.activity = activity_everywhere(&settings->state);
    run->at.next_step = is_adaptive(run) ? fmin(step, 0.9 * settings->step_limit) : step;
    run->settling = (Settling){0};
    if (run->at.outcome.steps > 0 && settings->system.longest_delay > 0)
        run->settling.calm_from = run->at.outcome.time + settings->system.longest_delay;
    if (settings->simulation.periodic)
        *settings->simulation.periodic = 0;
}
