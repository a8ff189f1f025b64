/* Helpers for addressing the cells of a plane with signed coordinates. */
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

/* A narrow grid is summed in an order of its own, which table.h describes. */
static inline bool is_narrow(const cenn_plane *grid)
{
    return grid->rows > NARROW_ROWS && grid->cols < NARROW_BYTES / sizeof(real);
}

#endif
