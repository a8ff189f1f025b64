/* Finding cells, inside a plane and beyond its edges. Coordinates are signed. */
#ifndef CENN_KERNELS_CELLS_H
#define CENN_KERNELS_CELLS_H

#include "kernels/integers.h"
#include "kernels/variant.h"

static inline ptrdiff_t rows_of(const cenn_plane *plane)
{
    return (ptrdiff_t)plane->rows;
}

static inline ptrdiff_t cols_of(const cenn_plane *plane)
{
    return (ptrdiff_t)plane->cols;
}

static inline real *cell(const cenn_plane *plane, ptrdiff_t i, ptrdiff_t j)
{
    return (real *)plane->data + (i * plane->stride + j);
}

static inline bool is_inside(const cenn_plane *plane, ptrdiff_t i, ptrdiff_t j)
{
    return (size_t)i < plane->rows && (size_t)j < plane->cols;
}

static inline ptrdiff_t template_size(const cenn_layer *layer)
{
    return rows_of(layer->a.data ? &layer->a : &layer->b);
}

static inline bool is_zero_boundary(cenn_boundary boundary)
{
    return boundary.kind == CENN_BOUNDARY_FIXED && boundary.value == 0;
}

/* The row or column that a zero-flux or periodic boundary shows at `index`. */
static inline ptrdiff_t source_index(cenn_boundary_kind kind, ptrdiff_t index, ptrdiff_t count)
{
    return kind == CENN_BOUNDARY_ZERO_FLUX ? clamp_index(index, 0, count - 1)
                                           : wrapped(index, count);
}

/* The cell that shows at (i, j), or NULL where that is the fixed value. */
static inline real *cell_showing(const cenn_plane *plane, cenn_boundary_kind kind, ptrdiff_t i,
                                 ptrdiff_t j)
{
    if (is_inside(plane, i, j))
        return cell(plane, i, j);
    if (kind == CENN_BOUNDARY_FIXED)
        return NULL;
    return cell(plane, source_index(kind, i, rows_of(plane)),
                source_index(kind, j, cols_of(plane)));
}

#endif
