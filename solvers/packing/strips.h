/*
 * The one layout of the planes that the library owns. Usually it is a box of one grid, cut into a
 * strip for each lane. The strips stand in rows and columns, and are all of one size. Where that
 * does not divide the box, some overlap their neighbours by a cell and compute it twice, so every
 * lane of every packed cell is a true cell.
 *
 * A grid may also be a single strip. Each lane then has a whole grid of its own, such as an image
 * of a batch. With only one lane and no ghost cells, that is a plain plane.
 *
 * There may also be more strips than lanes, so that every variant can cut a grid in the same way.
 * The grid then takes several planes, one after another, which are called its sheets.
 */
#ifndef CENN_SOLVERS_PACKING_STRIPS_H
#define CENN_SOLVERS_PACKING_STRIPS_H

#include "solvers/views.h"

/* How many cells away something is felt. */
typedef struct {
    ptrdiff_t rows, cols;
} Reach;

typedef struct {
    Range box;
    ptrdiff_t grid_size;
    ptrdiff_t count, length; /* of the strips */
} Axis;

/* Lane s · across.count + t holds strip s down and t across. Lanes count on from sheet to sheet. */
typedef struct {
    const Kernels *kernels;
    cenn_type type;
    Axis down, across;
    Reach margin; /* of ghost cells */
    Shape shape;
    ptrdiff_t lanes, sheets;
    ptrdiff_t pitch; /* in cells, between planes that lie one after another */
} Strips;

/* With `down` strips one above the other, a power of two up to the lanes. */
Strips cenn_strips_cut(const cenn_plane *grid, const Kernels *kernels, Box box, Reach margin,
                       ptrdiff_t down);

/*
 * The arrangement that steps fastest. With `whole`, the plan for the whole grid, it takes no more
 * room than that does, and has no longer rows.
 */
Strips cenn_strips_plan(const cenn_plane *grid, const Kernels *kernels, Box box, Reach margin,
                        const Strips *whole);

/* The whole grid in as many strips as the widest variant has lanes, cut alike by every variant. */
Strips cenn_strips_portable(const cenn_plane *grid, Reach margin);

/* A whole grid of this size in each lane. */
Strips cenn_strips_whole(const cenn_plane *grid, Reach margin);

/* One grid as a plain plane, for the plane kernels. */
Strips cenn_strips_plain(const cenn_plane *grid);

/* `packed` is the cell at the start of `rows`. */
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
static inline Range strip_range(const Axis *axis, ptrdiff_t strip)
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

/* How many cells after the first sheet a lane's own sheet lies. */
static inline ptrdiff_t sheet_offset(const Strips *strips, ptrdiff_t lane)
{
    return lane / strips->lanes * strips->pitch;
}

static inline bool strips_overlap(const Axis *axis)
{
    return axis->count * axis->length != length_of(axis->box);
}

static inline ptrdiff_t packed_vector_bytes(const Strips *strips)
{
    return strips->lanes * (ptrdiff_t)cell_bytes(strips->type);
}

/* Ghost cells included. */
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

/* Packed cells as a plane of numbers, for the kernels that work number by number. */
static inline cenn_plane packed_numbers(const Strips *strips, const void *packed, Box cells)
{
    const ptrdiff_t lanes = strips->lanes;
    return (cenn_plane){packed_at(strips, packed, cells.rows.from, cells.cols.from), strips->type,
                        (size_t)length_of(cells.rows), (size_t)(length_of(cells.cols) * lanes),
                        strips->shape.stride * lanes};
}

#endif
