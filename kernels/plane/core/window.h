/*
 * The inner loop of every template kernel. A block of cells and one column of a template stay in
 * registers, and each input row is loaded once and used for every tap of that column.
 */
#ifndef CENN_KERNELS_PLANE_CORE_WINDOW_H
#define CENN_KERNELS_PLANE_CORE_WINDOW_H

#include "kernels/plane/core/halo.h"

enum {
    /*
     * Eight sums in flight reach only 85% of peak on Intel cores. Sixteen do better even on AVX2,
     * which has to keep some of them on the stack.
     */
    TALL_ROWS = 16,
    SHORT_ROWS = 4,
    SMALL_SIDE = 16, /* see is_small */
    WIDE_COLS = WIDE_VECS * LANES,
    MAX_BLOCK_VECS = TALL_ROWS,
    MAX_TAPS = 7, /* the largest K with a loop of its own */
    ANY_K = 0     /* the others, whose columns are taken a few taps at a time */
};
_Static_assert(WIDE_ROWS *WIDE_VECS <= MAX_BLOCK_VECS, "a wide block must fit");
_Static_assert(TALL_ROWS % WIDE_ROWS == 0 && TILE_ROWS % TALL_ROWS == 0, "blocks must nest");

/*
 * Scalar set-up queues behind the FMAs instead of overlapping them, and takes a quarter of the time
 * of a 16×16 layer. That is the classifier's size, so it gets a copy of the loops in which the
 * geometry is constant.
 */
INLINE bool is_small(const cenn_plane *grid)
{
    return grid->rows == SMALL_SIDE && grid->cols == SMALL_SIDE;
}

/* The input around a block. Coordinates count from the block's first cell. */
typedef struct {
    uintptr_t origin; /* an integer, as it also steps through rows that do not exist */
    ptrdiff_t stride;
    ptrdiff_t left, right; /* the columns that can be read */
    uint32_t missing;      /* the rows that cannot: bit 0 is row −MAX_RADIUS */
    bool seamless;         /* the fill is 0, and rows follow each other with no gap */
    real fill;             /* what stands for missing rows and columns */
} Window;
_Static_assert(TALL_ROWS + 2 * MAX_RADIUS < 32, "a window's rows must fit its masks");

/* Window.missing for a block at row i of a grid. */
INLINE uint32_t missing_rows(ptrdiff_t i, ptrdiff_t rows)
{
    const uint32_t above = (1U << max_index(MAX_RADIUS - i, 0)) - 1;
    return above | ~0U << min_index(MAX_RADIUS + rows - i, 31);
}

/* What a block's template may run into. Each case includes those before it. */
typedef enum {
    NO_EDGE,     /* every cell that it reads exists */
    ZERO_ROWS,   /* rows may be missing, and the fill is 0 */
    FILLED_ROWS, /* the fill may be anything */
    ANY_EDGE     /* columns may be missing too */
} Edges;

/* Compile-time facts about a loop. */
typedef struct {
    int k; /* or ANY_K */
    int rows, vecs;
    Edges edges;
    bool partial;  /* some of the block's own rows may not exist */
    bool unrolled; /* the columns too, which makes their reach a constant */
    int terms;     /* if not 0: taps += cells · input, for this many sets of taps and cells */
} Loop;

/* How a template column gets at its cells in each row. */
typedef struct {
    enum {
        PLAIN,
        SHIFTED,
        MASKED
    } method;
    ptrdiff_t column;
    ptrdiff_t nudge; /* from there to the nearest vector that is all inside */
    Shift shift;
    LaneMask inside;
} Reach;

INLINE Reach reach_inside(ptrdiff_t column)
{
    return (Reach){.method = PLAIN, .column = column};
}

/*
 * SHIFTED loads the nearest vector that exists and shifts the fill in. MASKED is cheaper: it runs
 * over into the neighbouring row and ignores those lanes, so it needs a seamless window.
 */
INLINE Reach reach_over_edge(const Window *window, ptrdiff_t column, bool masked)
{
    const ptrdiff_t start = clamp_index(column, window->left, window->right - LANES);
    const ptrdiff_t valid = masked ? LANES : min_index(window->right - start, LANES);
    const ptrdiff_t nudge = start - column;
    const Shift shift = shift_by((int)-nudge, (int)valid);
    return (Reach){masked ? MASKED : SHIFTED, column, nudge, shift, lanes_kept((int)-nudge)};
}

INLINE bool row_is_in(Loop loop, uint32_t mask, ptrdiff_t row)
{
    if (loop.edges == NO_EDGE || (loop.k != ANY_K && !loop.partial && 0 <= row && row < loop.rows))
        return false;
    return mask & 1U << (MAX_RADIUS + row);
}

INLINE vec load_input(const Window *window, const Reach *reach, bool shifted, uintptr_t address)
{
    const vec v =
        vec_load((real *)(address + (shifted ? (uintptr_t)reach->nudge * sizeof(real) : 0)));
    return shifted ? vec_shift(v, reach->shift, window->fill) : v;
}

/* Uses vector v of input row `row` for every tap that sees it. */
INLINE void multiply_input(Loop loop, const LaneMask *mask, vec input, int row, int v, int count,
                           vec taps[], vec cells[])
{
    UNROLL
    for (int l = 0; l < count; l++) {
        if (row - l < 0 || row - l >= loop.rows)
            continue;
        const int c = (row - l) * loop.vecs + v;
        UNROLL
        for (int t = 0; t < loop.terms; t++)
            taps[t * count + l] =
                vec_accumulate(taps[t * count + l], cells[t * loop.rows + c], input);
        if (!loop.terms)
            cells[c] = mask ? vec_accumulate_within(cells[c], taps[l], input, *mask)
                            : vec_accumulate_splat(cells[c], taps[l], input);
    }
}

/*
 * `row` counts the rows that the column reads, and `offset` is the same row from the block's top.
 */
INLINE void multiply_row(Loop loop, const Window *window, const Reach *reach, bool missing,
                         uintptr_t address, int row, ptrdiff_t offset, int count, vec taps[],
                         vec cells[])
{
    /* The grid's first and last rows have no neighbour to run over into. */
    const bool westward = !loop.unrolled || reach->column < 0,
               eastward = !loop.unrolled || reach->column > 0;
    const bool masked = reach->method == MASKED && (0 < offset || !westward) &&
                        (offset < loop.rows - 1 || !eastward);
    const bool shifted = reach->method != PLAIN && !masked;
    UNROLL
    for (int v = 0; v < loop.vecs; v++) {
        const vec input =
            __builtin_expect(missing, 0)
                ? vec_splat(window->fill)
                : load_input(window, reach, shifted, address + (size_t)v * sizeof(vec));
        multiply_input(loop, masked ? &reach->inside : NULL, input, row, v, count, taps, cells);
    }
}

INLINE void copy_row(Loop loop, vec to[], const vec from[], int row)
{
    UNROLL
    for (int c = row * loop.vecs; c < (row + 1) * loop.vecs; c++)
        to[c] = from[c];
}

/* Multiplies `count` taps, the first of which looks at row `first` from the block's top row. */
INLINE void multiply_column(Loop loop, const Window *window, Reach reach, ptrdiff_t first,
                            int count, vec taps[], vec cells[])
{
    const uintptr_t step = (uintptr_t)window->stride * sizeof(real);
    uintptr_t address =
        window->origin + (uintptr_t)(first * window->stride + reach.column) * sizeof(real);
    const bool filled = loop.edges >= FILLED_ROWS;
    uint32_t missing = filled ? window->missing : 0;
    uint32_t skipped = !filled || window->fill == 0 ? window->missing : 0;
    if (loop.edges != NO_EDGE) {
        HIDE_UNLESS_CONSTANT(missing);
        HIDE_UNLESS_CONSTANT(skipped);
    }

    /* A block too large for the registers passes through them, each row once. */
    const bool passing = !loop.terms && loop.rows * loop.vecs + count >= REGISTERS;
    vec live[MAX_BLOCK_VECS];
    if (passing)
        HIDE_VALUE(cells);
    UNROLL
    for (int row = 0; row < loop.rows + count - 1; row++, address += step) {
        if (!__builtin_constant_p(step))
            HIDE_VALUE(address);
        if (passing && row < loop.rows)
            copy_row(loop, live, cells, row);
        if (__builtin_expect(!row_is_in(loop, skipped, first + row), 1))
            multiply_row(loop, window, &reach, row_is_in(loop, missing, first + row), address, row,
                         first + row, count, taps, passing ? live : cells);
        if (passing && row >= count - 1)
            copy_row(loop, cells, live, row - (count - 1));
    }
}

typedef struct {
    const real *taps;
    ptrdiff_t k;
    bool turned; /* by 180° */
} Template;

INLINE ptrdiff_t size_of(Loop loop, ptrdiff_t k)
{
    return loop.k == ANY_K ? k : loop.k;
}

INLINE void add_taps(Loop loop, const Window *window, Reach reach, Template weights, ptrdiff_t l,
                     ptrdiff_t m, int count, vec cells[])
{
    vec taps[MAX_TAPS];
    const ptrdiff_t k = size_of(loop, weights.k);
    UNROLL
    for (int t = 0; t < count; t++) {
        const ptrdiff_t tap = (l + t) * k + m;
        taps[t] = vec_splat(weights.taps[weights.turned ? k * k - 1 - tap : tap]);
    }
    multiply_column(loop, window, reach, l - k / 2, count, taps, cells);
}

INLINE void add_column(Loop loop, const Window *window, Reach reach, Template weights, ptrdiff_t m,
                       vec cells[])
{
    if (loop.k != ANY_K) {
        add_taps(loop, window, reach, weights, 0, m, loop.k, cells);
        return;
    }
    ptrdiff_t l = 0;
    for (; l + 3 <= weights.k; l += 3)
        add_taps(loop, window, reach, weights, l, m, 3, cells);
    for (; l < weights.k; l++)
        add_taps(loop, window, reach, weights, l, m, 1, cells);
}

INLINE void reach_column(Loop loop, const Window *window, Template weights, ptrdiff_t m,
                         vec cells[])
{
    const ptrdiff_t column = m - size_of(loop, weights.k) / 2;
    if (loop.edges != ANY_EDGE || (window->left <= column && column + LANES <= window->right))
        add_column(loop, window, reach_inside(column), weights, m, cells);
    else if (!loop.partial && loop.k != ANY_K && window->seamless)
        add_column(loop, window, reach_over_edge(window, column, true), weights, m, cells);
    else
        add_column(loop, window, reach_over_edge(window, column, false), weights, m, cells);
}

/* cells += weights ⋆ window. */
INLINE void add_template(Loop loop, const Window *window, Template weights, vec cells[])
{
    if (loop.unrolled) {
        UNROLL
        for (int m = 0; m < loop.k; m++)
            reach_column(loop, window, weights, m, cells);
        return;
    }
    KEEP_ROLLED
    for (ptrdiff_t m = 0; m < size_of(loop, weights.k); m++)
        reach_column(loop, window, weights, m, cells);
}

#endif
