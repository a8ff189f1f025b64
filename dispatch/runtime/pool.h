/*
 * Worker threads. A solver's own end with its call, so fork() stays safe and an idle library owns
 * none. kept_pool.h is for those that a caller keeps.
 */
#ifndef CENN_DISPATCH_RUNTIME_POOL_H
#define CENN_DISPATCH_RUNTIME_POOL_H

#include <stdbool.h>
#include <stddef.h>

typedef struct Pool Pool;

typedef struct {
    /* Runs in the solvers' floating-point mode. `worker` is 0 on the calling thread. */
    void (*task)(void *context, size_t index, int worker);
    /* Optional. The calling thread runs it, likewise, every 50 ms while it waits for the others. */
    void (*waiting)(void *context);
    void *context;
    size_t count;
} Batch;

/* What a request for `threads` (0: the default) comes to when there are `tasks` to share. */
int cenn_pool_size(int threads, size_t tasks);

/* NULL if out of memory. Threads that cannot be started are done without. */
Pool *cenn_pool_create(int workers);

/* Returns when every task has. Worker w starts with task w, and the rest go out in order. */
void cenn_pool_run(Pool *pool, Batch batch);

void cenn_pool_destroy(Pool *pool);

/* In the child of a fork, where the threads are gone and the lock may be held. */
void cenn_pool_abandon(Pool *pool);

/* Create, run and destroy, for one batch. False if out of memory. */
bool cenn_pool_run_once(int threads, Batch batch);

#endif
