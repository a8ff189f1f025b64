/* Evaluates a system's right-hand side once, on a region that is loaded and never stepped. */
#include "kernels/fpmode.h"
#include "solvers/dynamics/region/layers.h"
#include "solvers/dynamics/region/load.h"

typedef struct {
    MotionResult result;
    const cenn_plane *out;
} SystemQuery;

static void evaluate_band(const Region *region, void *context, Range rows, const Worker *worker)
{
    const SystemQuery *request = context;
    for (size_t m = 0; m < region->settings->system.layer_count; m++) {
        const cenn_plane grid = grid_in(request->out, region->settings->state.rows, m);
        cenn_evaluate_now(region, m, request->result, rows, worker->dxdt);
        cenn_strips_unpack(&region->strips, rows, worker->dxdt, &grid);
    }
}

static cenn_status evaluate(const cenn_simulation *simulation, const cenn_plane *u,
                            const cenn_plane *state, SystemQuery request)
{
    if (request.out == state)
        return state ? CENN_ERROR_OVERLAP : CENN_ERROR_ARGUMENT;
    Settings settings;
    Region *region = NULL;
    cenn_status status = cenn_adopt_simulation(&settings, simulation, u, state, request.out);
    if (!status && !(region = cenn_region_create(&settings, 0)))
        status = CENN_ERROR_MEMORY;
    if (!status) {
        cenn_region_count_work(region, INFINITY); /* this starts the threads at once */
        cenn_region_load(region, box_of(&settings.state));
        const FpMode mode = cenn_fpmode_enter();
        cenn_region_unpack(region, evaluate_band, &request);
        cenn_fpmode_restore(mode);
        cenn_region_destroy(region);
    }
    cenn_release_settings(&settings);
    return status;
}

cenn_status cenn_system_derivative(const cenn_simulation *simulation, const cenn_plane *u,
                                   const cenn_plane *state, const cenn_plane *dxdt)
{
    return evaluate(simulation, u, state, (SystemQuery){MOTION_DERIVATIVE, dxdt});
}

cenn_status cenn_system_sum(const cenn_simulation *simulation, const cenn_plane *u,
                            const cenn_plane *state, const cenn_plane *sum)
{
    return evaluate(simulation, u, state, (SystemQuery){MOTION_SUM, sum});
}

cenn_status cenn_system_output(const cenn_simulation *simulation, const cenn_plane *state,
                               const cenn_plane *output)
{
    cenn_simulation s = CENN_SIMULATION_INIT;
    return adopt_options(&s, simulation) ? cenn_activate(output_of(&s), state, output)
                                         : CENN_ERROR_ARGUMENT;
}
