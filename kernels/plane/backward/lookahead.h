/*
 * Fetching the next tile while this one is worked on. A tile's rows are too short for the
 * hardware's prefetchers, and asking for them all at once would only stall, so the inner loops each
 * take a part.
 */
#ifndef CENN_KERNELS_PLANE_BACKWARD_LOOKAHEAD_H
#define CENN_KERNELS_PLANE_BACKWARD_LOOKAHEAD_H

#include "kernels/plane/core/block.h"

enum {
    MAX_LOOKAHEAD_PLANES = 6,
    GROUP_TILES = 2, /* are fetched side by side, as longer runs come faster */
    GROUP_ROWS = TILE_ROWS / GROUP_TILES,
    PART_BYTES = 8 * sizeof(vec), /* narrower vectors mean more loops, and so smaller parts */
    RUN_PARTS = TILE_BYTES / PART_BYTES
};

typedef struct {
    size_t next, end; /* parts */
    uintptr_t runs[MAX_LOOKAHEAD_PLANES * TILE_ROWS];
} Lookahead;

INLINE void look_at_nothing(Lookahead *ahead)
{
    ahead->next = ahead->end = 0;
}

/* Adds a tile's worth of a plane, as GROUP_ROWS long rows from (top, left). They need not exist. */
INLINE void look_at(Lookahead *ahead, const cenn_plane *plane, ptrdiff_t top, ptrdiff_t left)
{
    uintptr_t *runs = &ahead->runs[ahead->end / RUN_PARTS], address = address_of(plane, top, left);
    const uintptr_t step = (uintptr_t)plane->stride * sizeof(real);
    for (int i = 0; i < GROUP_ROWS; i++, address += step)
        for (size_t tile = 0; tile < GROUP_TILES; tile++)
            *runs++ = address + tile * TILE_BYTES;
    ahead->end += (size_t)TILE_ROWS * RUN_PARTS;
}

INLINE void fetch_part(Lookahead *ahead)
{
    if (!ahead || ahead->next >= ahead->end)
        return;
    const size_t part = ahead->next++;
    prefetch_bytes(ahead->runs[part / RUN_PARTS] + part % RUN_PARTS * PART_BYTES, PART_BYTES);
}

#endif
