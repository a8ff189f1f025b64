/* Copies of a block's input, for the cases that cannot be read in place. */
#ifndef CENN_KERNELS_PLANE_FORWARD_STAGE_H
#define CENN_KERNELS_PLANE_FORWARD_STAGE_H

#include "kernels/plane/forward/stencil.h"

enum {
    STAGE_COLS = LANES + 2 * MAX_MARGIN
};

typedef struct {
    _Alignas(vec) real cells[MAX_TERMS][TALL_ROWS + 2 * MAX_RADIUS][STAGE_COLS];
    View view;
} Stage;

/* Row i of the staged block. */
INLINE real *staged_row(Stage *stage, int term, ptrdiff_t i)
{
    return &stage->cells[term][MAX_RADIUS + i][MAX_MARGIN];
}

INLINE void open_stage(Stage *stage, const Stencil *stencil, ptrdiff_t top, ptrdiff_t left)
{
    stage->view = stencil->view;
    stage->view.seamless = false;
    for (int term = 0; term < MAX_TERMS; term++) {
        stage->view.strides[term] = STAGE_COLS;
        stage->view.origins[term] = (uintptr_t)staged_row(stage, term, 0) -
                                    (uintptr_t)(top * STAGE_COLS + left) * sizeof(real);
    }
}

/* Gives each row of a grid narrower than a vector a whole vector to be loaded from. */
INLINE void stage_narrow(Stage *stage, const Stencil *stencil, ptrdiff_t top, ptrdiff_t height)
{
    const ptrdiff_t r = stencil->k / 2, bottom = min_index(top + height + r, stencil->view.bottom);
    open_stage(stage, stencil, top, 0);
    for (int term = 0; term < stencil->terms; term++)
        for (ptrdiff_t i = max_index(top - r, stencil->view.top); i < bottom; i++)
            vec_store(
                staged_row(stage, term, i - top),
                vec_load_first((real *)address_in(&stencil->view, term, i, 0), stencil->cols));
}

/* Spells out a zero-flux or periodic boundary around the block at (top, left). */
INLINE void stage_boundary(Stage *stage, const Stencil *stencil, ptrdiff_t top, ptrdiff_t left,
                           ptrdiff_t height)
{
    const ptrdiff_t r = stencil->k / 2, width = min_index(stencil->cols, LANES);
    const ptrdiff_t first = stencil->view.top, rows = stencil->view.bottom - first;
    open_stage(stage, stencil, top, left);
    stage->view.top = top - r;
    stage->view.bottom = top + height + r;
    stage->view.left = left - r;
    stage->view.right = left + width + r;

    for (int term = 0; term < stencil->terms; term++) {
        const real *sources[TALL_ROWS + 2 * MAX_RADIUS];
        for (ptrdiff_t i = -r; i < height + r; i++) {
            const ptrdiff_t row = first + source_index(stencil->boundary, top + i - first, rows);
            sources[r + i] = (real *)address_in(&stencil->view, term, row, 0);
            vec_store(staged_row(stage, term, i), vec_load_some(sources[r + i] + left, width));
        }
        for (ptrdiff_t t = 0; t < r; t++) {
            const ptrdiff_t west = source_index(stencil->boundary, left - 1 - t, stencil->cols);
            const ptrdiff_t east = source_index(stencil->boundary, left + width + t, stencil->cols);
            for (ptrdiff_t i = -r; i < height + r; i++) {
                staged_row(stage, term, i)[-1 - t] = sources[r + i][west];
                staged_row(stage, term, i)[width + t] = sources[r + i][east];
            }
        }
    }
}

#endif
