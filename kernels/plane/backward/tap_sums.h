/* The gradients of the templates over one tile: for each tap, Σ input · δ as the tap sees it. */
#ifndef CENN_KERNELS_PLANE_BACKWARD_TAP_SUMS_H
#define CENN_KERNELS_PLANE_BACKWARD_TAP_SUMS_H

#include "kernels/plane/backward/delta.h"
#include "kernels/plane/backward/lookahead.h"
#include "kernels/plane/core/sum.h"

enum {
    SUM_ROWS = 8,
    FEW_ROWS = 3,
    MAX_RESIDENT_SUMS = 25,
    SUM_TERMS = REGISTERS >= 32 ? 2 : 1
};

typedef struct {
    Sum sums[2][CENN_MAX_K * CENN_MAX_K];
    const cenn_plane *inputs[2];
    int count;
    ptrdiff_t k;
} TapSums;

/* The templates whose sums fit in the registers together, beside K rows of input for each. */
INLINE int resident_terms(int k)
{
    return k == ANY_K ? 0 : (int)min_index((REGISTERS - 1) / (k * k + k), 2);
}

/* Each row of δ is loaded at K offsets, and each load serves K taps of every term. */
INLINE void add_resident_block(const cenn_plane *const inputs[], const Tile *tile, Block block,
                               ptrdiff_t i, ptrdiff_t j, vec sums[], Lookahead *ahead)
{
    const Loop loop = block.loop;
    const int k = loop.k, r = k / 2;
    vec cells[2][TALL_ROWS];
    Cursor cursors[2] = {cursor_at(block, inputs[0]), cursor_at(block, inputs[loop.terms - 1])};
    UNROLL
    for (int row = 0; row < loop.rows + k - 1; row++) {
        UNROLL
        for (int t = 0; t < loop.terms; t++)
            if (row < loop.rows)
                cells[t][row] = vec_load_some(next_row(&cursors[t]), block.lanes);
        if (!loop.partial && row % (k == 3 ? 3 : 6) == 2)
            fetch_part(ahead);
        if (tile->constant && (size_t)(i + row - r) >= (size_t)tile->rows)
            continue;
        UNROLL
        for (int m = 0; m < k; m++) {
            const vec delta = vec_load(delta_at(tile, i + row - r, j + m - r));
            UNROLL
            for (int tap = 0; tap < loop.terms * k; tap++) {
                const int t = tap / k, l = tap % k,
                          s = (t + 1) * k * k - 1 - (l * k + m); /* turned */
                if (0 <= row - l && row - l < loop.rows)
                    sums[s] = vec_accumulate(sums[s], cells[t][row - l], delta);
            }
        }
    }
}

INLINE void add_resident_strip(const cenn_plane *const inputs[], const Tile *tile, Loop loop,
                               ptrdiff_t j, vec sums[], Lookahead *ahead)
{
    ptrdiff_t i = 0;
    loop.rows = TALL_ROWS;
    const ptrdiff_t tall_rows = j + LANES <= tile->cols ? tile->rows : 0;
    KEEP_ROLLED
    for (; i + TALL_ROWS <= tall_rows; i += TALL_ROWS)
        add_resident_block(inputs, tile,
                           (Block){loop, tile->top + i, tile->left + j, TALL_ROWS, LANES}, i, j,
                           sums, ahead);
    loop.rows = FEW_ROWS;
    loop.partial = true;
    KEEP_ROLLED
    for (; i + FEW_ROWS <= tile->rows; i += FEW_ROWS)
        add_resident_block(inputs, tile, block_at(tile, loop, i, j), i, j, sums, ahead);
    loop.rows = 1;
    KEEP_ROLLED
    for (; i < tile->rows; i++)
        add_resident_block(inputs, tile, block_at(tile, loop, i, j), i, j, sums, ahead);
}

/* With one template wanted and room for two, it is done twice over. */
INLINE void sum_in_registers(TapSums *taps, const Tile *tile, int k, Lookahead *ahead)
{
    const Loop loop = {k, .vecs = 1, .terms = resident_terms(k)};
    for (int first = 0; first < opaque(taps->count); first += loop.terms) {
        const cenn_plane *const inputs[2] = {taps->inputs[first], taps->inputs[taps->count - 1]};
        Tile own = *tile;
        HIDE_VALUE(own.delta); /* or δ's loads, the same for each term, are hoisted and spilt */
        KEEP_ROLLED
        for (ptrdiff_t part = 0; part < SUM_VECS; part++) {
            vec sums[MAX_RESIDENT_SUMS];
            UNROLL
            for (int s = 0; s < loop.terms * k * k; s++)
                sums[s] = vec_splat(0);
            KEEP_ROLLED
            for (ptrdiff_t j = part * LANES; j < tile->cols; j += SUM_LANES)
                add_resident_strip(inputs, &own, loop, j, sums, ahead);
            UNROLL
            for (int s = 0; s < loop.terms * k * k; s++)
                taps->sums[first + s / (k * k)][s % (k * k)].parts[part] = sums[s];
        }
    }
}

/* The sums that a block adds to; `fresh` if it is the first to do so. */
typedef struct {
    Sum (*sums)[CENN_MAX_K * CENN_MAX_K];
    ptrdiff_t k, part;
    bool fresh;
} Target;

INLINE void add_tap_sums(Loop loop, const Window *delta, Target target, ptrdiff_t l, ptrdiff_t m,
                         int count, vec cells[])
{
    const ptrdiff_t k = target.k, last = k * k - 1 - (l * k + m); /* δ sees the template turned */
    vec taps[SUM_TERMS * MAX_TAPS];
    UNROLL
    for (int t = 0; t < loop.terms * count; t++)
        taps[t] = target.fresh ? vec_splat(0)
                               : target.sums[t / count][last - t % count * k].parts[target.part];
    multiply_column(loop, delta, reach_inside(m - k / 2), l - k / 2, count, taps, cells);
    UNROLL
    for (int t = 0; t < loop.terms * count; t++)
        target.sums[t / count][last - t % count * k].parts[target.part] = taps[t];
}

/*
 * The forward loop with the roles exchanged. There, a column of taps is given and a block of cells
 * accumulates; here the block of the input is given, and the column's sums accumulate:
 *
 *     δ's row       i − 1     i       i + 1      shifted sideways for the template's column
 *     input row i   sum 0   sum 1     sum 2      each a vector, folded once the tile is done
 *
 * So the sums run through the template backwards, and wait in memory between blocks.
 */
INLINE void add_template_sums(TapSums *taps, const Tile *tile, Loop loop, int first_term,
                              ptrdiff_t i, ptrdiff_t j, Lookahead *ahead)
{
    const Block block = block_at(tile, loop, i, j);
    const Window delta = delta_window(tile, i, j);
    const Target target = {&taps->sums[first_term], size_of(loop, taps->k), part_of(j),
                           i == 0 && j < SUM_LANES};
    vec cells[SUM_TERMS * SUM_ROWS];
    UNROLL
    for (ptrdiff_t t = 0; t < loop.terms; t++)
        load_block(block, taps->inputs[first_term + t], &cells[t * loop.rows]);
    KEEP_ROLLED
    for (ptrdiff_t m = 0; m < target.k; m++) {
        if (m % 2 == 0)
            fetch_part(ahead);
        if (loop.k != ANY_K) {
            add_tap_sums(loop, &delta, target, 0, m, loop.k, cells);
            continue;
        }
        ptrdiff_t l = 0;
        for (; l + 3 <= target.k; l += 3)
            add_tap_sums(loop, &delta, target, l, m, 3, cells);
        for (; l < target.k; l++)
            add_tap_sums(loop, &delta, target, l, m, 1, cells);
    }
}

/*
 * A column has only K running sums, too few to hide the latency of an FMA. Short blocks let the CPU
 * overlap one column with the next, and both templates go together where there are registers for
 * that.
 */
INLINE void add_block_sums(TapSums *taps, const Tile *tile, Loop loop, ptrdiff_t i, ptrdiff_t j,
                           Lookahead *ahead)
{
    if (!loop.partial && SUM_TERMS == 2 && taps->count == 2) {
        loop.terms = SUM_TERMS;
        add_template_sums(taps, tile, loop, 0, i, j, ahead);
        return;
    }
    loop.terms = 1;
    for (int t = 0; t < opaque(taps->count); t++)
        add_template_sums(taps, tile, loop, t, i, j, ahead);
}

INLINE void sum_in_memory(TapSums *taps, const Tile *tile, int k, Lookahead *ahead)
{
    for (ptrdiff_t j = 0; j < tile->cols; j += LANES) {
        ptrdiff_t i = 0;
        for (; i + SUM_ROWS <= tile->rows; i += SUM_ROWS)
            add_block_sums(taps, tile, (Loop){k, SUM_ROWS, 1, .edges = edges_of(tile)}, i, j,
                           ahead);
        for (; i < tile->rows; i += SHORT_ROWS)
            add_block_sums(taps, tile, (Loop){k, SHORT_ROWS, 1, ZERO_ROWS, .partial = true}, i, j,
                           ahead);
    }
    for (ptrdiff_t part = divide_up(tile->cols, LANES); part < SUM_VECS; part++)
        for (ptrdiff_t s = 0; s < taps->k * taps->k;
             s++) /* lanes that a narrow tile never reached */
            taps->sums[0][s].parts[part] = taps->sums[1][s].parts[part] = vec_splat(0);
}

INLINE void sum_taps(TapSums *taps, const Tile *tile, int k, Lookahead *ahead)
{
    if (resident_terms(k))
        sum_in_registers(taps, tile, k, ahead);
    else
        sum_in_memory(taps, tile, k, ahead);
}

/* Adds a tile's sums to the caller's gradient. */
INLINE void flush_sums(const Tile *tile, const Sum sums[], ptrdiff_t count, real *gradient)
{
    const bool first = tile->top == 0 && tile->left == 0;
    const ptrdiff_t rest = count % LANES; /* never 0, as K is odd */
    for (ptrdiff_t s = 0; s < count - rest; s += LANES) {
        const vec totals = totals_of(&sums[s], LANES);
        vec_store(&gradient[s], first ? totals : vec_add(vec_load(&gradient[s]), totals));
    }
    const vec totals = totals_of(&sums[count - rest], rest);
    real *last = &gradient[count - rest];
    vec_store_first(last, rest, first ? totals : vec_add(vec_load_first(last, rest), totals));
}

#endif
