#ifndef CENN_KERNELS_INTEGERS_H
#define CENN_KERNELS_INTEGERS_H

#include <stddef.h>

/* `to` is the first index that is left out. */
typedef struct {
    ptrdiff_t from, to;
} Range;

static inline ptrdiff_t min_index(ptrdiff_t a, ptrdiff_t b)
{
    return a < b ? a : b;
}

static inline ptrdiff_t max_index(ptrdiff_t a, ptrdiff_t b)
{
    return a > b ? a : b;
}

/* Returns `low` if it is greater than `high`. */
static inline ptrdiff_t clamp_index(ptrdiff_t index, ptrdiff_t low, ptrdiff_t high)
{
    return max_index(min_index(index, high), low);
}

/* Returns index mod count. Callers are at most a few periods out, where looping beats dividing. */
static inline ptrdiff_t wrapped(ptrdiff_t index, ptrdiff_t count)
{
    while (index < 0)
        index += count;
    while (index >= count)
        index -= count;
    return index;
}

static inline ptrdiff_t divide_up(ptrdiff_t count, ptrdiff_t unit)
{
    return (count + unit - 1) / unit;
}

static inline ptrdiff_t round_up(ptrdiff_t count, ptrdiff_t unit)
{
    return divide_up(count, unit) * unit;
}

#endif
