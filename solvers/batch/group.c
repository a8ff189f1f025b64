#include "solvers/batch/group.h"

enum {
    /* Three planes of this size, ghost cells included, fit in a level 2 cache. */
    MAX_PACKED_CELLS = 72 * 72
};

/* Returns the fraction of the widest variant's lanes that `count` items keep busy. */
static double share_of_lanes(size_t count, cenn_type type)
{
    const ptrdiff_t lanes = MAX_VECTOR_BYTES / (ptrdiff_t)cell_bytes(type);
    return (double)count / (double)round_up((ptrdiff_t)count, lanes);
}

static bool fits_in_lanes(const cenn_plane *grid, size_t k)
{
    return (double)(grid->rows + k) * (double)(grid->cols + k) <= MAX_PACKED_CELLS;
}

/*
 * The plane kernels lose about a quarter of their time at the edges, and more if a row leaves lanes
 * empty. They lay very short rows end to end, which gives the floor of 0.25.
 */
bool cenn_prefers_lanes(const cenn_plane *grid, size_t k, size_t count, double efficiency)
{
    return fits_in_lanes(grid, k) && efficiency * share_of_lanes(count, grid->type) >
                                         fmax(0.75 * share_of_lanes(grid->cols, grid->type), 0.25);
}

/* Cutting an image into strips wastes the overlaps, and a ghost cell costs about half a cell. */
Strips cenn_group_layout_for_channels(const cenn_plane *grid, ptrdiff_t margin, size_t count)
{
    const Strips cut = cenn_strips_portable(grid, (Reach){margin, margin});
    const double efficiency = (double)area_of(box_of(grid)) / (double)strip_count(&cut) /
                              (double)((cut.shape.rows + margin) * (cut.shape.cols + margin));
    return fits_in_lanes(grid, 2 * (size_t)margin + 1) &&
                   share_of_lanes(count, grid->type) > efficiency
               ? cenn_strips_whole(grid, cut.margin)
               : cut;
}

static void transfer(const Strips *group, const cenn_batch *batch, size_t first, void *vectors,
                     ptrdiff_t stride, bool packing)
{
    const cenn_plane image = image_of(batch, first);
    if (group->lanes == 1) {
        const cenn_plane own = {vectors, image.type, image.rows, image.cols, stride};
        copy_cells(packing ? &own : &image, packing ? &image : &own, 0, 0);
        return;
    }
    LaneGrids lanes = {.stride = image.stride};
    for (ptrdiff_t t = 0; t < group->lanes; t++)
        lanes.grids[t] =
            bytes_at(&image, 0, min_index(t, (ptrdiff_t)(batch->count - first) - 1) * batch->pitch);
    const Shape shape = {(ptrdiff_t)image.rows, (ptrdiff_t)image.cols, stride};
    if (packing)
        group->kernels->pack(shape, &lanes, vectors);
    else
        group->kernels->unpack(shape, vectors, &lanes);
}

void cenn_group_pack(const Strips *group, const cenn_batch *batch, size_t first, void *vectors,
                     ptrdiff_t stride)
{
    transfer(group, batch, first, vectors, stride, true);
}

void cenn_group_unpack(const Strips *group, const void *vectors, ptrdiff_t stride,
                       const cenn_batch *batch, size_t first)
{
    transfer(group, batch, first, (void *)vectors, stride, false);
}

void cenn_group_load(const Strips *group, const cenn_batch *batch, size_t first, void *grid)
{
    const cenn_plane image = image_of(batch, first);
    if (strip_count(group) > 1)
        cenn_strips_pack(group, (Range){0, group->shape.rows}, &image, grid);
    else
        cenn_group_pack(group, batch, first, grid, group->shape.stride);
}

void cenn_group_store(const Strips *group, const void *grid, const cenn_batch *batch, size_t first)
{
    const cenn_plane image = image_of(batch, first);
    if (strip_count(group) > 1)
        cenn_strips_unpack(group, (Range){0, group->shape.rows}, grid, &image);
    else
        cenn_group_unpack(group, grid, group->shape.stride, batch, first);
}
