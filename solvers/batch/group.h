/*
 * A group of images or networks that run side by side, each a whole grid. A group of several takes
 * the lanes of the packed kernels. A group of one is a plain plane, for the others.
 * An image with channels that has too few others beside it fills the lanes with its own strips.
 */
#ifndef CENN_SOLVERS_BATCH_GROUP_H
#define CENN_SOLVERS_BATCH_GROUP_H

#include "solvers/batch/images.h"
#include "solvers/packing/ghosts.h"
#include "solvers/packing/planes.h"

/*
 * Whether `count` grids like this one run faster in lanes, where `efficiency` is the share of the
 * time that is not spent packing. The answer is the same for every variant.
 */
bool cenn_prefers_lanes(const cenn_plane *grid, size_t k, size_t count, double efficiency);

/* For `count` images with channels. The choice is the same for every variant. */
Strips cenn_group_layout_for_channels(const cenn_plane *grid, ptrdiff_t margin, size_t count);

/*
 * Between cells with the given stride, and the images of a batch from `first` on. Where the batch
 * runs out, the lanes repeat its last image, and so must still be equal when they are unpacked.
 */
void cenn_group_pack(const Strips *group, const cenn_batch *batch, size_t first, void *cells,
                     ptrdiff_t stride);
void cenn_group_unpack(const Strips *group, const void *cells, ptrdiff_t stride,
                       const cenn_batch *batch, size_t first);

static inline Strips group_layout(const cenn_plane *grid, ptrdiff_t k, bool in_lanes)
{
    return in_lanes ? cenn_strips_whole(grid, (Reach){k / 2, k / 2}) : cenn_strips_plain(grid);
}

static inline ptrdiff_t images_per_group(const Strips *group)
{
    return strip_count(group) > 1 ? 1 : group->lanes;
}

static inline size_t groups_for(const Strips *group, size_t count)
{
    return (count - 1) / (size_t)images_per_group(group) + 1;
}

/* Adds the others to the first, in order. */
static inline void add_images(const Kernels *kernels, const cenn_batch *batch)
{
    for (size_t n = 1; n < batch->count; n++) {
        const cenn_plane image = image_of(batch, n);
        add_plane(kernels, &image, &batch->first);
    }
}

/* Packs images into a grid whose ghost cells hold any fixed boundary already. */
void cenn_group_load(const Ghosts *ghosts, const cenn_batch *batch, size_t first, void *grid);
void cenn_group_store(const Strips *group, const void *grid, const cenn_batch *batch, size_t first);

#endif
