#include "dispatch/runtime/kept_pool.h"

#include <cenn/machine.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "kernels/fpmode.h"

enum {
    LEAST_SHARE = 1 << 20 /* multiply-adds: about as long as a thread takes to wake */
};

struct cenn_pool {
    Pool *workers;
    int threads;
    pid_t owner; /* a forked child has none of the threads */
    atomic_bool in_use;
};

cenn_status cenn_pool_open(int threads, cenn_pool **pool)
{
    if (pool)
        *pool = NULL;
    if (!pool || threads < 0 || threads > CENN_MAX_THREADS)
        return CENN_ERROR_ARGUMENT;
    threads = cenn_pool_size(threads, CENN_MAX_THREADS);
    cenn_pool *result = malloc(sizeof *result);
    Pool *workers = result ? cenn_pool_create(threads) : NULL;
    if (!workers) {
        free(result);
        return CENN_ERROR_MEMORY;
    }
    *result = (cenn_pool){workers, threads, getpid(), false};
    *pool = result;
    return CENN_OK;
}

void cenn_pool_close(cenn_pool *pool)
{
    if (pool)
        (pool->owner == getpid() ? cenn_pool_destroy : cenn_pool_abandon)(pool->workers);
    free(pool);
}

size_t cenn_pool_threads_for(const cenn_pool *pool, double multiply_adds)
{
    const double shares = multiply_adds / LEAST_SHARE;
    if (!pool || shares < 2)
        return 1;
    return shares < pool->threads ? (size_t)shares : (size_t)pool->threads;
}

typedef struct {
    Batch batch;
    FpMode mode;
} Shared;

static void run_task(void *context, size_t index, int worker)
{
    const Shared *shared = context;
    cenn_fpmode_restore(shared->mode);
    shared->batch.task(shared->batch.context, index, worker);
}

static void run_waiting(void *context)
{
    const Shared *shared = context;
    if (shared->batch.waiting)
        shared->batch.waiting(shared->batch.context);
}

void cenn_pool_share(cenn_pool *pool, Batch batch)
{
    if (!pool || batch.count < 2 || pool->owner != getpid() ||
        atomic_exchange(&pool->in_use, true)) {
        for (size_t index = 0; index < batch.count; index++)
            batch.task(batch.context, index, 0);
        return;
    }
    Shared shared = {batch, cenn_fpmode_enter()};
    cenn_fpmode_restore(shared.mode);
    cenn_pool_run(pool->workers, (Batch){run_task, run_waiting, &shared, batch.count});
    pool->in_use = false;
}
