/*
 * Worker threads. All of them belong to a cenn_pool: either one that the caller keeps, or one that
 * a solver makes from a count of threads and destroys before its own end. A pool that is NULL,
 * already in use, or inherited through fork() stands for the calling thread alone.
 */
#ifndef CENN_DISPATCH_RUNTIME_POOL_H
#define CENN_DISPATCH_RUNTIME_POOL_H

#include <cenn/batch.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    /* `worker` is 0 on the calling thread. */
    void (*task)(void *context, size_t index, int worker);
    /* Optional. The calling thread runs it every 50 ms while it waits for the others. */
    void (*waiting)(void *context);
    void *context;
    size_t count;
} TaskList;

/* What a request for `threads` (0: the default) comes to when there are `tasks` to share. */
int cenn_pool_size(int threads, size_t tasks);

/* NULL if out of memory. Threads that cannot be started are done without. */
cenn_pool *cenn_pool_create(int workers);

/* Returns how many threads, the calling one included, are worth waking for so much work. */
size_t cenn_pool_threads_for(const cenn_pool *pool, double multiply_adds);

/*
 * Runs the tasks in the caller's floating-point mode, and returns when all have. Worker w starts
 * with task w, and the rest go out in order.
 */
void cenn_pool_share(cenn_pool *pool, TaskList batch);

/* The same in the solvers' mode, which flushes denormals. */
void cenn_pool_run(cenn_pool *pool, TaskList batch);

/* For a call that takes a count of threads and has one batch. False if out of memory. */
bool cenn_pool_run_once(int threads, TaskList batch);

#endif
