/*
 * The inner loop of the forward kernels. The sums of a block of cells and one column of a template
 * stay in registers. Each input row is loaded once, and multiplied by every tap of that column:
 *
 *     input row    i−1     i      i+1    i+2
 *     sum i        north  middle  south
 *     sum i+1             north   middle south
 *
 * The input is not copied to add its boundary. In place of a row beyond the grid, the loop reads
 * the row that the boundary repeats there. A vector that would cross a side of the grid is read
 * from just inside it, and then shifted:
 *
 *     row          a b c d e f ...
 *     wanted     · a b c             ·: the boundary
 *     loaded       a b c d           and then shifted east by one lane
 */
#ifndef CENN_KERNELS_PLANE_FORWARD_WINDOW_H
#define CENN_KERNELS_PLANE_FORWARD_WINDOW_H

#include "kernels/plane/core/block.h"
#include "kernels/plane/forward/stencil.h"

enum {
    ANY_DEPTH = 0 /* a column's taps are taken a few at a time */
};

/* The parameters that are constants in each copy of the loop. */
typedef struct {
    int depth, rows, vecs;
    bool has_ends, has_sides; /* the block may touch the top or bottom; or a side */
    int width;                /* of the template, or 0 for any */
    bool derivative;          /* the loop is for a derivative over a staged panel */
    /* The sides are 0 and the rows have no gaps, so a load may cross into a neighbouring row. */
    bool gapless;
} WindowLoop;

/* Where a band of blocks lies in its sources. */
typedef struct {
    const Edges *edges;
    ptrdiff_t last; /* the last column at which a whole vector can be read */
    /* A bit for each row that the taps see above the band, then below: set if outside the grid. */
    unsigned outside;
    const ptrdiff_t *moves; /* for each such row, the distance to the row that is seen there */
} WindowBand;

/* Computes WindowBand.outside for a band of `rows` rows from `top` on, in a grid of `all` rows. */
INLINE unsigned rows_outside(int reach, ptrdiff_t top, int rows, ptrdiff_t all)
{
    const ptrdiff_t above = max_index(reach - top, 0), below = min_index(all - top - rows, reach);
    return ((1U << above) - 1) | ((1U << 2 * reach) - (1U << (reach + below)));
}

/*
 * Returns a table for shift_at. The entries from index n · WORDS on move lane t + n into lane t, or
 * put the boundary there if that lane does not exist.
 */
INLINE const int32_t *shift_words(cenn_boundary_kind kind)
{
#define FILLED(w) ((w) < 0 || (w) >= LANES * WORDS ? ((w)&1) - 2 : (w))
#define HELD(w) (FILLED(w) >= 0 ? (w) : ((w) < 0 ? 0 : (LANES - 1) * WORDS) + ((w) & (WORDS - 1)))
#define FOUR(X, w) X(w), X((w) + 1), X((w) + 2), X((w) + 3)
#define SIXTEEN(X, w) FOUR(X, w), FOUR(X, (w) + 4), FOUR(X, (w) + 8), FOUR(X, (w) + 12)
    static const int32_t filled[] = {SIXTEEN(FILLED, -16), SIXTEEN(FILLED, 0), SIXTEEN(FILLED, 16)},
                         held[] = {SIXTEEN(HELD, -16), SIXTEEN(HELD, 0), SIXTEEN(HELD, 16)};
    return (kind == CENN_BOUNDARY_FIXED ? filled : held) + 16;
}

/* How a column of the template gets its vector from each row. */
typedef struct {
    enum {
        INSIDE,
        SHIFTED, /* the vector at `column`, shifted, with the boundary in the free lanes */
        SPLICED  /* the end of the vector at `column`, and then the row's first cells */
    } method;
    ptrdiff_t column;
    Shift shift;
    real fill;
    ptrdiff_t overhang; /* to the east, in cells */
} ColumnAccess;

INLINE vec load_input(const ColumnAccess *access, uintptr_t address)
{
    const real *cells = (const real *)address;
    const vec v = vec_load(cells);
    if (access->method == SPLICED)
        return vec_splice(v, vec_load(cells - access->column), access->shift);
    return access->method == SHIFTED ? vec_shift(v, access->shift, access->fill) : v;
}

/* Uses vector v of input row `row` for every tap that sees it. */
INLINE void multiply_input(WindowLoop loop, const LaneMask *mask, vec input, int row, int v,
                           const vec taps[], vec sums[])
{
    UNROLL
    for (int l = 0; l < loop.depth; l++) {
        const int s = (row - l) * loop.vecs + v;
        if (0 <= row - l && row - l < loop.rows)
            sums[s] = mask ? vec_accumulate_within(sums[s], taps[l], input, *mask)
                           : vec_accumulate_splat(sums[s], taps[l], input);
    }
}

/*
 * Applies the taps to one input row. On Intel a shift competes with the multiply-adds for a port,
 * so where it is safe the load crosses the side of the grid instead, and the lanes beyond are
 * masked.
 */
INLINE void multiply_row(WindowLoop loop, const ColumnAccess *access, uintptr_t address, int row,
                         const vec taps[], vec sums[])
{
    const int own = row - loop.depth / 2;
    if (loop.gapless && access->method == SHIFTED &&
        (access->overhang < 0 ? own > 0 : own < loop.rows - 1)) {
        const LaneMask inside = lanes_kept((int)access->overhang);
        multiply_input(loop, &inside, vec_load((const real *)address + access->overhang), row, 0,
                       taps, sums);
        return;
    }
    UNROLL
    for (int v = 0; v < loop.vecs; v++)
        multiply_input(loop, NULL, load_input(access, address + (size_t)v * sizeof(vec)), row, v,
                       taps, sums);
}

INLINE void multiply_outside(WindowLoop loop, const WindowBand *band, const ColumnAccess *access,
                             int row, const vec taps[], vec sums[])
{
    const vec value = vec_splat(band->edges->end_value),
              input =
                  access->method == SHIFTED ? vec_shift(value, access->shift, access->fill) : value;
    UNROLL
    for (int v = 0; v < loop.vecs; v++)
        multiply_input(loop, NULL, input, row, v, taps, sums);
}

/* Applies the taps to input row `row`, which is at `address` unless it lies outside the grid. */
INLINE void take_row(WindowLoop loop, const WindowBand *band, unsigned outside,
                     const ColumnAccess *access, uintptr_t address, ptrdiff_t step, int row,
                     const vec taps[], vec sums[])
{
    const int reach = loop.depth / 2, outer = row < reach ? row : row - loop.rows;
    if ((row < reach || outer >= reach) && __builtin_expect(outside >> outer & 1, 0)) {
        if (band->edges->ends == CENN_BOUNDARY_FIXED) {
            if (!band->edges->zero_ends)
                multiply_outside(loop, band, access, row, taps, sums);
            return;
        }
        address += (uintptr_t)(band->moves[outer] * step);
    }
    multiply_row(loop, access, address, row, taps, sums);
}

/* `source` starts at the row that the top tap sees. */
INLINE void multiply_column(WindowLoop loop, StencilSource source, const WindowBand *band,
                            ColumnAccess access, const vec taps[], vec sums[])
{
    RowWalk walk = {source.origin + (uintptr_t)access.column * sizeof(real), source.step,
                    __builtin_constant_p(source.step)};
    unsigned outside = loop.has_ends ? band->outside : 0;
    HIDE_UNLESS_CONSTANT(outside); /* or the compiler gives each bit a register */
    /*
     * If the sums do not all fit in registers, each is loaded for its first tap and stored after
     * its last.
     */
    const bool passing = loop.vecs == 1 && loop.rows + loop.depth + 1 >= REGISTERS;
    vec live[MAX_BLOCK_VECS];
    if (passing)
        HIDE_VALUE(sums);
    UNROLL
    for (int row = 0; row < loop.rows + loop.depth - 1; row++) {
        const int done = row - (loop.depth - 1);
        if (passing && row < loop.rows)
            live[row] = sums[row];
        take_row(loop, band, outside, &access, walk_to(&walk, row), source.step, row, taps,
                 passing ? live : sums);
        if (passing && done >= 0)
            sums[done] = live[done];
    }
}

/* Applies one column of the template, whose top tap is `first`, to the source's `column`. */
INLINE void add_column(WindowLoop loop, StencilSource source, const WindowBand *band,
                       const real *first, ptrdiff_t width, ptrdiff_t column, vec sums[])
{
    vec taps[MAX_DEPTH];
    RowWalk walk = {(uintptr_t)first, width * (ptrdiff_t)sizeof(real), __builtin_constant_p(width)};
    UNROLL
    for (int l = 0; l < loop.depth; l++)
        taps[l] = vec_splat(*(const real *)walk_to(&walk, l));
    if (!loop.has_sides || (size_t)column <= (size_t)band->last) {
        multiply_column(loop, source, band, (ColumnAccess){INSIDE, .column = column}, taps, sums);
    } else if (band->edges->sides != CENN_BOUNDARY_PERIODIC) {
        const ptrdiff_t inside = column < 0 ? 0 : band->last, overhang = column - inside;
        const Shift shift = shift_at(shift_words(band->edges->sides) + overhang * WORDS);
        multiply_column(loop, source, band,
                        (ColumnAccess){SHIFTED, inside, shift, band->edges->side_value, overhang},
                        taps, sums);
    } else {
        const ptrdiff_t start = wrapped(column, band->last + LANES),
                        inside = min_index(start, band->last);
        const ColumnAccess access = {SPLICED, inside, .shift = splice_at((int)(start - inside))};
        multiply_column(loop, source, band, access, taps, sums);
    }
}

/* Like add_column, for a column of any height or with zero taps. The source must be staged. */
INLINE void add_pieces(WindowLoop loop, StencilSource source, const Stencil *stencil,
                       const real *first, ptrdiff_t column, vec sums[])
{
    const ptrdiff_t width = stencil->width;
    for (ptrdiff_t left = stencil->height, depth; left > 0; left -= depth) {
        depth = left == 9 || left == 13 ? 4 : next_depth(left);
        if (stencil->sparse && has_zero(first, depth, width))
            depth = 1;
        if (depth == 5)
            add_column((WindowLoop){5, loop.rows, .vecs = loop.vecs}, source, NULL, first, width,
                       column, sums);
        else if (depth == 4)
            add_column((WindowLoop){4, loop.rows, .vecs = loop.vecs}, source, NULL, first, width,
                       column, sums);
        else if (depth == 3)
            add_column((WindowLoop){3, loop.rows, .vecs = loop.vecs}, source, NULL, first, width,
                       column, sums);
        else if (!stencil->sparse || *first != 0)
            add_column((WindowLoop){1, loop.rows, .vecs = loop.vecs}, source, NULL, first, width,
                       column, sums);
        first += depth * width;
        source.origin += (uintptr_t)(depth * source.step);
    }
}

INLINE vec clamped(vec sum, vec unused, vec limit)
{
    (void)unused;
    return vec_clamp_to(sum, limit);
}

INLINE vec pwl(vec sum, vec unused, vec slope)
{
    (void)unused;
    return vec_pwl(sum, slope);
}

/* The limit is hidden, since a constant one would take two more registers, which AVX2 lacks. */
INLINE void store_outputs(PlaneBlock block, const cenn_plane *out, const vec sums[], real slope,
                          bool streams)
{
    if (slope == 0)
        store_block_through(block, out, sums, (Finish){clamped, NULL, (real)opaque(1), streams});
    else
        store_block_through(block, out, sums, (Finish){pwl, NULL, slope, streams});
}

#endif
