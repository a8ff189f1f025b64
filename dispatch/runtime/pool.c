#include "dispatch/runtime/pool.h"

#include <cenn/machine.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "dispatch/runtime/os.h"
#include "dispatch/runtime/quota.h"
#include "kernels/fpmode.h"
#include "kernels/integers.h"

enum {
    STACK_BYTES = 1 << 20, /* musl's default is too small for the backward layer's tile */
    POLLS = 500,           /* about 0.1 ms, after which a thread that waits goes to sleep */
    WAIT_NANOSECONDS = 50000000,
    NANOSECONDS = 1000000000
};

typedef struct {
    cenn_pool *pool;
    int number;
    pthread_t thread;
} Helper;

struct cenn_pool {
    pthread_mutex_t lock;
    pthread_cond_t started, finished;
    pid_t owner; /* a forked child has none of the threads */
    atomic_bool in_use;
    Batch batch;
    FpMode mode; /* in which the batch runs */
    atomic_size_t next_task;
    atomic_uint batch_number; /* closing counts as a batch */
    atomic_int busy;
    bool closing;
    int workers, helper_count; /* asked for; and started, besides the calling thread */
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

/* A worker's first task is the one of its own number, whose data it may still have in its cache. */
static void take_tasks(cenn_pool *pool, int worker)
{
    for (size_t index = (size_t)worker; index < pool->batch.count; index = pool->next_task++)
        pool->batch.task(pool->batch.context, index, worker);
}

/* Waking from a sleep takes longer than many a batch, so the next one is first polled for. */
static void await_batch(cenn_pool *pool, unsigned done)
{
    for (int polls = 0; polls < POLLS; polls++, sched_yield())
        if (pool->batch_number != done)
            return;
    pthread_mutex_lock(&pool->lock);
    while (pool->batch_number == done)
        pthread_cond_wait(&pool->started, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

static void announce(cenn_pool *pool, pthread_cond_t *condition)
{
    pthread_mutex_lock(&pool->lock);
    pthread_cond_broadcast(condition);
    pthread_mutex_unlock(&pool->lock);
}

static void *help(void *argument)
{
    const Helper *helper = argument;
    cenn_pool *pool = helper->pool;
    for (unsigned done = 0;; done++) {
        await_batch(pool, done);
        if (pool->closing)
            return NULL;
        cenn_fpmode_restore(pool->mode);
        take_tasks(pool, helper->number);
        if (--pool->busy == 0)
            announce(pool, &pool->finished);
    }
}

/* Helpers block all signals, so that the caller's handlers run on the caller's threads. */
static void start_helpers(cenn_pool *pool, int count)
{
    pthread_attr_t attributes;
    if (count == 0 || pthread_attr_init(&attributes) != 0)
        return;
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (; pool->helper_count < count; pool->helper_count++) {
        Helper *helper = &pool->helpers[pool->helper_count];
        *helper = (Helper){.pool = pool, .number = pool->helper_count + 1};
        if (pthread_create(&helper->thread, &attributes, help, helper) != 0)
            break;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
}

cenn_pool *cenn_pool_create(int workers)
{
    cenn_pool *pool = malloc(sizeof *pool + (size_t)(workers - 1) * sizeof *pool->helpers);
    if (!pool)
        return NULL;
    *pool = (cenn_pool){.lock = PTHREAD_MUTEX_INITIALIZER,
                        .started = PTHREAD_COND_INITIALIZER,
                        .finished = PTHREAD_COND_INITIALIZER,
                        .owner = getpid(),
                        .workers = workers};
    start_helpers(pool, workers - 1);
    return pool;
}

int cenn_pool_workers(const cenn_pool *pool)
{
    return pool ? pool->workers : 1;
}

static bool helpers_finish_soon(cenn_pool *pool)
{
    for (int polls = 0; polls < POLLS; polls++, sched_yield())
        if (!pool->busy)
            return true;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += WAIT_NANOSECONDS;
    deadline.tv_sec += deadline.tv_nsec / NANOSECONDS;
    deadline.tv_nsec %= NANOSECONDS;
    pthread_mutex_lock(&pool->lock);
    while (pool->busy && pthread_cond_timedwait(&pool->finished, &pool->lock, &deadline) == 0)
        continue;
    const bool finished = pool->busy == 0;
    pthread_mutex_unlock(&pool->lock);
    return finished;
}

/* Whether there are helpers to be had. If so, the pool is now in use. */
static bool claim(cenn_pool *pool)
{
    return pool && pool->helper_count && pool->owner == getpid() &&
           !atomic_exchange(&pool->in_use, true);
}

void cenn_pool_share(cenn_pool *pool, Batch batch)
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
    announce(pool, &pool->started);

    take_tasks(pool, 0);
    while (!helpers_finish_soon(pool))
        if (batch.waiting)
            batch.waiting(batch.context);
    pool->in_use = false;
}

void cenn_pool_run(cenn_pool *pool, Batch batch)
{
    const FpMode mode = cenn_fpmode_enter();
    cenn_pool_share(pool, batch);
    cenn_fpmode_restore(mode);
}

static void end_helpers(cenn_pool *pool)
{
    pool->closing = true;
    pool->batch_number++;
    announce(pool, &pool->started);
    for (int h = 0; h < pool->helper_count; h++)
        pthread_join(pool->helpers[h].thread, NULL);
    pthread_cond_destroy(&pool->started);
    pthread_cond_destroy(&pool->finished);
    pthread_mutex_destroy(&pool->lock);
}

void cenn_pool_destroy(cenn_pool *pool)
{
    /* In the child of a fork, the threads are gone and the lock may be held. */
    if (pool && pool->owner == getpid())
        end_helpers(pool);
    free(pool);
}

bool cenn_pool_run_once(int threads, Batch batch)
{
    cenn_pool *pool = cenn_pool_create(cenn_pool_size(threads, batch.count));
    if (!pool)
        return false;
    cenn_pool_run(pool, batch);
    cenn_pool_destroy(pool);
    return true;
}
