/* Moving a block of cells between a plane and registers. */
#ifndef CENN_KERNELS_PLANE_CORE_BLOCK_H
#define CENN_KERNELS_PLANE_CORE_BLOCK_H

#include "kernels/plane/core/window.h"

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

/* What happens to each sum on its way to memory. */
typedef struct {
    vec (*apply)(vec sum, vec other, vec parameter);
    const cenn_plane *other; /* may be NULL */
    real parameter;
} Finish;

INLINE vec unchanged(vec sum, vec other, vec parameter)
{
    (void)other, (void)parameter;
    return sum;
}

/* Steps down a plane's rows with one add each. */
typedef struct {
    uintptr_t address, step;
} Cursor;

INLINE Cursor cursor_at(Block block, const cenn_plane *plane)
{
    return (Cursor){(uintptr_t)cell(plane, block.i, block.j),
                    (uintptr_t)plane->stride * sizeof(real)};
}

INLINE real *next_row(Cursor *cursor)
{
    if (!__builtin_constant_p(cursor->step))
        HIDE_VALUE(cursor->address);
    real *row = (real *)cursor->address;
    cursor->address += cursor->step;
    return row;
}

INLINE void load_lanes(Block block, const cenn_plane *plane, ptrdiff_t lanes, vec cells[])
{
    Cursor cursor = cursor_at(block, plane);
    UNROLL
    for (ptrdiff_t row = 0; row < block.loop.rows; row++) {
        const real *source = next_row(&cursor);
        UNROLL
        for (ptrdiff_t v = 0; v < block.loop.vecs; v++)
            cells[row * block.loop.vecs + v] =
                row < block.rows ? vec_load_some(source + v * LANES, lanes) : vec_splat(0);
    }
}

INLINE void store_lanes(Block block, const cenn_plane *plane, ptrdiff_t lanes, const vec cells[],
                        Finish finish)
{
    const vec parameter = vec_splat(finish.parameter);
    Cursor cursor = cursor_at(block, plane),
           beside = finish.other ? cursor_at(block, finish.other) : cursor;
    UNROLL
    for (ptrdiff_t row = 0; row < block.loop.rows; row++) {
        real *target = next_row(&cursor);
        const real *source = finish.other ? next_row(&beside) : NULL;
        UNROLL
        for (ptrdiff_t v = 0; v < block.loop.vecs; v++) {
            if (row >= block.rows)
                continue;
            const vec other = finish.other ? vec_load_some(source + v * LANES, lanes) : parameter;
            vec_store_some(target + v * LANES, lanes,
                           finish.apply(cells[row * block.loop.vecs + v], other, parameter));
        }
    }
}

/* The address need not exist. */
INLINE void prefetch_bytes(uintptr_t address, size_t count)
{
    UNROLL
    for (size_t byte = 0; byte < count; byte += 64)
        __builtin_prefetch((const void *)(address + byte), 0, 2);
}

INLINE uintptr_t address_of(const cenn_plane *plane, ptrdiff_t i, ptrdiff_t j)
{
    return (uintptr_t)plane->data + (uintptr_t)(i * plane->stride + j) * sizeof(real);
}

/* Cells that do not exist become 0. */
INLINE void load_block(Block block, const cenn_plane *plane, vec cells[])
{
    if (__builtin_expect(block.lanes >= LANES, 1))
        load_lanes(block, plane, LANES, cells);
    else
        load_lanes(block, plane, block.lanes, cells);
}

INLINE void store_block_through(Block block, const cenn_plane *plane, const vec cells[],
                                Finish finish)
{
    if (__builtin_expect(block.lanes >= LANES, 1))
        store_lanes(block, plane, LANES, cells, finish);
    else
        store_lanes(block, plane, block.lanes, cells, finish);
}

INLINE void store_block(Block block, const cenn_plane *plane, const vec cells[])
{
    store_block_through(block, plane, cells, (Finish){.apply = unchanged});
}

#endif
