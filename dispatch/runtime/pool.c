#include "dispatch/runtime/pool.h"

#include <cenn/machine.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#include "dispatch/runtime/os.h"
#include "dispatch/runtime/quota.h"
#include "dispatch/runtime/thread.h"
#include "kernels/fpmode.h"
#include "kernels/integers.h"

enum {
    POLLS = 500, /* about 0.1 ms, after which a thread that waits goes to sleep */
    WAIT_MILLISECONDS = 50,
    LEAST_SHARE = 1 << 20 /* multiply-adds, which take about as long as a thread does to wake */
};

typedef struct {
    cenn_pool *pool;
    int number;
    unsigned batches_done;
    Thread thread;
} Helper;

struct cenn_pool {
    Bell started, finished;
    long owner; /* the id of the process, since a forked child has none of the threads */
    atomic_bool in_use;
    TaskList batch;
    FpMode mode; /* the floating-point mode in which the tasks run */
    atomic_size_t next_task;
    atomic_uint batch_number; /* raised to wake the helpers, for tasks or for closing */
    atomic_int busy;
    bool closing;
    /* `workers` threads were asked for. `helper_count` were started, besides the calling one. */
    int workers, helper_count;
    Helper helpers[];
};

int cenn_default_threads(void)
{
    return (int)min_index(min_index(cenn_os_allowed_cpus(), cenn_cpu_quota("")), CENN_MAX_THREADS);
}

int cenn_pool_size(int threads, size_t tasks)
{
    if (tasks <= 1)
        return 1;
    const int wanted = threads ? threads : cenn_default_threads();
    return tasks < (size_t)wanted ? (int)tasks : wanted;
}

/* A worker starts with the task of its own number, whose data may still be in its cache. */
static void take_tasks(cenn_pool *pool, int worker)
{
    for (size_t index = (size_t)worker; index < pool->batch.count; index = pool->next_task++)
        pool->batch.task(pool->batch.context, index, worker);
}

/* Waking a sleeping thread can take longer than the tasks, so a thread polls before it sleeps. */
static bool await(Bell *bell, bool (*is_ready)(const void *), const void *context, int milliseconds)
{
    for (int polls = 0; polls < POLLS; polls++, cenn_thread_yield())
        if (is_ready(context))
            return true;
    return cenn_bell_wait(bell, is_ready, context, milliseconds);
}

static bool has_new_batch(const void *context)
{
    const Helper *helper = context;
    return helper->pool->batch_number != helper->batches_done;
}

static bool helpers_are_idle(const void *context)
{
    const cenn_pool *pool = context;
    return pool->busy == 0;
}

static void help(void *argument)
{
    Helper *helper = argument;
    cenn_pool *pool = helper->pool;
    for (;; helper->batches_done++) {
        await(&pool->started, has_new_batch, helper, FOREVER);
        if (pool->closing)
            return;
        cenn_fpmode_restore(pool->mode);
        take_tasks(pool, helper->number);
        if (--pool->busy == 0)
            cenn_bell_ring(&pool->finished);
    }
}

static void start_helpers(cenn_pool *pool, int count)
{
    for (; pool->helper_count < count; pool->helper_count++) {
        Helper *helper = &pool->helpers[pool->helper_count];
        *helper = (Helper){.pool = pool,
                           .number = pool->helper_count + 1,
                           .thread = {.run = help, .argument = helper}};
        if (!cenn_thread_start(&helper->thread))
            break;
    }
}

cenn_pool *cenn_pool_create(int workers)
{
    cenn_pool *pool = malloc(sizeof *pool + (size_t)(workers - 1) * sizeof *pool->helpers);
    if (!pool)
        return NULL;
    *pool = (cenn_pool){.started = BELL_INIT,
                        .finished = BELL_INIT,
                        .owner = cenn_os_process_id(),
                        .workers = workers};
    start_helpers(pool, workers - 1);
    return pool;
}

cenn_status cenn_pool_open(int threads, cenn_pool **pool)
{
    if (pool)
        *pool = NULL;
    if (!pool || threads < 0 || threads > CENN_MAX_THREADS)
        return CENN_ERROR_ARGUMENT;
    *pool = cenn_pool_create(cenn_pool_size(threads, CENN_MAX_THREADS));
    return *pool ? CENN_OK : CENN_ERROR_MEMORY;
}

size_t cenn_pool_threads_for(const cenn_pool *pool, double multiply_adds)
{
    const double shares = multiply_adds / LEAST_SHARE, workers = pool ? pool->workers : 1;
    return shares < 2 ? 1 : (size_t)(shares < workers ? shares : workers);
}

/* Marks the pool as in use. Returns false if it is busy or has no helpers in this process. */
static bool claim(cenn_pool *pool)
{
    return pool && pool->helper_count && pool->owner == cenn_os_process_id() &&
           !atomic_exchange(&pool->in_use, true);
}

void cenn_pool_share(cenn_pool *pool, TaskList batch)
{
    if (batch.count < 2 || !claim(pool)) {
        for (size_t index = 0; index < batch.count; index++)
            batch.task(batch.context, index, 0);
        return;
    }
    pool->mode = cenn_fpmode_enter();
    cenn_fpmode_restore(pool->mode);
    pool->batch = batch;
    pool->next_task = 1 + (size_t)pool->helper_count;
    pool->busy = pool->helper_count;
    pool->batch_number++;
    cenn_bell_ring(&pool->started);

    take_tasks(pool, 0);
    while (!await(&pool->finished, helpers_are_idle, pool, WAIT_MILLISECONDS))
        if (batch.waiting)
            batch.waiting(batch.context);
    pool->in_use = false;
}

void cenn_pool_run(cenn_pool *pool, TaskList batch)
{
    const FpMode mode = cenn_fpmode_enter();
    cenn_pool_share(pool, batch);
    cenn_fpmode_restore(mode);
}

static void end_helpers(cenn_pool *pool)
{
    pool->closing = true;
    pool->batch_number++;
    cenn_bell_ring(&pool->started);
    for (int h = 0; h < pool->helper_count; h++)
        cenn_thread_join(&pool->helpers[h].thread);
    cenn_bell_destroy(&pool->started);
    cenn_bell_destroy(&pool->finished);
}

void cenn_pool_close(cenn_pool *pool)
{
    /* In the child of a fork, the threads are gone and the lock may be held. */
    if (pool && pool->owner == cenn_os_process_id())
        end_helpers(pool);
    free(pool);
}

bool cenn_pool_run_once(int threads, TaskList batch)
{
    cenn_pool *pool = cenn_pool_create(cenn_pool_size(threads, batch.count));
    if (!pool)
        return false;
    cenn_pool_run(pool, batch);
    cenn_pool_close(pool);
    return true;
}
