#include "dispatch/runtime/kept_pool.h"

#include <cenn/machine.h>

enum {
    LEAST_SHARE = 1 << 20 /* multiply-adds: about as long as a thread takes to wake */
};

cenn_status cenn_pool_open(int threads, cenn_pool **pool)
{
    if (pool)
        *pool = NULL;
    if (!pool || threads < 0 || threads > CENN_MAX_THREADS)
        return CENN_ERROR_ARGUMENT;
    *pool = cenn_pool_create(cenn_pool_size(threads, CENN_MAX_THREADS));
    return *pool ? CENN_OK : CENN_ERROR_MEMORY;
}

void cenn_pool_close(cenn_pool *pool)
{
    cenn_pool_destroy(pool);
}

size_t cenn_pool_threads_for(const cenn_pool *pool, double multiply_adds)
{
    const double shares = multiply_adds / LEAST_SHARE, workers = cenn_pool_workers(pool);
    return shares < 2 ? 1 : (size_t)(shares < workers ? shares : workers);
}
