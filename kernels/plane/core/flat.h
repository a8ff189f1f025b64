/*
 * Grids whose rows would leave half of the lanes empty. Their rows are laid end to end, a chunk at
 * a time, and vectors run on from one into the next. A tap is then a load at one offset, but for
 * the lanes in which it leaves the grid at a side. So the grid's columns fall into runs:
 *
 *     column          0    1  2  3  4
 *     a western tap  +4   −1 −1 −1 −1     if periodic: two runs
 *
 * Each run takes a pass, and keeps its own lanes. Every tap needs a load of its own, so this
 * reaches a third of the peak.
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
    ptrdiff_t offset;
    real from;   /* the first column, less a half */
    bool filled; /* it shows the fixed value, not the cell at the offset */
} ColumnRun;

typedef struct {
    ptrdiff_t k, cols, cells;
    real fill;
    int run_counts[CENN_MAX_K]; /* for each column of the template */
    ColumnRun runs[CENN_MAX_K][FLAT_MAX_COLS];
    ptrdiff_t first, count; /* the chunk's cells */
    /* Each cell's column. The chunk's start at index first % cols, and so do a block's. */
    real columns[FLAT_MAX_COLS + FLAT_BLOCK];
} Flat;

typedef struct {
    _Alignas(vec) real cells[FLAT_HALO + CHUNK_CELLS + FLAT_HALO + LANES];
} Chunk;

INLINE void start_flat(Flat *flat, const cenn_plane *grid, ptrdiff_t k, cenn_boundary boundary)
{
    const ptrdiff_t cols = flat->cols = cols_of(grid);
    flat->k = k;
    flat->cells = rows_of(grid) * cols;
    flat->fill = (real)boundary.value;
    flat->first = flat->count = 0;
    for (ptrdiff_t m = 0; m < k; m++) {
        ColumnRun *runs = flat->runs[m];
        int count = 0;
        for (ptrdiff_t j = 0; j < cols; j++) {
            const ptrdiff_t source = index_showing(boundary.kind, j + m - k / 2, cols);
            const ColumnRun run = {source < 0 ? 0 : source - j, (real)j - (real)0.5, source < 0};
            if (!count || run.offset != runs[count - 1].offset ||
                run.filled != runs[count - 1].filled)
                runs[count++] = run;
        }
        flat->run_counts[m] = count;
    }
    for (ptrdiff_t c = 0, j = 0; c < cols + FLAT_BLOCK; c++, j = j + 1 < cols ? j + 1 : 0)
        flat->columns[c] = (real)j;
}

INLINE bool next_chunk(Flat *flat)
{
    flat->first += flat->count;
    flat->count = min_index(CHUNK_CELLS, flat->cells - flat->first);
    return flat->count > 0;
}

/* From the columns of some cell to those of the cell `distance` further on, less than a row. */
INLINE const real *columns_after(const Flat *flat, const real *columns, ptrdiff_t distance)
{
    columns += distance;
    return columns < flat->columns + flat->cols ? columns : columns - flat->cols;
}

/* The chunk of a signal, with all that the template sees around whole blocks of it. */
INLINE real *stage_chunk(const Flat *flat, Signal signal, Chunk *chunk)
{
    const ptrdiff_t halo = round_up((flat->k / 2 + 1) * flat->cols, LANES);
    real *first = &chunk->cells[FLAT_HALO];
    copy_flat(signal, flat->first - halo, round_up(flat->count, FLAT_BLOCK) + 2 * halo,
              first - halo);
    return first;
}

/* The chunk of a plane, then zeros to the end of a block. */
INLINE real *load_chunk(const Flat *flat, const cenn_plane *plane, Chunk *chunk)
{
    copy_flat(plain_signal(plane, (cenn_boundary){0}), flat->first,
              round_up(flat->count, FLAT_BLOCK), chunk->cells);
    return chunk->cells;
}

INLINE void store_chunk(const Flat *flat, const real *cells, const cenn_plane *plane)
{
    const ptrdiff_t cols = flat->cols, count = flat->count;
    if (plane->stride == cols) {
        real *first = cell(plane, 0, flat->first);
        for (ptrdiff_t c = 0; c < count; c += LANES)
            vec_store_some(first + c, count - c, vec_load(cells + c));
        return;
    }
    for (ptrdiff_t c = 0, i = flat->first / cols, j = flat->first % cols; c < count; i++, j = 0)
        for (; j < cols && c < count; j++)
            *cell(plane, i, j) = cells[c++];
}

typedef struct {
    const real *first; /* the north-west tap */
    ptrdiff_t step;    /* to the next: −1 turns the template by 180° */
    bool sparse;       /* zero taps are skipped */
} FlatTemplate;

INLINE void add_run(const Flat *flat, FlatTemplate weights, ptrdiff_t m, ColumnRun run,
                    const real *input, vec sums[FLAT_VECS])
{
    if (run.filled && flat->fill == 0)
        return;
    const real *row = input + run.offset - flat->k / 2 * flat->cols;
    for (ptrdiff_t t = m; t < flat->k * flat->k; t += flat->k, row += flat->cols) {
        const real tap = weights.first[t * weights.step];
        if (weights.sparse && tap == 0)
            continue;
        UNROLL
        for (ptrdiff_t v = 0; v < FLAT_VECS; v++)
            sums[v] =
                vec_fma(vec_splat(tap),
                        run.filled ? vec_splat(flat->fill) : vec_load(row + v * LANES), sums[v]);
    }
}

INLINE void add_flat_column(const Flat *flat, FlatTemplate weights, ptrdiff_t m, const real *input,
                            const real *columns, vec cells[FLAT_VECS])
{
    vec before[FLAT_VECS];
    UNROLL
    for (ptrdiff_t v = 0; v < FLAT_VECS; v++)
        before[v] = cells[v];
    add_run(flat, weights, m, flat->runs[m][0], input, cells);
    for (const ColumnRun *run = &flat->runs[m][1]; run < flat->runs[m] + flat->run_counts[m];
         run++) {
        vec sums[FLAT_VECS];
        UNROLL
        for (ptrdiff_t v = 0; v < FLAT_VECS; v++)
            sums[v] = before[v];
        add_run(flat, weights, m, *run, input, sums);
        UNROLL
        for (ptrdiff_t v = 0; v < FLAT_VECS; v++)
            cells[v] =
                vec_if_less(vec_splat(run->from), vec_load(columns + v * LANES), sums[v], cells[v]);
    }
}

/* sums += weights ⋆ input, for a staged chunk. */
INLINE void add_flat_template(const Flat *flat, FlatTemplate weights, const real *input, real *sums)
{
    const real *columns = flat->columns + flat->first % flat->cols;
    const ptrdiff_t advance = FLAT_BLOCK % flat->cols;
    for (ptrdiff_t c = 0; c < flat->count; c += FLAT_BLOCK) {
        vec cells[FLAT_VECS];
        UNROLL
        for (ptrdiff_t v = 0; v < FLAT_VECS; v++)
            cells[v] = vec_load(sums + c + v * LANES);
        for (ptrdiff_t m = 0; m < flat->k; m++)
            add_flat_column(flat, weights, m, input + c, columns, cells);
        UNROLL
        for (ptrdiff_t v = 0; v < FLAT_VECS; v++)
            vec_store(sums + c + v * LANES, cells[v]);
        columns = columns_after(flat, columns, advance);
    }
}

/* Whether the flat route is faster. A zero-flux boundary has a run for each column that it copies.
 */
INLINE bool is_better_flat(const cenn_plane *grid, ptrdiff_t k, cenn_boundary boundary)
{
    const ptrdiff_t cols = cols_of(grid);
    const ptrdiff_t runs =
        boundary.kind == CENN_BOUNDARY_ZERO_FLUX ? 1 + min_index(k, cols) / 4 : 1;
    return 2 * cols * runs <= LANES;
}

#endif
