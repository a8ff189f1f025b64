/* The public simulator. cenn_simulate is one that borrows the caller's grids, for one advance. */
#include "solvers/dynamics/simulate.h"

#include <cenn/simulator.h>
#include <stdlib.h>

#include "solvers/dynamics/region/load.h"
#include "solvers/dynamics/run.h"

enum {
    /* This is most of a usual L2. Asking hwloc for the true size takes longer than many runs do. */
    CACHE_BYTES = 768 << 10,
    PACKING_STEPS = 16 /* a cell takes as long to pack and unpack as so many steps */
};

struct cenn_simulator {
    SimulationRun run;
    /* The sum of the advances, and its rounding error. The steps taken may fall short of it. */
    double time, time_error;
    bool started, has_input;
    cenn_plane state, u; /* its own copies; the region may be ahead of this state */
};

static void close_run(const SimulationRun *run)
{
    cenn_region_destroy(run->region);
    if (run->settings)
        cenn_release_settings(run->settings);
    free(run->settings);
}

/* Close the run afterwards, even if this fails. */
static cenn_status open_run(SimulationRun *run, const cenn_simulation *simulation,
                            const cenn_plane *u, const cenn_plane *state, size_t cache_bytes)
{
    *run = (SimulationRun){.settings = malloc(sizeof(Settings))};
    if (!run->settings)
        return CENN_ERROR_MEMORY;
    const cenn_status status = cenn_adopt_simulation(run->settings, simulation, u, state, state);
    if (!status)
        run->region = cenn_region_create(run->settings, cache_bytes);
    return status || run->region ? status : CENN_ERROR_MEMORY;
}

static cenn_status run_once(SimulationRun *run)
{
    const Settings *settings = run->settings;
    const cenn_simulation *s = &settings->simulation;
    const bool until_settled = s->time == CENN_UNTIL_SETTLED;
    const double steps = until_settled ? CENN_SETTLE_STEPS : s->time / s->step;
    cenn_region_count_work(run->region,
                           (double)area_of(box_of(&settings->state)) * (PACKING_STEPS + steps));
    cenn_run_restart(run);
    cenn_status status = cenn_show_frame(run);
    if (!status)
        status = cenn_run_until(run, cenn_time_allowed(s, s->time, &settings->state), until_settled,
                                TO_THE_END);
    if (!status && !run->at.outcome.settled)
        status = cenn_judge(run, true);
    if (!status && run->at.outcome.steps % s->frame_steps)
        status = cenn_show_frame(run);
    cenn_region_store(run->region);
    return status;
}

cenn_status cenn_simulate_in_cache(const cenn_simulation *simulation, const cenn_plane *u,
                                   const cenn_plane *state, cenn_simulation_outcome *outcome,
                                   size_t cache_bytes)
{
    SimulationRun run;
    cenn_status status = open_run(&run, simulation, u, state, cache_bytes);
    if (!status)
        status = run_once(&run);
    if (outcome)
        *outcome = run.at.outcome;
    close_run(&run);
    return status;
}

cenn_status cenn_simulate(const cenn_simulation *simulation, const cenn_plane *u,
                          const cenn_plane *state, cenn_simulation_outcome *outcome)
{
    return cenn_simulate_in_cache(simulation, u, state, outcome, CACHE_BYTES);
}

/* Makes an open run use the simulator's own grids, and copies of the caller's other planes. */
static cenn_status take_over(const cenn_simulator *simulator, const SimulationRun *run)
{
    Settings *settings = run->settings;
    settings->layers = simulator->state;
    settings->state = grid_in(&simulator->state, simulator->u.rows, 0);
    if (settings->u.data)
        settings->u = simulator->u;
    cenn_region_count_work(run->region, INFINITY); /* an advance may not start threads later */
    return cenn_copy_maps(settings) ? CENN_OK : CENN_ERROR_MEMORY;
}

/* Checks that a caller's plane can be copied to or from one of the simulator's. */
static cenn_status check_like(const cenn_plane *own, const cenn_plane *given, bool written)
{
    Checks checks;
    start_checks(&checks, own, false);
    if (written)
        check_writable(&checks, given);
    else if (check_input(&checks, given).end)
        expect(&checks, is_finite_plane(given), CENN_ERROR_NOT_FINITE);
    return checks.status;
}

static cenn_status copy_grids(cenn_simulator *simulator, const cenn_plane *u)
{
    const Settings *settings = simulator->run.settings;
    const size_t state_bytes = dense_bytes(&settings->layers);
    char *memory = malloc(state_bytes + dense_bytes(&settings->state));
    if (!memory)
        return CENN_ERROR_MEMORY;
    simulator->state = dense_like(&settings->layers, memory);
    simulator->u = dense_like(&settings->state, memory + state_bytes);
    copy_cells(&simulator->state, &settings->layers, 0, 0);
    simulator->has_input = u && u->data;
    const cenn_status status = simulator->has_input ? check_like(&simulator->u, u, false) : CENN_OK;
    if (!status && simulator->has_input)
        copy_cells(&simulator->u, u, 0, 0);
    return status;
}

cenn_status cenn_simulator_open(cenn_simulator **simulator, const cenn_simulation *simulation,
                                const cenn_plane *u, const cenn_plane *state)
{
    if (!simulator)
        return CENN_ERROR_ARGUMENT;
    cenn_simulator *made = *simulator = calloc(1, sizeof *made);
    cenn_status status =
        made ? open_run(&made->run, simulation, u, state, CACHE_BYTES) : CENN_ERROR_MEMORY;
    if (!status)
        status = copy_grids(made, u);
    if (!status)
        status = take_over(made, &made->run);
    if (status) {
        cenn_simulator_close(made);
        *simulator = NULL;
        return status;
    }
    cenn_run_restart(&made->run);
    cenn_region_load(made->run.region, box_of(&made->u));
    return CENN_OK;
}

void cenn_simulator_close(cenn_simulator *simulator)
{
    if (!simulator)
        return;
    close_run(&simulator->run);
    free(simulator->state.data);
    free(simulator);
}

cenn_status cenn_simulator_advance(cenn_simulator *simulator, double time,
                                   cenn_simulation_outcome *outcome)
{
    if (!simulator)
        return CENN_ERROR_ARGUMENT;
    SimulationRun *run = &simulator->run;
    const cenn_simulation *s = &run->settings->simulation;
    const bool until_settled = time == CENN_UNTIL_SETTLED;
    const double start = simulator->time, more = cenn_time_allowed(s, time, &simulator->u);
    if (!is_within(more, 0, MAX_STEPS * s->step - start))
        return CENN_ERROR_ARGUMENT;
    /* Kahan's sum, so that a thousand advances of 0.1 still end on a step. */
    const double owed = more + simulator->time_error, end = fmax(start + owed, start);
    cenn_status status = simulator->started ? CENN_OK : cenn_show_frame(run);
    simulator->started = true;
    if (!status)
        status = cenn_run_until(run, end, until_settled, WHOLE_STEPS);
    const bool early = status || run->at.outcome.settled || run->settling.given_up;
    simulator->time = early ? fmax(start, run->at.outcome.time) : end;
    simulator->time_error = early ? 0 : owed - (end - start);
    if (outcome) {
        *outcome = run->at.outcome;
        outcome->time = fmax(outcome->time, simulator->time);
    }
    return status;
}

static void copy_state(const SimulationRun *run, const cenn_plane *state)
{
    if (holds(run->region->box, box_of(&run->settings->state))) {
        cenn_region_copy_state(run->region, state);
        return;
    }
    cenn_region_store(run->region);
    copy_cells(state, &run->settings->layers, 0, 0);
}

cenn_status cenn_simulator_state(cenn_simulator *simulator, const cenn_plane *state)
{
    cenn_status status =
        simulator ? check_like(&simulator->state, state, true) : CENN_ERROR_ARGUMENT;
    if (status)
        return status;
    if (!cenn_run_falls_short(&simulator->run, simulator->time)) {
        copy_state(&simulator->run, state);
        return CENN_OK;
    }
    /*
     * A short extra step reaches the exact time, and is then undone. With a delay, it has only
     * written the next state's slot, so it is enough to turn the clock back.
     */
    SimulationRun ahead = simulator->run;
    const bool delayed = ahead.settings->system.longest_delay > 0;
    cenn_region_store(ahead.region);
    status = cenn_run_until(&ahead, simulator->time, false, UNSEEN);
    copy_state(&ahead, state);
    if (delayed)
        ahead.region->clock--;
    else
        region_discard(ahead.region);
    return status;
}

cenn_status cenn_simulator_output(cenn_simulator *simulator, const cenn_plane *output)
{
    const cenn_status status = cenn_simulator_state(simulator, output);
    return status ? status
                  : cenn_activate(output_of(&simulator->run.settings->simulation), output, output);
}

/* Brings the simulator's state up to the present time, and counts further steps from there. */
static cenn_status catch_up(cenn_simulator *simulator, bool keeps_history)
{
    SimulationRun *run = &simulator->run;
    const cenn_status status =
        keeps_history ? CENN_OK : cenn_run_until(run, simulator->time, false, UNSEEN);
    cenn_region_store(run->region);
    run->at.origin = run->at.outcome.time;
    run->at.origin_steps = run->at.outcome.steps;
    return status;
}

cenn_status cenn_simulator_set_input(cenn_simulator *simulator, const cenn_plane *u)
{
    cenn_status status = simulator ? check_like(&simulator->u, u, false) : CENN_ERROR_ARGUMENT;
    if (status)
        return status;
    SimulationRun *run = &simulator->run;
    const bool delayed = run->settings->system.longest_delay > 0;
    if ((status = catch_up(simulator, delayed)))
        return status;
    copy_cells(&simulator->u, u, 0, 0);
    simulator->has_input = true;
    if (delayed)
        cenn_region_load_input(run->region);
    else
        region_discard(run->region);
    cenn_run_restart(run);
    /* If the state has overflowed, the next check finds that. */
    (void)cenn_bound_speed(run->settings, &simulator->u);
    return CENN_OK;
}

cenn_status cenn_simulator_set_state(cenn_simulator *simulator, const cenn_plane *state)
{
    const cenn_status status =
        simulator ? check_like(&simulator->state, state, false) : CENN_ERROR_ARGUMENT;
    if (status)
        return status;
    SimulationRun *run = &simulator->run;
    copy_cells(&simulator->state, state, 0, 0);
    region_discard(run->region);
    cenn_region_load(run->region, box_of(&simulator->u));
    run->at.origin = run->at.outcome.time = fmax(run->at.outcome.time, simulator->time);
    run->at.origin_steps = run->at.outcome.steps;
    cenn_run_restart(run);
    return cenn_bound_speed(run->settings, &run->settings->u);
}

cenn_status cenn_simulator_set_simulation(cenn_simulator *simulator,
                                          const cenn_simulation *simulation)
{
    if (!simulator)
        return CENN_ERROR_ARGUMENT;
    SimulationRun *run = &simulator->run, next;
    cenn_region_store(run->region);
    cenn_status status = open_run(&next, simulation, simulator->has_input ? &simulator->u : NULL,
                                  &simulator->state, CACHE_BYTES);
    if (!status && next.settings->state.rows != simulator->u.rows)
        status = CENN_ERROR_SHAPE;
    if (!status)
        status = take_over(simulator, &next);
    const bool delayed = !status && run->settings->system.longest_delay > 0 &&
                         next.settings->system.longest_delay > 0;
    if (!status)
        status = catch_up(simulator, delayed);
    if (status) {
        close_run(&next);
        return status;
    }
    (void)cenn_bound_speed(next.settings, &next.settings->u); /* the state has just caught up */
    cenn_region_load(next.region, box_of(&simulator->u));
    if (delayed)
        cenn_region_inherit_history(next.region, run->region);
    next.at = run->at;
    close_run(run);
    *run = next;
    cenn_run_restart(run);
    return CENN_OK;
}
