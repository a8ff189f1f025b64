/* Simulates each image of a batch. The runs differ in length, so each is a task of its own. */
#include "dispatch/runtime/pool.h"
#include "solvers/batch/images.h"
#include "solvers/options.h"
#include "solvers/progress.h"

typedef struct {
    cenn_simulation simulation;
    cenn_batch u, state;
    cenn_simulation_outcome *outcomes;
    Progress progress;
    atomic_bool periodic;
} SimulationBatch;

typedef struct {
    SimulationBatch *job;
    int worker, periodic;
} ImageRun;

/*
 * Counts finished images, and returns nonzero if the batch must stop. It is called in the caller's
 * floating-point mode, and returns in that mode.
 */
static int report(ImageRun *run, uint64_t images)
{
    SimulationBatch *job = run->job;
    if (run->periodic)
        job->periodic = true;
    if (run->worker == 0 && job->periodic)
        *job->simulation.periodic = 1;
    progress_advance(&job->progress, images, run->worker);
    cenn_fpmode_restore(job->progress.callers_mode);
    return job->progress.status != CENN_OK;
}

static int report_from_run(void *run, double fraction)
{
    (void)fraction;
    return report(run, 0);
}

static void report_while_waiting(void *job)
{
    report(&(ImageRun){job, 0, 0}, 0);
}

static void run_image(void *context, size_t index, int worker)
{
    SimulationBatch *job = context;
    if (job->progress.status)
        return;
    ImageRun run = {job, worker, 0};
    cenn_simulation own = job->simulation;
    own.threads = 1;
    own.progress = report_from_run;
    own.user = &run;
    own.periodic = own.periodic ? &run.periodic : NULL;
    const cenn_plane u = image_of(&job->u, index), state = image_of(&job->state, index);
    progress_fail(&job->progress, cenn_simulate(&own, u.data ? &u : NULL, &state,
                                                job->outcomes ? &job->outcomes[index] : NULL));
    report(&run, 1);
}

cenn_status cenn_batch_simulate(cenn_pool *pool, const cenn_simulation *simulation,
                                const cenn_batch *u, const cenn_batch *state,
                                cenn_simulation_outcome *outcomes)
{
    SimulationBatch job = {CENN_SIMULATION_INIT, .outcomes = outcomes};
    const cenn_simulation *s = &job.simulation;
    if (!adopt_options(&job.simulation, simulation) || s->frame || !state)
        return CENN_ERROR_ARGUMENT;
    BatchChecks checks;
    cenn_start_batch_checks(&checks, state);
    cenn_check_batch(&checks, state, AS_OUTPUT);
    job.state = *state;
    if (u && u->first.data) {
        /* A state may stack several layers, which each run checks itself. */
        checks.planes.rows = u->first.rows;
        cenn_check_batch(&checks, u, AS_INPUT);
        job.u = *u;
    }
    const cenn_plane *shared[] = {&s->a, &s->b, &s->bias_map, &s->frozen};
    for (size_t p = 0; p < sizeof shared / sizeof(cenn_plane *); p++)
        cenn_check_plane(&checks, shared[p], AS_INPUT);
    if (checks.planes.status)
        return checks.planes.status;
    progress_start(&job.progress, s->progress, s->user, (double)state->count);
    cenn_fpmode_restore(job.progress.callers_mode); /* each run enters the solvers' mode itself */
    cenn_pool_share(pool, (TaskList){run_image, report_while_waiting, &job, state->count});
    report_while_waiting(&job); /* the last report must be of the whole batch */
    return job.progress.status;
}
