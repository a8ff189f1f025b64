/*
 * Covers a grid with blocks, for any kernel of the form finish(start + Σ template ⋆ input).
 *
 *   tall   16 rows of one vector, away from the sides: the fewest loads for each multiply-add
 *   wide   the same for large grids: fewer, longer rows suit the prefetchers and the L1's sets
 *   edge   a tall block whose template may reach past the sides
 *   last   an edge block for the few rows that are left at the bottom
 *
 * The including file first defines Job, which holds a `Stencil stencil`, and:
 *
 *   INPUT_IS_STATE                    see Loop
 *   start_block(job, block, cells)    sets the sums
 *   finish_block(job, block, cells)   stores the results; may see a cell twice
 */
#ifndef CENN_KERNELS_VECTOR_SWEEP_H
#define CENN_KERNELS_VECTOR_SWEEP_H

#include "kernels/vector/stage.h"

enum {
    WIDE_COLS = WIDE_VECS * LANES,
    LARGE_STRIDE = 4096 / sizeof(real)
};

/* The last block of a run steps back over its neighbour rather than hang over the end. */
INLINE void run_blocks(Job *job, Loop loop, const View *view, ptrdiff_t i, ptrdiff_t from,
                       ptrdiff_t to)
{
    const Stencil *stencil = &job->stencil;
    const ptrdiff_t width = (ptrdiff_t)loop.vecs * LANES;
    const uint32_t missing = missing_rows(i - view->top, view->bottom - view->top);
    for (ptrdiff_t column = from; column < to; column += width) {
        const ptrdiff_t j = clamp_index(column, 0, to - width);
        const Block block = {loop, i, j, loop.whole ? loop.rows : stencil->rows - i,
                             loop.at_edge ? stencil->cols : LANES};
        vec cells[MAX_BLOCK_VECS];
        start_block(job, block, cells);
        int term = 0;
        do {
            const Window window = {.origin = address_in(view, term, i, j),
                                   .stride = view->strides[term],
                                   .left = view->left - j,
                                   .right = view->right - j,
                                   .missing = missing,
                                   .seamless = view->seamless,
                                   .fill = view->fill};
            add_template(loop, &window,
                         (Template){stencil->taps[term], stencil->k, stencil->sparse_columns},
                         cells);
        } while (opaque(++term) < stencil->terms);
        finish_block(job, block, cells);
    }
}

/* Runs one kind of block along row i, over the columns [from, to). */
typedef void Run(Job *job, const View *view, ptrdiff_t i, ptrdiff_t from, ptrdiff_t to);

typedef struct {
    Run *tall, *wide, *edge, *last;
} Runs;

#define DEFINE_RUN(name, ...)                                                                 \
    NOINLINE void name(Job *job, const View *view, ptrdiff_t i, ptrdiff_t from, ptrdiff_t to) \
    {                                                                                         \
        run_blocks(job, (Loop){__VA_ARGS__, .of_state = INPUT_IS_STATE}, view, i, from, to);  \
    }

#define DEFINE_RUNS(name, k)                                                            \
    DEFINE_RUN(tall_##name, k, TALL_ROWS, 1, .whole = true, .interior = INPUT_IS_STATE, \
               .prefetch = true)                                                        \
    DEFINE_RUN(wide_##name, k, WIDE_ROWS, WIDE_VECS, .whole = true, .interior = true)   \
    DEFINE_RUN(edge_##name, k, TALL_ROWS, 1, .whole = true, .at_edge = true)            \
    DEFINE_RUN(last_##name, k, SHORT_ROWS, 1, .at_edge = true)                          \
    static const Runs runs_##name = {tall_##name, wide_##name, edge_##name, last_##name};

DEFINE_RUNS(k3, 3)
DEFINE_RUNS(k5, 5)
DEFINE_RUNS(k7, 7)
DEFINE_RUNS(any_k, ANY_K)

NOINLINE void run_staged(Job *job, Run *run, ptrdiff_t i, ptrdiff_t height, ptrdiff_t from,
                         ptrdiff_t to)
{
    const Stencil *stencil = &job->stencil;
    for (ptrdiff_t column = from; column < to; column += LANES) {
        const ptrdiff_t j = clamp_index(column, 0, to - LANES);
        Stage stage;
        if (stencil->boundary == CENN_BOUNDARY_FIXED)
            stage_narrow(&stage, stencil, i, height);
        else
            stage_boundary(&stage, stencil, i, j, height);
        run(job, &stage.view, i, j, j + LANES);
    }
}

INLINE void run_border(Job *job, Run *run, ptrdiff_t i, ptrdiff_t height, ptrdiff_t from,
                       ptrdiff_t to)
{
    const Stencil *stencil = &job->stencil;
    if (stencil->boundary == CENN_BOUNDARY_FIXED && stencil->view.right >= LANES)
        run(job, &stencil->view, i, from, to);
    else
        run_staged(job, run, i, height, from, to);
}

NOINLINE void run_band(Job *job, const Runs *runs, ptrdiff_t i)
{
    const Stencil *stencil = &job->stencil;
    const View *view = &stencil->view;
    const ptrdiff_t r = stencil->k / 2, cols = stencil->cols;
    const bool interior = view->top <= i - r && i + TALL_ROWS + r <= view->bottom;
    const bool zero =
        !INPUT_IS_STATE && stencil->boundary == CENN_BOUNDARY_FIXED && view->fill == 0;
    const ptrdiff_t from = round_up(view->left + r, LANES);
    const ptrdiff_t to = min_index(view->right - r, cols) / LANES * LANES;
    if (to <= from || !(interior || zero)) {
        run_border(job, runs->edge, i, TALL_ROWS, 0, cols);
        return;
    }
    if (from > 0)
        run_border(job, runs->edge, i, TALL_ROWS, 0, from);
    if (interior && view->strides[0] >= LARGE_STRIDE && to - from >= WIDE_COLS) {
        for (ptrdiff_t row = i; row < i + TALL_ROWS; row += WIDE_ROWS)
            runs->wide(job, view, row, from, to);
    } else {
        runs->tall(job, view, i, from, to);
    }
    if (to < cols)
        run_border(job, runs->edge, i, TALL_ROWS, to, cols);
}

INLINE void sweep(Job *job)
{
    const Stencil *stencil = &job->stencil;
    const ptrdiff_t k = stencil->k, rows = stencil->rows, cols = stencil->cols;
    const Runs *runs = k == 3 ? &runs_k3 : k == 5 ? &runs_k5 : k == 7 ? &runs_k7 : &runs_any_k;
    /* Small grids cannot afford to work out how to split a band. */
    const bool all_tall = stencil->view.left < 0 && cols >= LANES && cols < LARGE_STRIDE;
    const bool all_edge = cols <= (ptrdiff_t)2 * LANES;
    ptrdiff_t i = 0;
    for (; i + TALL_ROWS <= rows; i += TALL_ROWS) {
        if (all_tall)
            runs->tall(job, &stencil->view, i, 0, cols);
        else if (all_edge)
            run_border(job, runs->edge, i, TALL_ROWS, 0, cols);
        else
            run_band(job, runs, i);
    }
    for (; i < rows; i += SHORT_ROWS)
        run_border(job, runs->last, i, SHORT_ROWS, 0, cols);
}

#endif
