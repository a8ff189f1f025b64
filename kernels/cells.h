/* Finding cells, inside a plane and beyond its edges. Coordinates are signed. */
#ifndef CENN_KERNELS_CELLS_H
#define CENN_KERNELS_CELLS_H

#include "kernels/boundary.h"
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

static inline ptrdiff_t template_size(const cenn_layer *layer)
{
    return rows_of(layer->a.data ? &layer->a : &layer->b);
}

/* See the order of sums in table.h. */
static inline bool is_narrow(const cenn_plane *grid)
{
    return grid->rows > NARROW_ROWS && grid->cols < NARROW_BYTES / sizeof(real);
}

static inline bool is_long_row(const cenn_plane *grid)
{
    return grid->rows == 1 && grid->cols > LONG_ROW_COLS;
}

/* The cell that shows at (i, j), or NULL where that is the fixed value. */
static inline real *cell_showing(const cenn_plane *plane, cenn_boundary_kind kind, ptrdiff_t i,
                                 ptrdiff_t j)
{
    if (__builtin_expect((size_t)i < plane->rows && (size_t)j < plane->cols, 1))
        return cell(plane, i, j);
    if (kind == CENN_BOUNDARY_FIXED)
        return NULL;
    return cell(plane, index_showing(kind, i, rows_of(plane)),
                index_showing(kind, j, cols_of(plane)));
}

static inline bool has_edge_gradients(cenn_boundary boundary)
{
    return boundary.kind != CENN_BOUNDARY_PERIODIC && !is_zero_boundary(boundary);
}

#endif
