/*
 * Copies a tile of the inputs, with the boundary around it, into the planes that plan.h describes.
 *
 * Ghost cells are written in whole words, which run on into the cells or the row after them. They
 * therefore come before a row's own cells, and rows are staged from north to south.
 */
#ifndef CENN_KERNELS_FIXED_STAGE_H
#define CENN_KERNELS_FIXED_STAGE_H

#include "kernels/fixed/plan.h"

typedef struct {
    ptrdiff_t grid, top, left, rows, cols; /* of outputs */
} Tile;

/* Rows on their way from one plane to another. */
typedef struct {
    uint8_t *to;
    const uint8_t *from;
    ptrdiff_t to_stride, from_stride, count;
} Rows;

/* In pieces of `size` bytes, of which the last may overlap the one before. */
INLINE void copy_short_rows(Rows rows, ptrdiff_t cols, uint8_t flip, ptrdiff_t size)
{
    for (ptrdiff_t j = 0; j < cols; j += size) {
        const ptrdiff_t col = min_index(j, cols - size);
        for (ptrdiff_t i = 0; i < rows.count; i++)
            copy_piece(rows.to + i * rows.to_stride + col, rows.from + i * rows.from_stride + col,
                       size, flip);
    }
}

/* Stores that cross a cache line are slow, so all but a row's first and last are aligned. */
INLINE void copy_rows(Rows rows, ptrdiff_t cols, uint8_t flip)
{
    const Lanes flips = splat((uint32_t)(flip * EACH_BYTE));
    const ptrdiff_t last = cols - VECTOR_BYTES;
    const ptrdiff_t aligned = VECTOR_BYTES - (ptrdiff_t)((uintptr_t)rows.to % VECTOR_BYTES);
    if (last < 0) {
        UNROLL
        for (ptrdiff_t size = 16; size > 0; size /= 2)
            if (cols >= size && (size == 16 || cols < 2 * size))
                copy_short_rows(rows, cols, flip, size);
        return;
    }
    for (ptrdiff_t i = 0; i < rows.count; i++) {
        uint8_t *to = rows.to + i * rows.to_stride;
        const uint8_t *from = rows.from + i * rows.from_stride;
        store(to, load(from) ^ flips);
        if (last == 0)
            continue;
        for (ptrdiff_t j = aligned; j < last; j += VECTOR_BYTES)
            store(to + j, load(from + j) ^ flips);
        store(to + last, load(from + last) ^ flips);
    }
}

/* A word that starts with the ghost cells from column `col` on, west of the row or east of it. */
INLINE uint64_t ghosts_of(cenn_boundary_kind kind, const uint8_t *row, ptrdiff_t cols,
                          ptrdiff_t col)
{
    if (kind == CENN_BOUNDARY_ZERO_FLUX)
        return row[col < 0 ? 0 : cols - 1] * EACH_BYTE;
    uint64_t word = 0;
    if (cols >= 8) {
        memcpy(&word, col < 0 ? row + cols - 8 : row, sizeof word);
        return col < 0 ? word >> 8 * (8 + col) : word;
    }
    for (ptrdiff_t j = wrapped(col, cols), byte = 0; byte < 8; byte++, j = j + 1 < cols ? j + 1 : 0)
        word |= (uint64_t)row[j] << 8 * byte;
    return word;
}

/* The staged rows show the columns from `west` up to `east`. `value` is a fixed boundary's. */
INLINE void write_ghosts(Rows rows, cenn_boundary_kind kind, uint8_t value, uint8_t flip,
                         ptrdiff_t cols, ptrdiff_t west, ptrdiff_t east)
{
    const bool fixed = kind == CENN_BOUNDARY_FIXED;
    for (ptrdiff_t i = 0; i < rows.count; i++) {
        uint8_t *to = rows.to + i * rows.to_stride;
        const uint8_t *row = fixed ? NULL : rows.from + i * rows.from_stride;
        if (west < 0) {
            const uint64_t word =
                (fixed ? value * EACH_BYTE : ghosts_of(kind, row, cols, west)) ^ flip * EACH_BYTE;
            memcpy(to, &word, sizeof word);
        }
        if (east > cols) {
            const uint64_t word =
                (fixed ? value * EACH_BYTE : ghosts_of(kind, row, cols, cols)) ^ flip * EACH_BYTE;
            const uint64_t words[2] = {word,
                                       word}; /* so that a last lane holds no undefined byte */
            memcpy(to + cols - west, words, sizeof words);
        }
    }
}

/* Where rows.from is NULL, the rows lie in a fixed boundary. */
static void stage_rows(const FixedLayer *layer, uint8_t flip, const Tile *tile, const Rows *given)
{
    Rows rows = *given;
    const cenn_boundary ends = layer->boundaries.ends, sides = layer->boundaries.sides;
    const ptrdiff_t cols = layer->cols, west = tile->left - layer->template_cols / 2;
    const ptrdiff_t east = west + tile->cols + margin_of(layer);
    if (sides.kind == CENN_BOUNDARY_FIXED || !rows.from) {
        const int value = (int)(sides.kind == CENN_BOUNDARY_FIXED ? sides.value : ends.value);
        write_ghosts(rows, CENN_BOUNDARY_FIXED, (uint8_t)value, flip, cols, west, east);
    } else if (sides.kind == CENN_BOUNDARY_ZERO_FLUX) {
        write_ghosts(rows, CENN_BOUNDARY_ZERO_FLUX, 0, flip, cols, west, east);
    } else {
        write_ghosts(rows, CENN_BOUNDARY_PERIODIC, 0, flip, cols, west, east);
    }
    const ptrdiff_t first = max_index(west, 0), count = min_index(east, cols) - first;
    rows.to += first - west;
    if (rows.from) {
        rows.from += first;
        copy_rows(rows, count, flip);
    } else {
        memset(rows.to, (int)ends.value ^ flip, (size_t)count);
    }
}

/* The rows inside the grid go together, and those of the boundary one by one. */
INLINE void stage_input(const FixedLayer *layer, const Plan *plan, const Tile *tile,
                        const FixedInput *input, uint8_t *plane)
{
    const uint8_t *cells = input->cells + tile->grid * input->pitch;
    const ptrdiff_t north = tile->top - layer->template_rows / 2;
    const ptrdiff_t south = north + tile->rows + layer->template_rows - 1;
    for (ptrdiff_t i = north; i < south;) {
        const ptrdiff_t row = index_showing(layer->boundaries.ends.kind, i, layer->rows);
        const bool inside = i >= 0 && i < layer->rows;
        const Rows rows = {plane + (i - north) * plan->pitch,
                           row < 0 ? NULL : cells + row * input->stride, plan->pitch, input->stride,
                           inside ? min_index(south, layer->rows) - i : 1};
        stage_rows(layer, plan->flip, tile, &rows);
        i += rows.count;
    }
}

typedef struct {
    Lanes first, second;
} Pair;

/* (a b), (c d) → (a c), (b d), in each lane. */
INLINE Pair transpose_halves(Pair pair)
{
    return (Pair){(pair.first & 0xffff) | pair.second << 16,
                  pair.first >> 16 | (pair.second & 0xffff0000)};
}

/* (a b c d) → (a c), (b d), in each lane. */
INLINE Pair widen(Lanes bytes)
{
    typedef uint16_t Unsigned __attribute__((vector_size(VECTOR_BYTES)));
    typedef int16_t Signed __attribute__((vector_size(VECTOR_BYTES)));
    if (SIGNED_CELLS)
        return (Pair){(Lanes)((Signed)((Unsigned)bytes << 8) >> 8), (Lanes)((Signed)bytes >> 8)};
    return (Pair){bytes & 0x00ff00ff, (Lanes)((Unsigned)bytes >> 8)};
}

INLINE void store_pair(uint8_t *first, ptrdiff_t distance, Pair pair)
{
    store(first, pair.first);
    store(first + distance, pair.second);
}

/* Turns the first layout into any of the others, in place. */
INLINE void rearrange(const Plan *plan, ptrdiff_t bytes, uint8_t *planes)
{
    const ptrdiff_t next = plan->plane_bytes;
    const bool halves = !HAVE_DOT && plan->halves, one_input = halves && plan->lane_cols == 2;
    for (uint8_t *at = planes; at < planes + bytes; at += VECTOR_BYTES) {
        const Pair pair =
            transpose_halves(one_input ? widen(load(at)) : (Pair){load(at), load(at + next)});
        if (halves && !one_input) {
            store_pair(at, next, widen(pair.first));
            store_pair(at + 2 * next, next, widen(pair.second));
        } else {
            store_pair(at, next, pair);
        }
    }
}

INLINE void stage_tile(const FixedLayer *layer, const Plan *plan, const Tile *tile, uint8_t *planes)
{
    for (int n = 0; n < layer->input_count; n++)
        stage_input(layer, plan, tile, &layer->inputs[n], planes + n * plan->plane_bytes);
    if (plan->lane_cols < 4)
        rearrange(plan, (tile->rows + layer->template_rows - 1) * plan->pitch, planes);
}

/* True if one tile holds a whole grid, and leaves behind ghost cells that suit the next grid. */
INLINE bool keeps_ghosts(const FixedLayer *layer, const Plan *plan, const Tile *tile)
{
    return tile->rows == layer->rows && tile->cols == layer->cols && plan->lane_cols == 4 &&
           layer->boundaries.ends.kind == CENN_BOUNDARY_FIXED &&
           layer->boundaries.sides.kind == CENN_BOUNDARY_FIXED;
}

INLINE void stage_cells_alone(const FixedLayer *layer, const Plan *plan, const Tile *tile,
                              uint8_t *planes)
{
    uint8_t *corner = planes + layer->template_rows / 2 * plan->pitch + layer->template_cols / 2;
    for (int n = 0; n < layer->input_count; n++) {
        const FixedInput *input = &layer->inputs[n];
        copy_rows((Rows){corner + n * plan->plane_bytes, input->cells + tile->grid * input->pitch,
                         plan->pitch, input->stride, tile->rows},
                  tile->cols, plan->flip);
    }
}

#endif
