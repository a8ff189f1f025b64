/*
 * Planes that the library owns, for a group of images or networks that run side by side. A group of
 * several takes the lanes of the packed kernels. A group of one is a plain plane, for the others.
 * A plane is a pointer to its cell (0, 0), and planes lie one after another.
 */
#ifndef CENN_SOLVERS_BATCH_GROUP_H
#define CENN_SOLVERS_BATCH_GROUP_H

#include "solvers/batch/images.h"

typedef struct {
    const Kernels *kernels;
    cenn_type type;
    ptrdiff_t lanes, k;
    cenn_boundary boundary;
    Shape shape;
    ptrdiff_t before, cells; /* of a plane: up to its cell (0, 0), and in all */
} Group;

/*
 * Whether `count` grids like this one run faster in lanes, where `efficiency` is the share of the
 * time that is not spent packing. The answer is the same for every variant.
 */
bool cenn_prefers_lanes(const cenn_plane *grid, size_t k, size_t count, double efficiency);

Group cenn_group_plan(const cenn_plane *grid, size_t k, cenn_boundary boundary, bool in_lanes);

/* Once for each plane: sets all that lies outside its cells. */
void cenn_group_fill_margins(const Group *group, void *plane, double value);

/* After each change of a plane: copies the ghost cells, under a boundary that is not fixed. */
void cenn_group_copy_margins(const Group *group, void *plane);

/*
 * Between cells with the given stride, and the images of a batch from `first` on. Where the batch
 * runs out, the lanes repeat its last image, and so must still be equal when they are unpacked.
 */
void cenn_group_pack(const Group *group, const cenn_batch *batch, size_t first, void *cells,
                     ptrdiff_t stride);
void cenn_group_unpack(const Group *group, const void *cells, ptrdiff_t stride,
                       const cenn_batch *batch, size_t first);

static inline ptrdiff_t group_cell_bytes(const Group *group)
{
    return group->lanes * (ptrdiff_t)cell_bytes(group->type);
}

static inline size_t group_plane_bytes(const Group *group)
{
    return (size_t)(group->cells * group_cell_bytes(group));
}

static inline void *cells_after(const Group *group, const void *cell, ptrdiff_t count)
{
    return (char *)cell + count * group_cell_bytes(group);
}

static inline void *planes_after(const Group *group, const void *plane, ptrdiff_t count)
{
    return cells_after(group, plane, count * group->cells);
}

/* Of memory that is aligned to MAX_CELL_BYTES. */
static inline void *first_plane(const Group *group, const void *memory)
{
    return cells_after(group, memory, group->before);
}

/* For the kernels that work number by number. In a group of one, this is the plane itself. */
static inline cenn_plane numbers_of(const Group *group, const void *plane)
{
    return (cenn_plane){(void *)plane, group->type, (size_t)group->shape.rows,
                        (size_t)(group->shape.cols * group->lanes),
                        group->shape.stride * group->lanes};
}

static inline size_t groups_for(const Group *group, size_t count)
{
    return (count - 1) / (size_t)group->lanes + 1;
}

/* Packs images into a plane whose margins have been filled. */
static inline void group_load(const Group *group, const cenn_batch *batch, size_t first,
                              void *plane)
{
    cenn_group_pack(group, batch, first, plane, group->shape.stride);
    cenn_group_copy_margins(group, plane);
}

#endif
