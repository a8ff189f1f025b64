/*
 * Grids whose rows would leave half of the lanes empty. Their rows are laid end to end, a chunk at
 * a time, and vectors run on from one into the next. A tap is then a load at one offset, but for
 * the lanes in which it leaves the grid at a side:
 *
 *     column          0    1  2  3  4
 *     a western tap  +4   −1 −1 −1 −1     if periodic
 *
 * Those lanes keep their old sums, and unless the boundary is 0, get passes of their own. Every tap
 * needs a load of its own, so this reaches a third of the peak.
 */
#ifndef CENN_KERNELS_PLANE_CORE_FLAT_H
#define CENN_KERNELS_PLANE_CORE_FLAT_H

#include "kernels/plane/core/halo.h"

enum {
    FLAT_VECS = 4,
    FLAT_BLOCK = FLAT_VECS * LANES,
    FLAT_MAX_COLS = SUM_LANES / 2,
    FLAT_HALO = ((MAX_RADIUS + 1) * FLAT_MAX_COLS + LANES - 1) / LANES * LANES
};

typedef struct {
    ptrdiff_t k, cols, cells;
    cenn_boundary boundary;
    ptrdiff_t first, count; /* the chunk's cells */
    vec columns, advance;   /* of the chunk's first cells, and from a vector to the next */
} Flat;

typedef struct {
    _Alignas(vec) real cells[FLAT_HALO + CHUNK_CELLS + FLAT_HALO + LANES];
} Chunk;

/* `by` is less than a row. */
INLINE vec columns_after(const Flat *flat, vec columns, vec by)
{
    const vec cols = vec_splat((real)flat->cols), sum = vec_add(columns, by);
    return vec_if_less(sum, cols, sum, vec_sub(sum, cols));
}

INLINE Flat start_flat(const cenn_plane *grid, ptrdiff_t k, cenn_boundary boundary)
{
#define COLUMNS(n)                                                                          \
    {                                                                                       \
        0, 1 % (n), 2 % (n), 3 % (n), 4 % (n), 5 % (n), 6 % (n), 7 % (n), 8 % (n), 9 % (n), \
            10 % (n), 11 % (n), 12 % (n), 13 % (n), 14 % (n), 15 % (n), 16 % (n)            \
    }
    static const real columns[][MAX_LANES + 1] = {COLUMNS(1), COLUMNS(2), COLUMNS(3), COLUMNS(4),
                                                  COLUMNS(5), COLUMNS(6), COLUMNS(7), COLUMNS(8)};
#undef COLUMNS
    const ptrdiff_t cols = cols_of(grid);
    return (Flat){k, cols, rows_of(grid) * cols,        boundary,
                  0, 0,    vec_load(columns[cols - 1]), vec_splat(columns[cols - 1][LANES])};
}

INLINE bool next_chunk(Flat *flat)
{
    flat->first += flat->count;
    flat->count = min_index(CHUNK_CELLS, flat->cells - flat->first);
    if (flat->first > 0 && flat->count > 0)
        flat->columns = columns_after(flat, flat->columns,
                                      vec_splat((real)(CHUNK_CELLS % (unsigned)flat->cols)));
    return flat->count > 0;
}

/* Whole blocks of the chunk, and `rows` more each way. They stay in place where they can. */
INLINE const real *stage_chunk(const Flat *flat, Signal signal, ptrdiff_t rows, Chunk *chunk)
{
    const ptrdiff_t halo = round_up(rows * flat->cols, LANES),
                    count = round_up(flat->count, FLAT_BLOCK) + 2 * halo,
                    first = flat->first - halo;
    if (signal.kind == SIGNAL_PLAIN && signal.plane.stride == flat->cols && first >= 0 &&
        first + count <= flat->cells)
        return cell(&signal.plane, 0, flat->first);
    copy_flat(signal, first, count, &chunk->cells[FLAT_HALO - halo]);
    return &chunk->cells[FLAT_HALO];
}

/* With all that the template sees. */
INLINE const real *stage_input(const Flat *flat, Signal signal, Chunk *chunk)
{
    return stage_chunk(flat, signal, flat->k / 2 + 1, chunk);
}

/* With zeros past the grid's end. */
INLINE const real *stage_plane(const Flat *flat, const cenn_plane *plane, Chunk *chunk)
{
    return stage_chunk(flat, plain_signal(plane, (cenn_boundary){0}), 0, chunk);
}

/* Where the chunk's results go; scatter_chunk must follow. */
INLINE real *chunk_target(const Flat *flat, const cenn_plane *plane, Chunk *chunk)
{
    return plane->stride == flat->cols ? cell(plane, 0, flat->first) : chunk->cells;
}

INLINE void scatter_chunk(const Flat *flat, const Chunk *chunk, const cenn_plane *plane)
{
    const ptrdiff_t cols = flat->cols, count = flat->count;
    if (plane->stride == cols)
        return;
    for (ptrdiff_t c = 0, i = flat->first / cols, j = flat->first % cols; c < count; i++, j = 0)
        for (; j < cols && c < count; j++)
            /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): the blocks cover `count` */
            *cell(plane, i, j) = chunk->cells[c++];
}

typedef struct {
    ptrdiff_t at; /* in the chunk */
    vec columns[FLAT_VECS + 1], cells[FLAT_VECS];
} FlatBlock;

INLINE FlatBlock before_first_block(const Flat *flat)
{
    FlatBlock block = {.at = -FLAT_BLOCK};
    block.columns[FLAT_VECS] = flat->columns;
    return block;
}

/* Its cells start at `bias`. */
INLINE bool next_flat_block(const Flat *flat, FlatBlock *block, real bias)
{
    block->columns[0] = block->columns[FLAT_VECS];
    UNROLL
    for (int v = 0; v < FLAT_VECS; v++) {
        block->columns[v + 1] = columns_after(flat, block->columns[v], flat->advance);
        block->cells[v] = vec_splat(bias);
    }
    return (block->at += FLAT_BLOCK) < flat->count;
}

INLINE void store_flat_block(const Flat *flat, const FlatBlock *block, real *target)
{
    const ptrdiff_t left = flat->count - block->at;
    UNROLL
    for (ptrdiff_t v = 0; v < FLAT_VECS; v++)
        if (v * LANES < left)
            vec_store_some(target + block->at + v * LANES, left - v * LANES, block->cells[v]);
}

typedef struct {
    const real *first; /* the north-west tap */
    ptrdiff_t step;    /* to the next: −1 turns the template by 180° */
    bool sparse;       /* zero taps are skipped */
} FlatTemplate;

/* sums = before + the template's column m times what is at `row`, or the fixed value without it. */
INLINE void add_flat_taps(const Flat *flat, FlatTemplate weights, ptrdiff_t m, const real *row,
                          const vec before[], vec sums[])
{
    const ptrdiff_t k = flat->k, r = k / 2;
    UNROLL
    for (int v = 0; v < FLAT_VECS; v++)
        sums[v] = before[v];
    for (ptrdiff_t l = -r; l <= r; l++) {
        const real tap = weights.first[((r + l) * k + r + m) * weights.step];
        if (weights.sparse && tap == 0)
            continue;
        UNROLL
        for (ptrdiff_t v = 0; v < FLAT_VECS; v++)
            sums[v] = vec_fma(vec_splat(tap),
                              row ? vec_load(row + l * flat->cols + v * LANES)
                                  : vec_splat((real)flat->boundary.value),
                              sums[v]);
    }
}

/* Takes `sums` in the columns from `column` on to the east, or else to the west. */
INLINE void keep_columns(FlatBlock *block, const vec sums[], ptrdiff_t column, bool east)
{
    const vec limit = vec_splat((real)(east ? column - 1 : column + 1));
    UNROLL
    for (int v = 0; v < FLAT_VECS; v++)
        block->cells[v] = east ? vec_if_less(limit, block->columns[v], sums[v], block->cells[v])
                               : vec_if_less(block->columns[v], limit, sums[v], block->cells[v]);
}

/* Outwards, through the columns whose tap leaves the grid; neighbours at one offset go together. */
INLINE void add_outside_taps(const Flat *flat, FlatTemplate weights, ptrdiff_t m, const real *input,
                             const vec before[], FlatBlock *block)
{
    const ptrdiff_t cols = flat->cols, outwards = m < 0 ? -1 : 1;
    ptrdiff_t last_offset = cols;
    for (ptrdiff_t j = clamp_index(m < 0 ? -m - 1 : cols - m, 0, cols - 1); 0 <= j && j < cols;
         j += outwards) {
        const ptrdiff_t source = index_showing(flat->boundary.kind, j + m, cols);
        vec sums[FLAT_VECS];
        if (source < 0) {
            add_flat_taps(flat, weights, m, NULL, before, sums);
            keep_columns(block, sums, j, m > 0);
            return;
        }
        if (source - j == last_offset)
            continue;
        last_offset = source - j;
        add_flat_taps(flat, weights, m, input + last_offset, before, sums);
        keep_columns(block, sums, j, m > 0);
    }
}

INLINE void add_flat_column(const Flat *flat, FlatTemplate weights, ptrdiff_t m, const real *input,
                            FlatBlock *block)
{
    vec before[FLAT_VECS], sums[FLAT_VECS];
    UNROLL
    for (int v = 0; v < FLAT_VECS; v++)
        before[v] = block->cells[v];
    if (-flat->cols < m && m < flat->cols) {
        add_flat_taps(flat, weights, m, input + m, before, sums);
        keep_columns(block, sums, m < 0 ? -m : flat->cols - 1 - m, m < 0);
    }
    if (m != 0 && !is_zero_boundary(flat->boundary))
        add_outside_taps(flat, weights, m, input, before, block);
}

/* The block's cells += weights ⋆ input, for a staged chunk. 3×3 gets loops of constant length. */
INLINE void add_flat_template(Flat flat, FlatTemplate weights, const real *input, FlatBlock *block)
{
    if (!input)
        __builtin_unreachable(); /* which spares the taps their test */
    if (flat.k == 3) {
        flat.k = 3;
        UNROLL
        for (ptrdiff_t m = -1; m <= 1; m++)
            add_flat_column(&flat, weights, m, input + block->at, block);
        return;
    }
    for (ptrdiff_t m = -(flat.k / 2); m <= flat.k / 2; m++)
        add_flat_column(&flat, weights, m, input + block->at, block);
}

/* A zero-flux boundary takes a pass for each column that it copies. */
INLINE bool is_better_flat(const cenn_plane *grid, ptrdiff_t k, cenn_boundary boundary)
{
    const ptrdiff_t cols = cols_of(grid);
    const ptrdiff_t passes =
        boundary.kind == CENN_BOUNDARY_ZERO_FLUX ? 1 + min_index(k, cols) / 4 : 1;
    return 2 * cols * passes <= LANES;
}

#endif
