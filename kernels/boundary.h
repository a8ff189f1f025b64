/* What a boundary means. Both kernel families, and the scalar definitions, go by this alone. */
#ifndef CENN_KERNELS_BOUNDARY_H
#define CENN_KERNELS_BOUNDARY_H

#include <cenn/plane.h>
#include <stdbool.h>

#include "kernels/integers.h"

typedef struct {
    cenn_boundary ends, sides; /* above and below; west and east, with the corners */
} Boundaries;

/* The row or column, of `count`, that shows at `index`; −1 where the fixed value does. */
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
 * What surrounds δ in the backward pass. A periodic boundary is its own adjoint. The others leave δ
 * among zeros.
 */
static inline cenn_boundary adjoint_boundary(cenn_boundary boundary)
{
    const bool periodic = boundary.kind == CENN_BOUNDARY_PERIODIC;
    return (cenn_boundary){periodic ? CENN_BOUNDARY_PERIODIC : CENN_BOUNDARY_FIXED, 0};
}

#endif
