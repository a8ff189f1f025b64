/* The pool that a caller keeps between calls. */
#ifndef CENN_DISPATCH_RUNTIME_KEPT_POOL_H
#define CENN_DISPATCH_RUNTIME_KEPT_POOL_H

#include "dispatch/runtime/pool.h"

/* How many threads are worth waking for so many multiply-adds. */
size_t cenn_pool_threads_for(const cenn_pool *pool, double multiply_adds);

#endif
