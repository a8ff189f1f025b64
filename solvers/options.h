/* Helpers for reading and checking the public structs that start with their own size. */
#ifndef CENN_SOLVERS_OPTIONS_H
#define CENN_SOLVERS_OPTIONS_H

#include <cenn/machine.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

/* Copies the caller's struct over the defaults. An older header may have made it shorter. */
static inline bool adopt_options(void *defaults, const void *given)
{
    if (!given)
        return false;
    const size_t known = *(const size_t *)defaults, size = *(const size_t *)given;
    if (size < sizeof size || size > known)
        return false;
    memcpy((size_t *)defaults + 1, (const size_t *)given + 1, size - sizeof size);
    return true;
}

static inline bool is_within(double value, double low, double high)
{
    return low <= value && value <= high;
}

static inline bool is_positive(double value)
{
    return value > 0 && isfinite(value);
}

static inline bool is_thread_count(int threads)
{
    return 0 <= threads && threads <= CENN_MAX_THREADS;
}

static inline bool all_finite(const float *values, size_t count)
{
    bool finite = true;
    for (size_t i = 0; i < count; i++)
        finite &= isfinite(values[i]) != 0;
    return finite;
}

#endif
