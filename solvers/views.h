/* Cells and rectangles of planes, whatever their type. */
#ifndef CENN_SOLVERS_VIEWS_H
#define CENN_SOLVERS_VIEWS_H

#include <math.h>
#include <string.h>

#include "dispatch/api/checks.h"
#include "dispatch/cpu/variants.h"
#include "kernels/integers.h"

/* [from, to) */
typedef struct {
    ptrdiff_t from, to;
} Range;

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

/* May come out empty, or reversed. */
static inline Range common(Range a, Range b)
{
    return (Range){max_index(a.from, b.from), min_index(a.to, b.to)};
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

/* Fills `to` from the cell (top, left) of `from` onwards, wrapping around its edges. */
static inline void copy_cells(const cenn_plane *to, const cenn_plane *from, ptrdiff_t top,
                              ptrdiff_t left)
{
    const ptrdiff_t cols = (ptrdiff_t)to->cols, period = (ptrdiff_t)from->cols;
    for (ptrdiff_t i = 0; i < (ptrdiff_t)to->rows; i++) {
        const ptrdiff_t row = wrapped(top + i, (ptrdiff_t)from->rows);
        for (ptrdiff_t j = 0, run; j < cols; j += run) {
            const ptrdiff_t column = wrapped(left + j, period);
            run = min_index(cols - j, period - column);
            memcpy(bytes_at(to, i, j), bytes_at(from, row, column),
                   (size_t)run * cell_bytes(to->type));
        }
    }
}

static inline bool is_finite_plane(const cenn_plane *plane)
{
    return isfinite(cenn_kernels(plane->type)->largest(plane));
}

static inline bool same_bits(const cenn_plane *a, const cenn_plane *b)
{
    for (ptrdiff_t i = 0; i < (ptrdiff_t)a->rows; i++)
        if (memcmp(bytes_at(a, i, 0), bytes_at(b, i, 0), a->cols * cell_bytes(a->type)) != 0)
            return false;
    return true;
}

#endif
