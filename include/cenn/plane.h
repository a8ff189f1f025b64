/* Planes: views of the caller's two-dimensional arrays, and what lies beyond their edges. */
#ifndef CENN_PLANE_H
#define CENN_PLANE_H

#include <stddef.h>

typedef enum cenn_type {
    CENN_F32,
    CENN_F64
} cenn_type;

/*
 * Cell (i, j) is data[i * stride + j]. The memory stays the caller's and needs no padding and no
 * alignment beyond its type's. Nothing but the cells is read or written, not even the gap between
 * rows. The stride counts cells and may be negative; an input's may also be less than `cols`, or 0.
 * A plane has at least one cell, and may span up to 2⁵³ of them.
 */
typedef struct cenn_plane {
    void *data;
    cenn_type type;
    size_t rows, cols;
    ptrdiff_t stride;
} cenn_plane;

/* For a plane that is optional. */
// clang-format off
#define CENN_NO_PLANE {NULL, CENN_F32, 0, 0, 0}
// clang-format on

/* Or gcc would warn that an output is used uninitialised. */
#if defined(__GNUC__) && __GNUC__ >= 11 && !defined(__clang__)
#define CENN_ONLY_POINTS __attribute__((access(none, 1)))
#else
#define CENN_ONLY_POINTS
#endif

/* These take const so that one view type serves inputs and outputs. Inputs are never written. */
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
    CENN_BOUNDARY_ZERO_FLUX, /* a copy of the nearest cell */
    CENN_BOUNDARY_PERIODIC   /* the grid wraps around, as often as the template needs */
} cenn_boundary_kind;

/* All zeros is a fixed boundary of 0. */
typedef struct cenn_boundary {
    cenn_boundary_kind kind;
    double value;
} cenn_boundary;

#endif
