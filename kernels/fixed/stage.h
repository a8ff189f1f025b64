/* Copies a tile of the inputs, with the boundary around it, into the planes of plan.h. */
#ifndef CENN_KERNELS_FIXED_STAGE_H
#define CENN_KERNELS_FIXED_STAGE_H

#include "kernels/fixed/plan.h"
#include "kernels/isa/bytes.h"

typedef struct {
    ptrdiff_t grid, top, left, rows, cols; /* of outputs */
    /* This tile and the last are whole grids, so their ghost cells are in the same places. */
    bool is_like_last;
} FixedTile;

/* The source and the target of a copy of `count` rows. */
typedef struct {
    uint8_t *to;
    const uint8_t *from;
    ptrdiff_t to_stride, from_stride, count;
} ByteRows;

/* Copies each row in pieces of `size` bytes. The last piece may overlap the one before it. */
INLINE void copy_short_rows(ByteRows rows, ptrdiff_t cols, uint8_t flip, ptrdiff_t size)
{
    for (ptrdiff_t j = 0; j < cols; j += size) {
        uint8_t *to = rows.to + min_index(j, cols - size);
        const uint8_t *from = rows.from + min_index(j, cols - size);
#pragma GCC unroll 4
        for (ptrdiff_t i = 0; i < rows.count; i++)
            copy_piece(to + i * rows.to_stride, from + i * rows.from_stride, size, flip);
    }
}

/* Stores that cross a cache line are slow, so all but a row's first and last are aligned. */
INLINE void copy_long_rows(ByteRows rows, ptrdiff_t cols, uint8_t flip)
{
    const ptrdiff_t last = cols - VECTOR_BYTES;
    const ptrdiff_t aligned = VECTOR_BYTES - (ptrdiff_t)((uintptr_t)rows.to % VECTOR_BYTES);
    for (ptrdiff_t i = 0; i < rows.count; i++) {
        uint8_t *to = rows.to + i * rows.to_stride;
        const uint8_t *from = rows.from + i * rows.from_stride;
        copy_piece(to, from, VECTOR_BYTES, flip);
        ptrdiff_t j = aligned;
        do
            copy_piece(to + j, from + j, VECTOR_BYTES, flip);
        while ((j += VECTOR_BYTES) < last);
        copy_piece(to + last, from + last, VECTOR_BYTES, flip);
    }
}

NOINLINE void copy_rows(const ByteRows *rows, ptrdiff_t cols, uint8_t flip)
{
    if (cols > 2 * (ptrdiff_t)VECTOR_BYTES)
        copy_long_rows(*rows, cols, flip);
    else if (cols >= VECTOR_BYTES)
        copy_short_rows(*rows, cols, flip, VECTOR_BYTES);
    else if (cols >= 16)
        copy_short_rows(*rows, cols, flip, 16);
    else if (cols >= 4)
        copy_short_rows(*rows, cols, flip, 4);
    else
        copy_short_rows(*rows, cols, flip, 1);
}

/*
 * Writes a fixed boundary's value at the start of each row, and from column `east` on. These stores
 * are wider than the boundary and spill into the cells and the next row, so they must come before
 * the cells are copied. They also keep undefined bytes out of a row's last lane, which is why they
 * are made under every kind of boundary.
 */
INLINE void write_side_words(uint8_t *to, ptrdiff_t pitch, ptrdiff_t rows, ptrdiff_t east,
                             uint8_t value)
{
    const ByteVec word = splat((uint32_t)(value * EACH_BYTE));
#pragma GCC unroll 4
    for (ptrdiff_t i = 0; i < rows; i++) {
        memcpy(to + i * pitch, &word, 8);
        memcpy(to + i * pitch + east, &word, 16);
    }
}

/* Copies the columns from `first` up to `end`, which lie in a boundary that is not fixed. */
INLINE void copy_ghosts(const FixedLayer *layer, ByteRows rows, ptrdiff_t first, ptrdiff_t end,
                        uint8_t flip)
{
    for (ptrdiff_t j = first; j < end; j++) {
        const ptrdiff_t col = index_showing(layer->boundaries.sides.kind, j, layer->cols);
        copy_rows(&(ByteRows){rows.to + (j - first), rows.from + col, rows.to_stride,
                              rows.from_stride, rows.count},
                  1, flip);
    }
}

/* Stages one input. Rows inside the grid are copied together, and boundary rows one by one. */
INLINE void stage_input(const FixedLayer *layer, const FixedPlan *plan, const FixedTile *tile,
                        const FixedInput *input, uint8_t *plane)
{
    const cenn_boundary ends = layer->boundaries.ends, sides = layer->boundaries.sides;
    const bool fixed_sides = sides.kind == CENN_BOUNDARY_FIXED;
    /* In a batch, the previous grid's fixed boundary is still in place unless it was rearranged. */
    const bool has_fixed_cells = tile->is_like_last && plan->lane_cols == 4;
    const ptrdiff_t north = tile->top - layer->template_rows / 2;
    const ptrdiff_t south = north + tile->rows + layer->template_rows - 1;
    const ptrdiff_t west = tile->left - layer->template_cols / 2;
    const ptrdiff_t east = west + tile->cols + layer->template_cols - 1;
    /* A lane reads up to two columns beyond the template, and multiplies them by 0. */
    const ptrdiff_t first = max_index(west, 0), end = min_index(east + 2, layer->cols);
    if (!has_fixed_cells)
        write_side_words(plane, plan->pitch, south - north, end - west,
                         (uint8_t)(fixed_sides ? (int)sides.value ^ plan->flip : 0));
    for (ptrdiff_t i = north, count; i < south; i += count, plane += count * plan->pitch) {
        const ptrdiff_t row = index_showing(ends.kind, i, layer->rows);
        count = row == i && i >= 0 ? min_index(south, layer->rows) - i : 1;
        if (row < 0) { /* the corners belong to fixed sides */
            const ptrdiff_t from = fixed_sides ? first : west;
            const ptrdiff_t to = fixed_sides ? end : max_index(end, east);
            if (!has_fixed_cells)
                memset(plane + (from - west), (int)ends.value ^ plan->flip, (size_t)(to - from));
            continue;
        }
        const uint8_t *cells = input->cells + tile->grid * input->pitch + row * input->stride;
        ByteRows rows = {plane + (first - west), cells + first, plan->pitch, input->stride, count};
        copy_rows(&rows, end - first, plan->flip);
        if (fixed_sides)
            continue;
        rows.to = plane, rows.from = cells;
        copy_ghosts(layer, rows, west, first, plan->flip);
        rows.to = plane + (end - west);
        copy_ghosts(layer, rows, end, east, plan->flip);
    }
}

typedef struct {
    ByteVec first, second;
} VecPair;

/* (a b), (c d) → (a c), (b d), in each lane. */
INLINE VecPair transpose_halves(VecPair pair)
{
    return (VecPair){(pair.first & 0xffff) | pair.second << 16,
                     pair.first >> 16 | (pair.second & 0xffff0000)};
}

/* (a b c d) → (a c), (b d), in each lane. */
INLINE VecPair widen(ByteVec bytes)
{
    typedef uint16_t Unsigned __attribute__((vector_size(VECTOR_BYTES)));
    typedef int16_t Signed __attribute__((vector_size(VECTOR_BYTES)));
    if (SIGNED_CELLS)
        return (VecPair){(ByteVec)((Signed)((Unsigned)bytes << 8) >> 8),
                         (ByteVec)((Signed)bytes >> 8)};
    return (VecPair){bytes & 0x00ff00ff, (ByteVec)((Unsigned)bytes >> 8)};
}

INLINE void store_pair(uint8_t *first, ptrdiff_t distance, VecPair pair)
{
    store(first, pair.first);
    store(first + distance, pair.second);
}

/* Converts the first layout in plan.h's drawing into any of the other three, in place. */
INLINE void rearrange(bool halves, int lane_cols, uint8_t *planes, ptrdiff_t bytes, ptrdiff_t next)
{
    const bool one_input = halves && lane_cols == 2;
#pragma GCC unroll 2
    for (uint8_t *at = planes; at < planes + bytes; at += VECTOR_BYTES) {
        const VecPair pair =
            transpose_halves(one_input ? widen(load(at)) : (VecPair){load(at), load(at + next)});
        if (lane_cols == 1) {
            store_pair(at, next, widen(pair.first));
            store_pair(at + 2 * next, next, widen(pair.second));
        } else {
            store_pair(at, next, pair);
        }
    }
}

INLINE void stage_tile(const FixedLayer *layer, const FixedPlan *plan, const FixedTile *tile,
                       uint8_t *planes)
{
    for (int n = 0; n < layer->input_count; n++)
        stage_input(layer, plan, tile, &layer->inputs[n], planes + n * plan->plane_bytes);
    /* Two spare lanes are included, or memcheck would report the last outputs as undefined. */
    const ptrdiff_t bytes = (tile->rows + layer->template_rows - 1) * plan->pitch + 8;
    if (!HAVE_DOT && plan->lane_cols == 1)
        rearrange(true, 1, planes, bytes, plan->plane_bytes);
    else if (!HAVE_DOT && plan->halves)
        rearrange(true, 2, planes, bytes, plan->plane_bytes);
    else if (plan->lane_cols == 2)
        rearrange(false, 2, planes, bytes, plan->plane_bytes);
}

#endif
