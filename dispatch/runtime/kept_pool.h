/* The pool that a caller keeps between calls. A NULL one is the calling thread alone. */
#ifndef CENN_DISPATCH_RUNTIME_KEPT_POOL_H
#define CENN_DISPATCH_RUNTIME_KEPT_POOL_H

#include <cenn/batch.h>

#include "dispatch/runtime/pool.h"

/* How many threads are worth waking for so many multiply-adds. */
size_t cenn_pool_threads_for(const cenn_pool *pool, double multiply_adds);

/* As cenn_pool_run, but the tasks run in the caller's floating-point mode. */
void cenn_pool_share(cenn_pool *pool, Batch batch);

#endif
