/* Planes, which are views of the caller's two-dimensional arrays, and boundary conditions. */
#ifndef CENN_PLANE_H
#define CENN_PLANE_H

#include <stddef.h>

typedef enum cenn_type {
    CENN_F32,
    CENN_F64
} cenn_type;

/*
 * A grid in the caller's memory, in which cell (i, j) is data[i * stride + j]. The memory needs no
 * padding and only its type's natural alignment. The gaps between rows are never read or written.
 * The stride counts cells and may be negative. An input's stride may also be 0 or less than `cols`.
 * A plane has at least one cell, and may span up to 2⁵³ cells.
 */
typedef struct cenn_plane {
    void *data;
    cenn_type type;
    size_t rows, cols;
    ptrdiff_t stride;
} cenn_plane;

/* Initialises an optional plane that is left out. */
// clang-format off
#define CENN_NO_PLANE {NULL, CENN_F32, 0, 0, 0}
// clang-format on

/* Tells gcc that a pointer is only stored, or it would warn that an output is uninitialised. */
#if defined(__GNUC__) && __GNUC__ >= 11 && !defined(__clang__)
#define CENN_ONLY_POINTS __attribute__((access(none, 1)))
#else
#define CENN_ONLY_POINTS
#endif

/* These make a plane. They take const so that they serve inputs, which are never written, too. */
CENN_ONLY_POINTS static inline cenn_plane cenn_plane_f32(const float *data, size_t rows,
                                                         size_t cols, ptrdiff_t stride)
{
    cenn_plane plane = {(void *)data, CENN_F32, rows, cols, stride};
    return plane;
}

CENN_ONLY_POINTS static inline cenn_plane cenn_plane_f64(const double *data, size_t rows,
                                                         size_t cols, ptrdiff_t stride)
{
    cenn_plane plane = {(void *)data, CENN_F64, rows, cols, stride};
    return plane;
}

typedef enum cenn_boundary_kind {
    CENN_BOUNDARY_FIXED,     /* every outside cell is `value` */
    CENN_BOUNDARY_ZERO_FLUX, /* an outside cell copies the nearest cell of the grid */
    CENN_BOUNDARY_PERIODIC   /* the grid wraps around, as often as the template needs */
} cenn_boundary_kind;

/* What a template sees beyond the edges of the grid. A zeroed struct is a fixed boundary of 0. */
typedef struct cenn_boundary {
    cenn_boundary_kind kind;
    double value;
} cenn_boundary;

#endif
