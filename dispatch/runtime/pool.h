/*
 * Worker threads. All of them belong to a cenn_pool: either one that the caller keeps, or one that
 * a solver makes for a single call. If a pool is NULL, already in use, or inherited through fork(),
 * the calling thread does all the work. <cenn/batch.h> declares cenn_pool_open and cenn_pool_close.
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

/* Returns the threads to use for `tasks` tasks, if `threads` are asked for (0: the default). */
int cenn_pool_size(int threads, size_t tasks);

/* Returns NULL if out of memory. If some threads cannot be started, the pool works with fewer. */
cenn_pool *cenn_pool_create(int workers);

/* Returns how many threads, the calling one included, are worth waking for so much work. */
size_t cenn_pool_threads_for(const cenn_pool *pool, double multiply_adds);

/*
 * Runs the tasks in the caller's floating-point mode, and returns when all have finished. Worker w
 * starts with task w, and the remaining tasks are handed out in order.
 */
void cenn_pool_share(cenn_pool *pool, TaskList batch);

/* Like cenn_pool_share(), but in the solvers' floating-point mode, which flushes denormals. */
void cenn_pool_run(cenn_pool *pool, TaskList batch);

/* Creates a pool, runs the tasks with cenn_pool_run() and closes it. False if out of memory. */
bool cenn_pool_run_once(int threads, TaskList batch);

#endif
