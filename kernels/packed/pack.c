/*
 * Packing, unpacking and the copying of ghost cells. Packing loads LANES cells from each lane's
 * grid, and transposes that square of numbers into LANES vectors.
 */
#include "kernels/packed/cursor.h"

INLINE void transpose(vec v[LANES])
{
    UNROLL
    for (int half = LANES / 2; half > 0; half >>= 1) {
        UNROLL
        for (int t = 0; t < LANES; t++)
            if (!(t & half))
                vec_exchange(&v[t], &v[t | half], half);
    }
}

/* Packs `count` cells of each lane's grid, from `offset` on. */
INLINE void pack_square(const LaneGrids *lanes, ptrdiff_t offset, ptrdiff_t count, real *packed,
                        Cursor *cursor)
{
    vec v[LANES];
    UNROLL
    for (int t = 0; t < LANES; t++)
        v[t] = vec_load_some((real *)lanes->grids[t] + offset, count);
    transpose(v);
    UNROLL
    for (int c = 0; c < LANES; c++)
        if (c < count)
            vec_store(packed + next_vector(cursor), v[c]);
}

INLINE void unpack_square(const LaneGrids *lanes, ptrdiff_t offset, ptrdiff_t count, real *packed,
                          Cursor *cursor)
{
    vec v[LANES];
    UNROLL
    for (int c = 0; c < LANES; c++)
        v[c] = c < count ? vec_load(packed + next_vector(cursor)) : vec_splat(0);
    transpose(v);
    UNROLL
    for (int t = 0; t < LANES; t++)
        vec_store_some((real *)lanes->grids[t] + offset, count, v[t]);
}

typedef void MoveSquare(const LaneGrids *lanes, ptrdiff_t offset, ptrdiff_t count, real *packed,
                        Cursor *cursor);

/* Rows with no gaps between them count as one long row, so short rows too fill the squares. */
INLINE void each_square(MoveSquare *square, Shape shape, const LaneGrids *lanes, real *packed)
{
    const bool gapless = lanes->stride == shape.cols;
    const ptrdiff_t runs = gapless ? 1 : shape.rows,
                    length = gapless ? shape.rows * shape.cols : shape.cols;
    Cursor cursor = first_vector(shape);
    for (ptrdiff_t run = 0; run < runs; run++) {
        ptrdiff_t j = 0;
        for (; j + LANES <= length; j += LANES)
            square(lanes, run * lanes->stride + j, LANES, packed, &cursor);
        if (j < length)
            square(lanes, run * lanes->stride + j, length - j, packed, &cursor);
    }
}

/* Packs one grid into every lane, as when a team of networks sees the same image. */
INLINE void broadcast(Shape shape, const LaneGrids *lanes, real *packed)
{
    const real *row = lanes->grids[0];
    for (ptrdiff_t i = 0; i < shape.rows;
         i++, row += lanes->stride, packed += shape.stride * LANES) {
#pragma GCC unroll 4
        for (ptrdiff_t j = 0; j < shape.cols; j++)
            vec_store(packed + j * LANES, vec_splat(row[j]));
    }
}

void KERNEL(pack)(Shape shape, const LaneGrids *lanes, void *packed)
{
    bool shared = true;
    for (int t = 1; t < LANES; t++)
        shared &= lanes->grids[t] == lanes->grids[0];
    if (shared)
        broadcast(shape, lanes, packed);
    else
        each_square(pack_square, shape, lanes, packed);
}

void KERNEL(unpack)(Shape shape, const void *packed, const LaneGrids *lanes)
{
    each_square(unpack_square, shape, lanes, (real *)packed);
}

void KERNEL(copy_ghosts)(const GhostCopy *copies, size_t count, void *packed, ptrdiff_t length,
                         ptrdiff_t spacing)
{
    for (const GhostCopy *copy = copies; copy < copies + count; copy++) {
        const Shift shift = shift_of_words(copy->words);
        real *ghosts = (real *)packed + copy->ghost * LANES;
        const real *sources = (real *)packed + copy->source * LANES;
        for (ptrdiff_t c = 0; c < length * spacing * LANES; c += spacing * LANES)
            vec_store(ghosts + c,
                      vec_shift_into(vec_load(ghosts + c), vec_load(sources + c), shift));
    }
}
