/* Moving a block of cells between a plane and registers. */
#ifndef CENN_KERNELS_VECTOR_BLOCK_H
#define CENN_KERNELS_VECTOR_BLOCK_H

#include "kernels/vector/window.h"

typedef struct {
    Loop loop;
    ptrdiff_t i, j;
    ptrdiff_t rows;  /* that exist */
    ptrdiff_t lanes; /* that exist, or more than LANES */
} Block;

INLINE int vecs_in(Block block)
{
    return block.loop.rows * block.loop.vecs;
}

INLINE void fill_block(Block block, vec value, vec cells[])
{
    UNROLL
    for (int c = 0; c < vecs_in(block); c++)
        cells[c] = value;
}

/* Applied to each vector on its way to memory. */
typedef vec Finish(vec sum, vec parameter);

INLINE vec unchanged(vec sum, vec parameter)
{
    (void)parameter;
    return sum;
}

/* Loads if `finish` is NULL, and stores otherwise. */
INLINE void move_cells(Block block, const cenn_plane *plane, ptrdiff_t lanes, vec cells[],
                       Finish *finish, vec parameter)
{
    const uintptr_t step = (uintptr_t)plane->stride * sizeof(real);
    uintptr_t address = (uintptr_t)cell(plane, block.i, block.j);
    UNROLL
    for (int row = 0; row < block.loop.rows; row++, address += step) {
        if (!__builtin_constant_p(step))
            HIDE_VALUE(address);
        UNROLL
        for (ptrdiff_t v = 0; v < block.loop.vecs; v++) {
            vec *own = &cells[(ptrdiff_t)row * block.loop.vecs + v];
            real *at = (real *)(address + (size_t)v * sizeof(vec));
            if (!finish)
                *own = row < block.rows ? vec_load_some(at, lanes) : vec_splat(0);
            else if (row < block.rows)
                vec_store_some(at, lanes, finish(*own, parameter));
        }
    }
}

/* Cells that do not exist become 0. */
INLINE void load_block(Block block, const cenn_plane *plane, vec cells[])
{
    if (__builtin_expect(block.lanes >= LANES, 1))
        move_cells(block, plane, LANES, cells, NULL, vec_splat(0));
    else
        move_cells(block, plane, block.lanes, cells, NULL, vec_splat(0));
}

INLINE void store_block_through(Block block, const cenn_plane *plane, vec cells[], Finish *finish,
                                vec parameter)
{
    if (__builtin_expect(block.lanes >= LANES, 1))
        move_cells(block, plane, LANES, cells, finish, parameter);
    else
        move_cells(block, plane, block.lanes, cells, finish, parameter);
}

INLINE void store_block(Block block, const cenn_plane *plane, vec cells[])
{
    store_block_through(block, plane, cells, unchanged, vec_splat(0));
}

#endif
