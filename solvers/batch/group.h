/*
 * A group is a set of images or networks that are computed side by side. It has one of three
 * layouts:
 *
 *     a whole grid in each lane    several images or networks, for the packed kernels
 *     a plain plane                one image or network, for the plane kernels
 *     a strip in each lane         one image with channels, if too few others could fill the lanes
 */
#ifndef CENN_SOLVERS_BATCH_GROUP_H
#define CENN_SOLVERS_BATCH_GROUP_H

#include "solvers/batch/images.h"
#include "solvers/packing/ghosts.h"

/*
 * Returns whether `count` grids like this one run faster with one in each lane. `efficiency` is the
 * fraction of the time that is not spent on packing. The answer is the same for every variant.
 */
bool cenn_prefers_lanes(const cenn_plane *grid, size_t k, size_t count, double efficiency);

/* Chooses the layout for `count` images with channels. Every variant makes the same choice. */
Strips cenn_group_layout_for_channels(const cenn_plane *grid, ptrdiff_t margin, size_t count);

/*
 * These copy the images of a batch, from `first` on, to or from vectors with the given row stride.
 * If the batch runs out, the remaining lanes repeat its last image. They are all unpacked to that
 * image, so they must still be equal by then.
 */
void cenn_group_pack(const Strips *group, const cenn_batch *batch, size_t first, void *vectors,
                     ptrdiff_t stride);
void cenn_group_unpack(const Strips *group, const void *vectors, ptrdiff_t stride,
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

/* Adds all the other images of the batch to its first, in order. */
static inline void add_images(const Kernels *kernels, const cenn_batch *batch)
{
    for (size_t n = 1; n < batch->count; n++) {
        const cenn_plane image = image_of(batch, n);
        add_plane(kernels, &image, &batch->first);
    }
}

/* These copy one group's images, from `first` on, to or from a grid. They skip its ghost cells. */
void cenn_group_load(const Strips *group, const cenn_batch *batch, size_t first, void *grid);
void cenn_group_store(const Strips *group, const void *grid, const cenn_batch *batch, size_t first);

#endif
