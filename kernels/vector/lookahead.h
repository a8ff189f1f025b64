/*
 * Fetching the next tile while this one is worked on. A tile's rows are too short for the
 * hardware's prefetchers, and asking for them all at once would only stall, so the inner loops each
 * take a part.
 */
#ifndef CENN_KERNELS_VECTOR_LOOKAHEAD_H
#define CENN_KERNELS_VECTOR_LOOKAHEAD_H

#include "kernels/vector/block.h"

enum {
    MAX_LOOKAHEAD_PLANES = 6,
    PART_BYTES = 8 * sizeof(vec), /* narrower vectors mean more loops, and so smaller parts */
    ROW_PARTS = TILE_BYTES / PART_BYTES
};

typedef struct {
    size_t next, end; /* parts */
    uintptr_t rows[MAX_LOOKAHEAD_PLANES * TILE_ROWS];
} Lookahead;

INLINE void look_at_nothing(Lookahead *ahead)
{
    ahead->next = ahead->end = 0;
}

/* Adds the tile of a plane that starts at (top, left), which need not exist. */
INLINE void look_at(Lookahead *ahead, const cenn_plane *plane, ptrdiff_t top, ptrdiff_t left)
{
    uintptr_t *rows = &ahead->rows[ahead->end / ROW_PARTS], address = address_of(plane, top, left);
    const uintptr_t step = (uintptr_t)plane->stride * sizeof(real);
#pragma GCC unroll 8
    for (int i = 0; i < TILE_ROWS; i++, address += step)
        rows[i] = address;
    ahead->end += (size_t)TILE_ROWS * ROW_PARTS;
}

INLINE void fetch_part(Lookahead *ahead)
{
    if (!ahead || ahead->next >= ahead->end)
        return;
    const size_t part = ahead->next++;
    prefetch_bytes(ahead->rows[part / ROW_PARTS] + part % ROW_PARTS * PART_BYTES, PART_BYTES);
}

#endif
