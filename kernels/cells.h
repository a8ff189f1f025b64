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

static inline cenn_plane plane_at(const real *cells, ptrdiff_t rows, ptrdiff_t cols,
                                  ptrdiff_t stride)
{
    return (cenn_plane){(real *)cells, BY_TYPE(CENN_F32, CENN_F64), (size_t)rows, (size_t)cols,
                        stride};
}

/* See the order of sums in table.h. */
static inline bool is_narrow(const cenn_plane *grid)
{
    return grid->rows > NARROW_ROWS && grid->cols < NARROW_BYTES / sizeof(real);
}

#endif
