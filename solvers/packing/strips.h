/*
 * The layout of the planes that the library owns. Usually a box of one grid is cut into strips of
 * equal size, one for each lane. The vector at (i, j) of the packed plane holds cell (i, j) of
 * every strip. With four lanes:
 *
 *     the grid                 the packed plane
 *     a0 a1 a2 | b0 b1 b2
 *     a3 a4 a5 | b3 b4 b5      [a0 b0 c0 d0] [a1 b1 c1 d1] [a2 b2 c2 d2]
 *     ---------+---------      [a3 b3 c3 d3] [a4 b4 c4 d4] [a5 b5 c5 d5]
 *     c0 c1 c2 | d0 d1 d2
 *     c3 c4 c5 | d3 d4 d5
 *
 * If the strips do not divide the box evenly, some overlap their neighbours by a row or column,
 * which is then computed twice. So every lane of every vector holds a real cell.
 *
 * A grid may also be a single strip. Each lane then has a whole grid of its own, such as an image
 * of a batch. With only one lane and no ghost cells, that is a plain plane.
 *
 * There may also be more strips than lanes, so that every variant can cut a grid in the same way.
 * The grid then takes several planes, one after another, which are called its sheets:
 *
 *     16 lanes    [strips 0 to 15]
 *      8 lanes    [strips 0 to 7] [strips 8 to 15]
 *
 * A packed plane is passed around as a pointer to its vector (0, 0).
 */
#ifndef CENN_SOLVERS_PACKING_STRIPS_H
#define CENN_SOLVERS_PACKING_STRIPS_H

#include "solvers/views.h"

/* How many rows and columns a template, or a change, extends on each side of a cell. */
typedef struct {
    ptrdiff_t rows, cols;
} Reach;

/* How the rows, or the columns, are cut into strips. */
typedef struct {
    Range box;
    ptrdiff_t grid_size;
    ptrdiff_t count, length; /* the number of strips, and the cells in each */
} StripAxis;

/*
 * The strip that is s down and t across is in lane s · across.count + t. The lanes' numbers
 * continue from one sheet to the next.
 */
typedef struct {
    const Kernels *kernels;
    cenn_type type;
    StripAxis down, across;
    Reach margin; /* the room for ghost cells on each side */
    Shape shape;
    ptrdiff_t lanes, sheets;
    ptrdiff_t pitch; /* the vectors from one plane to the next */
} Strips;

/* Cuts a box into `down` rows of strips. That is a power of two, and at most the lanes. */
Strips cenn_strips_cut(const cenn_plane *grid, const Kernels *kernels, Box box, Reach margin,
                       ptrdiff_t down);

/*
 * Chooses the cut of a box that is fastest to step. `whole` is NULL, or the layout of the whole
 * grid. The result then needs no more memory than that, and has no longer rows.
 */
Strips cenn_strips_plan(const cenn_plane *grid, const Kernels *kernels, Box box, Reach margin,
                        const Strips *whole);

/* Cuts a whole grid into as many strips as the widest variant has lanes, alike in every variant. */
Strips cenn_strips_portable(const cenn_plane *grid, Reach margin);

/* Gives each lane a whole grid of this size. */
Strips cenn_strips_whole(const cenn_plane *grid, Reach margin);

/* Lays one grid out as a plain plane, for the plane kernels. */
Strips cenn_strips_plain(const cenn_plane *grid);

/* These copy some rows of every strip. `packed` points at the first vector of those rows. */
void cenn_strips_pack(const Strips *strips, Range rows, const cenn_plane *grid, void *packed);
void cenn_strips_unpack(const Strips *strips, Range rows, const void *packed,
                        const cenn_plane *grid);

static inline Reach reach_of(const cenn_plane *weights)
{
    return (Reach){(ptrdiff_t)weights->rows / 2, (ptrdiff_t)weights->cols / 2};
}

static inline Reach wider_reach(Reach a, Reach b)
{
    return (Reach){max_index(a.rows, b.rows), max_index(a.cols, b.cols)};
}

/* The grid's rows or columns that a strip holds. */
static inline Range strip_range(const StripAxis *axis, ptrdiff_t strip)
{
    const ptrdiff_t spare = length_of(axis->box) - axis->length;
    const ptrdiff_t from = axis->box.from + (strip ? strip * spare / (axis->count - 1) : 0);
    return (Range){from, from + axis->length};
}

static inline Box lane_box(const Strips *strips, ptrdiff_t lane)
{
    return (Box){strip_range(&strips->down, lane / strips->across.count % strips->down.count),
                 strip_range(&strips->across, lane % strips->across.count)};
}

static inline ptrdiff_t strip_count(const Strips *strips)
{
    return strips->down.count * strips->across.count;
}

/* The number of vectors from the first sheet to the sheet that has this lane. */
static inline ptrdiff_t sheet_offset(const Strips *strips, ptrdiff_t lane)
{
    return lane / strips->lanes * strips->pitch;
}

static inline bool strips_overlap(const StripAxis *axis)
{
    return axis->count * axis->length != length_of(axis->box);
}

static inline ptrdiff_t packed_vector_bytes(const Strips *strips)
{
    return strips->lanes * (ptrdiff_t)cell_bytes(strips->type);
}

/* The size of a plane, ghost cells included. */
static inline ptrdiff_t packed_plane_vectors(const Strips *strips)
{
    return (strips->shape.rows + 2 * strips->margin.rows) * strips->shape.stride;
}

static inline void *packed_at(const Strips *strips, const void *packed, ptrdiff_t i, ptrdiff_t j)
{
    return (char *)packed + (i * strips->shape.stride + j) * packed_vector_bytes(strips);
}

static inline Shape shape_of_rows(const Strips *strips, Range rows)
{
    return (Shape){length_of(rows), strips->shape.cols, strips->shape.stride};
}

/* Views a box of vectors as plain numbers, for the kernels that treat each number on its own. */
static inline cenn_plane packed_numbers(const Strips *strips, const void *packed, Box cells)
{
    const ptrdiff_t lanes = strips->lanes;
    return (cenn_plane){packed_at(strips, packed, cells.rows.from, cells.cols.from), strips->type,
                        (size_t)length_of(cells.rows), (size_t)(length_of(cells.cols) * lanes),
                        strips->shape.stride * lanes};
}

static inline void *vectors_after(const Strips *strips, const void *vector, ptrdiff_t count)
{
    return packed_at(strips, vector, 0, count);
}

static inline void *planes_after(const Strips *strips, const void *plane, ptrdiff_t count)
{
    return vectors_after(strips, plane, count * strips->pitch);
}

/* A grid takes one plane for each of its sheets. */
static inline void *grids_after(const Strips *strips, const void *grid, ptrdiff_t count)
{
    return planes_after(strips, grid, count * strips->sheets);
}

/* The number of vectors in a plane's memory before its cell (0, 0). */
static inline ptrdiff_t leading_vectors(const Strips *strips)
{
    return strips->margin.rows * strips->shape.stride + strips->margin.cols;
}

/* Returns the first plane in a block of memory, which must be aligned for the widest vector. */
static inline void *first_plane(const Strips *strips, const void *memory)
{
    return vectors_after(strips, memory, leading_vectors(strips));
}

/* Where a plane's memory begins, ghost cells included. */
static inline void *plane_memory(const Strips *strips, const void *plane)
{
    return vectors_after(strips, plane, -leading_vectors(strips));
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
