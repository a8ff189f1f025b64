/* Moving a block of cells between a plane and registers. */
#ifndef CENN_KERNELS_PLANE_CORE_BLOCK_H
#define CENN_KERNELS_PLANE_CORE_BLOCK_H

#include "kernels/isa/vec.h"

enum {
    MAX_BLOCK_VECS = 16
};

typedef struct {
    int rows, vecs; /* the block's size, which is a constant in each caller */
    ptrdiff_t i, j;
    ptrdiff_t lanes; /* how many lanes lie inside the plane; LANES or more means all */
} PlaneBlock;

INLINE int vecs_in(PlaneBlock block)
{
    return block.rows * block.vecs;
}

INLINE void fill_block(PlaneBlock block, vec value, vec cells[])
{
    UNROLL
    for (int c = 0; c < vecs_in(block); c++)
        cells[c] = value;
}

/* A function that is applied to each sum as it is stored. */
typedef struct {
    vec (*apply)(vec sum, vec other, vec parameter);
    /* NULL, or the plane of the function's second argument */
    const cenn_plane *other;
    real parameter;
    bool streams; /* with streaming stores, which need a block of whole cache lines */
} Finish;

INLINE vec unchanged(vec sum, vec other, vec parameter)
{
    (void)other, (void)parameter;
    return sum;
}

INLINE RowWalk walk_from(PlaneBlock block, const cenn_plane *plane)
{
    return (RowWalk){(uintptr_t)cell(plane, block.i, block.j),
                     plane->stride * (ptrdiff_t)sizeof(real), __builtin_constant_p(plane->stride)};
}

INLINE void load_lanes(PlaneBlock block, const cenn_plane *plane, ptrdiff_t lanes, vec cells[])
{
    RowWalk walk = walk_from(block, plane);
    UNROLL
    for (int row = 0; row < block.rows; row++) {
        const real *source = (real *)walk_to(&walk, row);
        UNROLL
        for (ptrdiff_t v = 0; v < block.vecs; v++)
            cells[row * block.vecs + v] = vec_load_some(source + v * LANES, lanes);
    }
}

INLINE void store_lanes(PlaneBlock block, const cenn_plane *plane, ptrdiff_t lanes,
                        const vec cells[], Finish finish)
{
    const vec parameter = vec_splat(finish.parameter);
    RowWalk walk = walk_from(block, plane),
            beside = finish.other ? walk_from(block, finish.other) : walk;
    UNROLL
    for (int row = 0; row < block.rows; row++) {
        real *target = (real *)walk_to(&walk, row);
        const real *source = finish.other ? (real *)walk_to(&beside, row) : NULL;
        UNROLL
        for (ptrdiff_t v = 0; v < block.vecs; v++) {
            const vec other = finish.other ? vec_load_some(source + v * LANES, lanes) : parameter;
            const vec result = finish.apply(cells[row * block.vecs + v], other, parameter);
            if (finish.streams)
                vec_stream(target + v * LANES, result);
            else
                vec_store_some(target + v * LANES, lanes, result);
        }
    }
}

/* Lanes that lie outside the plane become 0. */
INLINE void load_block(PlaneBlock block, const cenn_plane *plane, vec cells[])
{
    if (__builtin_expect(block.lanes >= LANES, 1))
        load_lanes(block, plane, LANES, cells);
    else
        load_lanes(block, plane, block.lanes, cells);
}

INLINE void store_block_through(PlaneBlock block, const cenn_plane *plane, const vec cells[],
                                Finish finish)
{
    if (__builtin_expect(block.lanes >= LANES, 1))
        store_lanes(block, plane, LANES, cells, finish);
    else
        store_lanes(block, plane, block.lanes, cells, finish);
}

INLINE void store_block(PlaneBlock block, const cenn_plane *plane, const vec cells[])
{
    store_block_through(block, plane, cells, (Finish){.apply = unchanged});
}

#endif
