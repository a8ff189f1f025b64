/* Sums in the order that every variant shares: see table.h. */
#ifndef CENN_KERNELS_PLANE_CORE_SUM_H
#define CENN_KERNELS_PLANE_CORE_SUM_H

#include "kernels/isa/vec.h"

enum {
    SUM_VECS = SUM_LANES / LANES
};

typedef struct {
    vec parts[SUM_VECS];
} Sum;

/* Adds up to a vector of a's cells, or their products with b's if there is a b. */
INLINE vec add_cells(vec sum, const real *a, const real *b, ptrdiff_t count)
{
    const vec v = vec_load_some(a, count);
    return b ? vec_fma(v, vec_load_some(b, count), sum) : vec_add(sum, v);
}

/* Adds a sum's vectors into one. These are the first folds, which need no shuffle. */
INLINE vec fold_parts(Sum sum)
{
    UNROLL
    for (int half = SUM_VECS / 2; half > 0; half >>= 1) {
        UNROLL
        for (int t = 0; t < half; t++)
            sum.parts[t] = vec_add(sum.parts[t], sum.parts[t + half]);
    }
    return sum.parts[0];
}

/* Returns a vector whose lane t is the total of sums[t], for t < count. */
INLINE vec totals_of(const Sum sums[], ptrdiff_t count)
{
    vec v[LANES];
    UNROLL
    for (int t = 0; t < LANES; t++)
        v[t] = t < count ? fold_parts(sums[t]) : vec_splat(0);
    UNROLL
    for (int half = LANES / 2; half > 0; half >>= 1) {
        UNROLL
        for (int t = 0; t < LANES / 2; t++)
            if (t < half && t < count) /* it never wraps, but gcc 14 warns that it might */
                v[t] = vec_fold(v[t], v[(t + half) & (LANES - 1)], half);
    }
    return v[0];
}

INLINE real total_of(Sum sum)
{
    real lanes[LANES];
    vec_store(lanes, totals_of(&sum, 1));
    return lanes[0];
}

/* Sums consecutive cells of a, or their products with b's if there is a b. */
INLINE Sum sum_run(const real *a, const real *b, ptrdiff_t count)
{
    Sum sum = {0};
    ptrdiff_t c = 0;
    for (; c + SUM_LANES <= count; c += SUM_LANES) {
        UNROLL
        for (ptrdiff_t part = 0; part < SUM_VECS; part++)
            sum.parts[part] = add_cells(sum.parts[part], a + c + part * LANES,
                                        b ? b + c + part * LANES : NULL, LANES);
    }
    UNROLL
    for (ptrdiff_t part = 0; part < SUM_VECS; part++, c += LANES)
        if (c < count)
            sum.parts[part] = add_cells(sum.parts[part], a + c, b ? b + c : NULL, count - c);
    return sum;
}

#endif
