/* Planes of one layout, one after another in memory. A plane is a pointer to its cell (0, 0). */
#ifndef CENN_SOLVERS_PACKING_PLANES_H
#define CENN_SOLVERS_PACKING_PLANES_H

#include "solvers/packing/strips.h"

static inline void *cells_after(const Strips *strips, const void *cell, ptrdiff_t count)
{
    return packed_at(strips, cell, 0, count);
}

static inline void *planes_after(const Strips *strips, const void *plane, ptrdiff_t count)
{
    return cells_after(strips, plane, count * strips->pitch);
}

/* A grid takes one plane for each of its sheets. */
static inline void *grids_after(const Strips *strips, const void *grid, ptrdiff_t count)
{
    return planes_after(strips, grid, count * strips->sheets);
}

/* The number of vectors in a plane's memory before its cell (0, 0). */
static inline ptrdiff_t leading_cells(const Strips *strips)
{
    return strips->margin.rows * strips->shape.stride + strips->margin.cols;
}

/* Returns the first plane in a block of memory, which must be aligned for the widest vector. */
static inline void *first_plane(const Strips *strips, const void *memory)
{
    return cells_after(strips, memory, leading_cells(strips));
}

/* Where a plane's memory begins, ghost cells included. */
static inline void *plane_memory(const Strips *strips, const void *plane)
{
    return cells_after(strips, plane, -leading_cells(strips));
}

static inline size_t plane_bytes(const Strips *strips)
{
    return (size_t)(strips->pitch * packed_vector_bytes(strips));
}

/* Views a packed plane as plain numbers, for the kernels that treat each number on its own. */
static inline cenn_plane numbers_of(const Strips *strips, const void *plane)
{
    return (cenn_plane){(void *)plane, strips->type, (size_t)strips->shape.rows,
                        (size_t)(strips->shape.cols * strips->lanes),
                        strips->shape.stride * strips->lanes};
}

/* sum += term */
static inline void add_plane(const Kernels *kernels, const cenn_plane *term, const cenn_plane *sum)
{
    kernels->update(-1, term, sum, sum);
}

#endif
