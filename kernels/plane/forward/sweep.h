/*
 * Covers a grid with blocks, to compute bias + Σ template ⋆ input, and maybe its output.
 *
 *   block    rows × vectors       where
 *   tall     16 × 1               inside; it loads each input least often
 *   wide     a few × a few        inside; long rows suit the prefetchers and the L1's sets
 *   capped   as wide              at the top or the bottom, under a fixed boundary
 *   edge     as tall              at any side
 *   last     5 × 1                at any side, for the rows that are left at the bottom
 *   low      up to 4 × 1          at the sides of a grid that has fewer rows still
 *   line     1 × 8                between those sides
 */
#ifndef CENN_KERNELS_PLANE_FORWARD_SWEEP_H
#define CENN_KERNELS_PLANE_FORWARD_SWEEP_H

#include "kernels/plane/forward/stencil.h"

enum {
    PREFERS_TALL = sizeof(vec) == 64, /* a narrower column would use only a part of each line */
    LAST_ROWS = 5,
    LINE_VECS = 8,
    LINE_COLS = LINE_VECS * LANES,
    STAGE_COLS = 512 / sizeof(real),
    STAGE_STRIDE = STAGE_COLS + 2 * MAX_MARGIN,
    WIDE_BYTES = sizeof(vec) * WIDE_ROWS * WIDE_VECS,
    CROWDED_STRIDE = 2048 / sizeof(real),
    STREAMED_CELLS = (4 << 20) / sizeof(real) /* planes this large may not be in any cache */
};

INLINE vec pwl(vec sum, vec unused, vec slope)
{
    (void)unused;
    return vec_pwl(sum, slope);
}

INLINE vec clamped(vec sum, vec unused, vec limit)
{
    (void)unused;
    return vec_clamp_to(sum, limit);
}

/* A constant limit would be kept in two more registers, which AVX2's blocks cannot spare. */
INLINE void store_outputs(Block block, const cenn_plane *out, const vec cells[], real slope)
{
    if (slope == 0)
        store_block_through(block, out, cells, (Finish){clamped, NULL, (real)opaque(1)});
    else
        store_block_through(block, out, cells, (Finish){pwl, NULL, slope});
}

INLINE void store_results(const Job *job, Block block, const cenn_plane *out, const vec cells[])
{
    if (job->fuse_pwl)
        store_outputs(block, out, cells, job->slope);
    else
        store_block(block, out, cells);
}

/* What the blocks of a run share, worked out once: scalar set-up does not hide behind the FMAs. */
typedef struct {
    uintptr_t origins[MAX_TERMS]; /* column 0 of the run's first row */
    real *out;
    ptrdiff_t out_stride;
    uint32_t missing;
} Band;

/* The first of the cells that a block fetches for the next run. */
typedef struct {
    ptrdiff_t i, j;
} Place;

INLINE void run_block(const Job *job, const View *view, const Band *band, Block block, Place ahead)
{
    const Stencil *stencil = &job->stencil;
    vec cells[MAX_BLOCK_VECS];
    fill_block(block, vec_splat(job->bias), cells);
    ptrdiff_t term = 0;
    const bool streamed = block.loop.vecs > 1 && stencil->streamed;
    do {
        if (streamed)
            prefetch_bytes(address_in(view, (int)term, ahead.i + stencil->k / 2, ahead.j),
                           WIDE_BYTES);
        const Window window = {.origin = band->origins[term] + (uintptr_t)block.j * sizeof(real),
                               .stride = view->strides[term],
                               .left = view->left - block.j,
                               .right = view->right - block.j,
                               .missing = band->missing,
                               .seamless = view->seamless,
                               .fill = view->fill};
        add_template(block.loop, &window, (Template){stencil->taps[term], stencil->k, false},
                     cells);
        term++;
        HIDE_VALUE(term);
    } while (term < stencil->terms);
    if (streamed)
        prefetch_bytes(address_of(job->out, ahead.i, ahead.j), WIDE_BYTES);
    const cenn_plane out = {.data = band->out, .stride = band->out_stride};
    store_results(job, block, &out, cells);
}

/*
 * The last block of a run steps back over its neighbour rather than hang over the end. Wide blocks
 * fetch the next run's rows meanwhile, one after the other, which is the order that memory likes.
 */
INLINE void run_blocks(Job *restrict job, Loop loop, const View *restrict view, ptrdiff_t i,
                       ptrdiff_t from, ptrdiff_t to)
{
    const Stencil *stencil = &job->stencil;
    const ptrdiff_t width = (ptrdiff_t)loop.vecs * LANES, last = max_index(to - width, 0);
    Band band;
    band.out = cell(job->out, i, 0);
    band.out_stride = job->out->stride;
    band.missing = missing_rows(i - view->top, view->bottom - view->top);
    band.origins[0] = address_in(view, 0, i, 0);
    band.origins[1] = address_in(view, stencil->terms - 1, i, 0);
    Place ahead = {i + loop.rows, from};
    for (ptrdiff_t column = from; column < to; column += width) {
        const Block block = {loop, 0, min_index(column, last),
                             loop.partial ? stencil->rows - i : loop.rows,
                             loop.edges == ANY_EDGE ? stencil->cols : LANES};
        run_block(job, view, &band, block, ahead);
        ahead.j += loop.rows * width;
        ahead = ahead.j < to ? ahead : (Place){ahead.i + 1, from};
    }
}

/* Runs one kind of block along row i, over the columns [from, to). */
typedef void Run(Job *job, const View *view, ptrdiff_t i, ptrdiff_t from, ptrdiff_t to);

typedef struct {
    Run *wide, *capped, *edge, *last, *tall;
} Runs;

#define DEFINE_RUN(name, ...)                                                                 \
    NOINLINE void name(Job *job, const View *view, ptrdiff_t i, ptrdiff_t from, ptrdiff_t to) \
    {                                                                                         \
        run_blocks(job, (Loop){__VA_ARGS__}, view, i, from, to);                              \
    }

#define DEFINE_RUNS(name, k)                                                               \
    DEFINE_RUN(wide_##name, k, WIDE_ROWS, WIDE_VECS, .edges = NO_EDGE)                     \
    DEFINE_RUN(capped_##name, k, WIDE_ROWS, WIDE_VECS, .edges = FILLED_ROWS)               \
    DEFINE_RUN(edge_##name, k, TALL_ROWS, 1, .edges = ANY_EDGE)                            \
    DEFINE_RUN(last_##name, k, LAST_ROWS, 1, .edges = ANY_EDGE)                            \
    DEFINE_RUN(tall_##name, k, TALL_ROWS, 1, .edges = NO_EDGE)                             \
    static const Runs runs_##name = {wide_##name, capped_##name, edge_##name, last_##name, \
                                     PREFERS_TALL ? tall_##name : NULL};

DEFINE_RUN(low_any_k, ANY_K, LAST_ROWS - 1, 1, ANY_EDGE, .partial = true)
DEFINE_RUNS(k3, 3)
DEFINE_RUNS(k5, 5)
DEFINE_RUNS(k7, 7)
DEFINE_RUNS(any_k, ANY_K)

INLINE const Runs *runs_for(ptrdiff_t k)
{
    return k == 3 ? &runs_k3 : k == 5 ? &runs_k5 : k == 7 ? &runs_k7 : &runs_any_k;
}

/* For what cannot be read in place: a boundary that is not fixed, or rows shorter than a vector. */
NOINLINE void run_staged(Job *job, Run *run, ptrdiff_t i, ptrdiff_t height, ptrdiff_t from,
                         ptrdiff_t to)
{
    const Stencil *stencil = &job->stencil;
    const ptrdiff_t r = stencil->k / 2;
    _Alignas(vec) real stage[MAX_TERMS][TALL_ROWS + 2 * MAX_RADIUS][STAGE_STRIDE];
    for (ptrdiff_t column = from; column < to; column += STAGE_COLS) {
        const ptrdiff_t end = min_index(column + STAGE_COLS, to);
        const ptrdiff_t left = clamp_index(column, 0, end - LANES);
        const Region box = {i, left, min_index(height, stencil->rows - i),
                            min_index(end, stencil->cols) - left};
        View view = {.top = i - r,
                     .bottom = i + box.rows + r,
                     .left = left - r,
                     .right = max_index(end, left + LANES) + r};
        for (int term = 0; term < stencil->terms; term++) {
            real *first = &stage[term][MAX_RADIUS][MAX_MARGIN];
            copy_with_halo(plain_signal(stencil->inputs[term], stencil->boundary), box, r, first,
                           STAGE_STRIDE);
            view.strides[term] = STAGE_STRIDE;
            view.origins[term] =
                (uintptr_t)first - (uintptr_t)(i * STAGE_STRIDE + left) * sizeof(real);
        }
        run(job, &view, i, left, end);
    }
}

INLINE void run_border(Job *job, Run *run, ptrdiff_t i, ptrdiff_t height, ptrdiff_t from,
                       ptrdiff_t to)
{
    const Stencil *stencil = &job->stencil;
    if (stencil->boundary.kind == CENN_BOUNDARY_FIXED && stencil->view.right >= LANES)
        run(job, &stencil->view, i, from, to);
    else
        run_staged(job, run, i, height, from, to);
}

/* Up to TALL_ROWS rows, wherever they are. */
INLINE void run_edges(Job *job, const Runs *runs, ptrdiff_t i, ptrdiff_t rows, ptrdiff_t from,
                      ptrdiff_t to)
{
    const ptrdiff_t grid_rows = job->stencil.rows;
    if (rows > 2 * LAST_ROWS && i + rows >= TALL_ROWS)
        run_border(job, runs->edge, i + rows - TALL_ROWS, TALL_ROWS, from, to);
    else if (grid_rows < LAST_ROWS)
        run_border(job, low_any_k, 0, LAST_ROWS - 1, from, to);
    else
        for (ptrdiff_t row = i; row < i + rows; row += LAST_ROWS)
            run_border(job, runs->last, min_index(row, grid_rows - LAST_ROWS), LAST_ROWS, from, to);
}

INLINE bool is_interior(const Stencil *stencil, ptrdiff_t i, ptrdiff_t rows)
{
    const ptrdiff_t r = stencil->k / 2;
    return stencil->view.top <= i - r && i + rows + r <= stencil->view.bottom;
}

/* The columns of a band whose templates stay clear of the sides. */
NOINLINE void run_middle(Job *job, const Runs *runs, ptrdiff_t i, ptrdiff_t rows, ptrdiff_t from,
                         ptrdiff_t to)
{
    const Stencil *stencil = &job->stencil;
    const View *view = &stencil->view;
    for (ptrdiff_t row = i; row < i + rows; row += WIDE_ROWS) {
        const ptrdiff_t top = min_index(row, stencil->rows - WIDE_ROWS);
        if (is_interior(stencil, top, WIDE_ROWS)) {
            runs->wide(job, view, top, from, to);
        } else if (stencil->boundary.kind == CENN_BOUNDARY_FIXED) {
            runs->capped(job, view, top, from, to);
        } else {
            run_edges(job, runs, top, WIDE_ROWS, from, to);
        }
    }
}

/* Each tap is a load from its own row, so the rows need not lie evenly apart. */
INLINE void add_line_term(const Stencil *stencil, int term, ptrdiff_t i, ptrdiff_t j, vec cells[])
{
    const ptrdiff_t k = stencil->k, r = k / 2;
    const real fill = stencil->view.fill;
    for (ptrdiff_t m = 0; m < k; m++) {
        for (ptrdiff_t l = 0; l < k; l++) {
            const ptrdiff_t row = index_showing(stencil->boundary.kind, i + l - r, stencil->rows);
            if (row < 0 && fill == 0)
                continue;
            const vec tap = vec_splat(stencil->taps[term][l * k + m]);
            const real *input = (real *)address_in(&stencil->view, term, row, j + m - r);
            UNROLL
            for (ptrdiff_t v = 0; v < LINE_VECS; v++)
                cells[v] =
                    vec_fma(tap, row < 0 ? vec_splat(fill) : vec_load(input + v * LANES), cells[v]);
        }
    }
}

NOINLINE void run_lines(const Job *job, ptrdiff_t from, ptrdiff_t to)
{
    const Stencil stencil = job->stencil;
    for (ptrdiff_t column = from; column < to; column += LINE_COLS) {
        for (ptrdiff_t i = 0; i < stencil.rows; i++) {
            const Block block = {
                {.rows = 1, .vecs = LINE_VECS}, i, min_index(column, to - LINE_COLS), 1, LANES};
            vec cells[LINE_VECS];
            fill_block(block, vec_splat(job->bias), cells);
            for (int term = 0; term < opaque(stencil.terms); term++)
                add_line_term(&stencil, term, i, block.j, cells);
            store_results(job, block, job->out, cells);
        }
    }
}

/* Whether the rows that a tall block reads would crowd into too few of the L1's sets. */
INLINE bool is_crowded(const Stencil *stencil)
{
    bool crowded = false;
    for (int term = 0; term < stencil->terms; term++)
        crowded |= stencil->view.strides[term] % CROWDED_STRIDE == 0;
    return crowded;
}

NOINLINE void sweep(Job *job)
{
    Stencil *stencil = &job->stencil;
    const Runs *runs = runs_for(stencil->k);
    const ptrdiff_t rows = stencil->rows, cols = stencil->cols, r = stencil->k / 2;
    stencil->streamed = rows * cols >= STREAMED_CELLS && cols >= (ptrdiff_t)WIDE_ROWS * WIDE_COLS;
    const bool tall = PREFERS_TALL && !stencil->streamed && !is_crowded(stencil);
    /* The east edge takes whole vectors, and the middle ends on a whole block where it can. */
    const ptrdiff_t width = tall ? LANES : WIDE_COLS;
    const ptrdiff_t from = round_up(stencil->view.left + r, LANES);
    const ptrdiff_t clear = min_index(stencil->view.right - r, cols);
    const ptrdiff_t east = cols - round_up(cols - clear, LANES);
    const ptrdiff_t to = min_index(
        from + (tall ? round_up(east - from, LANES) : round_up(east - from, WIDE_COLS)), clear);
    const bool low = rows < WIDE_ROWS, has_middle = to - from >= (low ? LINE_COLS : width);
    for (ptrdiff_t i = 0; i < rows; i += TALL_ROWS) {
        const ptrdiff_t height = min_index(TALL_ROWS, rows - i);
        if (!has_middle || from > 0)
            run_edges(job, runs, i, height, 0, has_middle ? from : cols);
        if (has_middle && low)
            run_lines(job, from, to);
        else if (has_middle && !tall)
            run_middle(job, runs, i, height, from, to);
        else if (has_middle && is_interior(stencil, i, TALL_ROWS) && height == TALL_ROWS)
            runs->tall(job, &stencil->view, i, from, to);
        else if (has_middle)
            run_edges(job, runs, i, height, from, to);
        if (has_middle && east < cols)
            run_edges(job, runs, i, height, east, cols);
    }
}

#endif
