/* What each kind of boundary means. All kernels and their scalar definitions rely on this file. */
#ifndef CENN_KERNELS_BOUNDARY_H
#define CENN_KERNELS_BOUNDARY_H

#include <cenn/plane.h>
#include <stdbool.h>

#include "kernels/integers.h"

typedef struct {
    /* `ends` lies above and below the grid. `sides` lies west and east, and fills the corners. */
    cenn_boundary ends, sides;
} Boundaries;

/*
 * Returns which of a grid's `count` rows or columns is seen at `index`, which may lie outside the
 * grid. Returns −1 where the boundary's fixed value is seen instead.
 */
static inline ptrdiff_t index_showing(cenn_boundary_kind kind, ptrdiff_t index, ptrdiff_t count)
{
    if (__builtin_expect((size_t)index < (size_t)count, 1))
        return index;
    if (kind == CENN_BOUNDARY_PERIODIC)
        return wrapped(index, count);
    return kind == CENN_BOUNDARY_ZERO_FLUX ? clamp_index(index, 0, count - 1) : -1;
}

static inline bool is_zero_boundary(cenn_boundary boundary)
{
    return boundary.kind == CENN_BOUNDARY_FIXED && boundary.value == 0;
}

static inline bool is_same_boundary(cenn_boundary a, cenn_boundary b)
{
    return a.kind == b.kind && (a.kind != CENN_BOUNDARY_FIXED || a.value == b.value);
}

static inline bool has_fixed_value(cenn_boundary boundary)
{
    return boundary.kind == CENN_BOUNDARY_FIXED && boundary.value != 0;
}

/*
 * The boundary around δ in the backward pass. A periodic boundary stays periodic, and any other
 * becomes zeros.
 */
static inline cenn_boundary adjoint_boundary(cenn_boundary boundary)
{
    const bool periodic = boundary.kind == CENN_BOUNDARY_PERIODIC;
    return (cenn_boundary){periodic ? CENN_BOUNDARY_PERIODIC : CENN_BOUNDARY_FIXED, 0};
}

#endif
