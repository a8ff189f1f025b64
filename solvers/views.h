/* Helpers for the cells and rectangles of a plane of either type. */
#ifndef CENN_SOLVERS_VIEWS_H
#define CENN_SOLVERS_VIEWS_H

#include <math.h>
#include <string.h>

#include "dispatch/api/checks.h"
#include "dispatch/cpu/variants.h"
#include "kernels/boundary.h"

typedef struct {
    Range rows, cols;
} Box;

static inline ptrdiff_t length_of(Range range)
{
    return range.to - range.from;
}

static inline Range widened(Range range, ptrdiff_t margin)
{
    return (Range){range.from - margin, range.to + margin};
}

static inline Range shifted(Range range, ptrdiff_t distance)
{
    return (Range){range.from + distance, range.to + distance};
}

/* The intersection of two ranges. If they do not meet, its length is 0 or negative. */
static inline Range common(Range a, Range b)
{
    return (Range){max_index(a.from, b.from), min_index(a.to, b.to)};
}

/* Cuts [0, total) into `count` nearly equal parts, and returns the one at `index`. */
static inline Range share_of(ptrdiff_t total, size_t index, size_t count)
{
    return (Range){total * (ptrdiff_t)index / (ptrdiff_t)count,
                   total * (ptrdiff_t)(index + 1) / (ptrdiff_t)count};
}

static inline Box box_of(const cenn_plane *plane)
{
    return (Box){{0, (ptrdiff_t)plane->rows}, {0, (ptrdiff_t)plane->cols}};
}

static inline bool is_empty(Box box)
{
    return length_of(box.rows) <= 0 || length_of(box.cols) <= 0;
}

static inline ptrdiff_t area_of(Box box)
{
    return length_of(box.rows) * length_of(box.cols);
}

static inline bool holds(Box outer, Box inner)
{
    return outer.rows.from <= inner.rows.from && inner.rows.to <= outer.rows.to &&
           outer.cols.from <= inner.cols.from && inner.cols.to <= outer.cols.to;
}

/* The smallest box around both. */
static inline Box hull_of(Box a, Box b)
{
    if (is_empty(a) || is_empty(b))
        return is_empty(a) ? b : a;
    return (Box){{min_index(a.rows.from, b.rows.from), max_index(a.rows.to, b.rows.to)},
                 {min_index(a.cols.from, b.cols.from), max_index(a.cols.to, b.cols.to)}};
}

static inline char *bytes_at(const cenn_plane *plane, ptrdiff_t i, ptrdiff_t j)
{
    return (char *)plane->data + (i * plane->stride + j) * (ptrdiff_t)cell_bytes(plane->type);
}

static inline double value_at(const cenn_plane *plane, size_t i, size_t j)
{
    const ptrdiff_t at = (ptrdiff_t)i * plane->stride + (ptrdiff_t)j;
    return plane->type == CENN_F32 ? ((float *)plane->data)[at] : ((double *)plane->data)[at];
}

static inline void set_value(const cenn_plane *plane, size_t i, size_t j, double value)
{
    const ptrdiff_t at = (ptrdiff_t)i * plane->stride + (ptrdiff_t)j;
    if (plane->type == CENN_F32)
        ((float *)plane->data)[at] = (float)value;
    else
        ((double *)plane->data)[at] = value;
}

static inline cenn_plane row_of(const cenn_plane *plane, size_t i)
{
    return (cenn_plane){bytes_at(plane, (ptrdiff_t)i, 0), plane->type, 1, plane->cols, 0};
}

static inline cenn_plane view_of(const cenn_plane *plane, Box box)
{
    return (cenn_plane){bytes_at(plane, box.rows.from, box.cols.from), plane->type,
                        (size_t)length_of(box.rows), (size_t)length_of(box.cols), plane->stride};
}

/* Fills `to` from the cell (top, left) of `from` onwards. */
static inline void copy_cells(const cenn_plane *to, const cenn_plane *from, ptrdiff_t top,
                              ptrdiff_t left)
{
    for (ptrdiff_t i = 0; i < (ptrdiff_t)to->rows; i++)
        memcpy(bytes_at(to, i, 0), bytes_at(from, top + i, left), to->cols * cell_bytes(to->type));
}

static inline bool is_finite_plane(const cenn_plane *plane)
{
    return isfinite(cenn_kernels(plane->type)->largest(plane));
}

static inline void check_finite(Checks *checks, const cenn_plane *plane)
{
    expect(checks, checks->status || is_finite_plane(plane), CENN_ERROR_NOT_FINITE);
}

#endif
