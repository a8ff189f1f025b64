/* The run as a whole: rounds of steps between the caller's plane and one of the solver's. */
#include <stdlib.h>

#include "dispatch/cpu/variants.h"
#include "dispatch/runtime/os.h"
#include "solvers/dynamics/settings.h"
#include "solvers/dynamics/tiling.h"
#include "solvers/options.h"

enum {
    USUAL_CACHE_BYTES = 1 << 19,
    MOST_CACHE_BYTES = 1 << 21, /* a larger L2 is shared between cores */
    HUGE_PAGE_BYTES = 1 << 21
};

typedef struct {
    Settings settings;
    const Kernels *kernels;
    Tiling tiling;
    cenn_plane state, next, drive;
    cenn_simulation_outcome outcome;
    bool resting; /* the last round found nothing that could change */
} Run;

static cenn_plane allocate_plane(const cenn_plane *like)
{
    cenn_plane plane = {NULL, like->type, like->rows, like->cols, (ptrdiff_t)like->cols};
    const ptrdiff_t bytes = (ptrdiff_t)(like->rows * like->cols * cell_bytes(like->type));
    const ptrdiff_t unit = bytes >= (ptrdiff_t)4 * HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : 64;
    plane.data = aligned_alloc((size_t)unit, (size_t)round_up(bytes, unit));
    if (plane.data && unit == HUGE_PAGE_BYTES)
        cenn_os_prefer_huge_pages(plane.data, (size_t)bytes);
    return plane;
}

static Round round_of(Run *run, int steps, double step, bool measure)
{
    return (Round){run->kernels, &run->settings.simulation,
                   &run->state,  &run->next,
                   &run->drive,  steps,
                   step,         measure,
                   NULL};
}

static void compute_drive(Run *run)
{
    Round round = round_of(run, 1, 0, false);
    round.source = run->settings.u;
    round.target = &run->drive;
    round.drive = NULL;
    cenn_tiling_run(&run->tiling, round, true);
}

static uint64_t steps_to_multiple(uint64_t step, uint64_t unit)
{
    return unit - step % unit;
}

/* As many steps as the halo allows, without passing a check, a frame or a shortened last step. */
static uint64_t round_length(const Run *run)
{
    const Settings *settings = &run->settings;
    const cenn_simulation *s = &settings->simulation;
    const uint64_t done = run->outcome.steps, left = settings->steps - done;
    uint64_t longest = CENN_SETTLE_STEPS;
    while ((ptrdiff_t)longest * step_reach(s) > MAX_HALO)
        longest /= 2;
    const uint64_t limits[] = {
        run->resting && !settings->until_settled ? left : steps_to_multiple(done, longest),
        s->frame ? steps_to_multiple(done, s->frame_steps) : left,
        left > 1 && settings->last_step != s->step ? left - 1 : left,
    };
    uint64_t steps = left;
    for (size_t l = 0; l < sizeof limits / sizeof *limits; l++)
        steps = limits[l] < steps ? limits[l] : steps;
    return steps;
}

/* Judges the state that the last measuring round started from. */
static cenn_status judge(Run *run)
{
    const double speed = cenn_activity_top_speed(&run->tiling.activity);
    run->outcome.settled = speed < run->settings.simulation.tolerance;
    return speed <= run->settings.speed_limit ? CENN_OK : CENN_ERROR_DIVERGED;
}

/*
 * A round measures the state that it starts from, as it has that in the cache anyway. If the state
 * turns out to have settled, the round's steps are dropped.
 */
static cenn_status advance(Run *run)
{
    const Settings *settings = &run->settings;
    const cenn_simulation *s = &settings->simulation;
    cenn_simulation_outcome *outcome = &run->outcome;
    const uint64_t steps = round_length(run);
    const bool last = outcome->steps + steps == settings->steps;
    const double step = last ? settings->last_step : s->step;
    const bool measure = settings->until_settled || s->step > 1; /* shorter steps cannot blow up */
    const uint64_t cells = cenn_tiling_run(&run->tiling, round_of(run, (int)steps, step, measure),
                                           outcome->steps == 0 || step != s->step);
    if (measure && outcome->steps % CENN_SETTLE_STEPS == 0) {
        const cenn_status status = judge(run);
        if (status || (outcome->settled && settings->until_settled))
            return status;
    }
    const cenn_plane before = run->state;
    run->state = run->next;
    run->next = before;
    run->resting = cells == 0;
    outcome->settled = false;
    outcome->steps += steps;
    outcome->updates += cells * steps;
    outcome->time = last ? settings->end_time : (double)outcome->steps * s->step;
    return CENN_OK;
}

static cenn_status show_frame(const Run *run)
{
    const cenn_simulation *s = &run->settings.simulation;
    return s->frame && s->frame(s->user, &run->state, run->outcome.time) ? CENN_ERROR_CANCELLED
                                                                         : CENN_OK;
}

static cenn_status run_to_end(Run *run)
{
    const Settings *settings = &run->settings;
    const cenn_simulation *s = &settings->simulation;
    const cenn_simulation_outcome *outcome = &run->outcome;
    compute_drive(run);
    cenn_status status = show_frame(run);
    while (!status && !outcome->settled && outcome->steps < settings->steps) {
        status = advance(run);
        if (!status && !outcome->settled && outcome->steps % s->frame_steps == 0)
            status = show_frame(run);
        if (!status && s->progress &&
            s->progress(s->user, (double)outcome->steps / (double)settings->steps))
            status = CENN_ERROR_CANCELLED;
    }
    if (!status && !outcome->settled) {
        cenn_tiling_run(&run->tiling, round_of(run, 0, 0, true), true);
        status = judge(run);
    }
    return !status && outcome->steps % s->frame_steps ? show_frame(run) : status;
}

cenn_status cenn_simulate_in_cache(const cenn_simulation *simulation, const cenn_plane *u,
                                   const cenn_plane *state, cenn_simulation_outcome *outcome,
                                   size_t cache_bytes)
{
    Run run = {0};
    cenn_status status = cenn_adopt_simulation(&run.settings, simulation, u, state);
    if (!status) {
        const cenn_plane spare = run.next = allocate_plane(state);
        run.drive = allocate_plane(state);
        run.state = *state;
        run.kernels = cenn_kernels(state->type);
        const bool ready =
            spare.data && run.drive.data &&
            cenn_tiling_init(&run.tiling, &run.settings.simulation, state, cache_bytes);
        status = ready ? run_to_end(&run) : CENN_ERROR_MEMORY;
        if (run.state.data != state->data)
            copy_cells(state, &run.state, 0, 0);
        cenn_tiling_release(&run.tiling);
        free(run.drive.data);
        free(spare.data);
    }
    if (outcome)
        *outcome = run.outcome;
    return status;
}

cenn_status cenn_simulate(const cenn_simulation *simulation, const cenn_plane *u,
                          const cenn_plane *state, cenn_simulation_outcome *outcome)
{
    if (!state)
        return CENN_ERROR_ARGUMENT;
    /* A small grid fits any cache, and would be done before hwloc had loaded. */
    const bool small = state->rows * state->cols <= USUAL_CACHE_BYTES / 32;
    cenn_topology topology = CENN_TOPOLOGY_INIT;
    const size_t l2 = small || cenn_get_topology(&topology) ? 0 : topology.cache_bytes[1];
    return cenn_simulate_in_cache(simulation, u, state, outcome,
                                  !l2                     ? USUAL_CACHE_BYTES
                                  : l2 < MOST_CACHE_BYTES ? l2
                                                          : MOST_CACHE_BYTES);
}
