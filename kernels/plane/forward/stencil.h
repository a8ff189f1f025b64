/* The templates and inputs of a sweep. */
#ifndef CENN_KERNELS_PLANE_FORWARD_STENCIL_H
#define CENN_KERNELS_PLANE_FORWARD_STENCIL_H

#include "kernels/plane/core/block.h"

enum {
    MAX_TERMS = 2
};

/* The inputs of all terms, or a copy of a part of them, in the grid's coordinates. */
typedef struct {
    uintptr_t origins[MAX_TERMS]; /* where cell (0, 0) is, or would be */
    ptrdiff_t strides[MAX_TERMS];
    ptrdiff_t top, bottom, left, right; /* what can be read; the rest is `fill` */
    real fill;
    bool seamless; /* see Window */
} View;

/* Σ taps[t] ⋆ input t, over a grid. */
typedef struct {
    int terms;
    const real *taps[MAX_TERMS];
    const cenn_plane *inputs[MAX_TERMS];
    ptrdiff_t k, rows, cols;
    bool streamed; /* worth prefetching */
    cenn_boundary boundary;
    View view;
} Stencil;

/* out = bias + the stencil, through the piecewise-linear output if that is fused. */
typedef struct {
    Stencil stencil;
    const cenn_plane *out;
    real bias, slope;
    bool fuse_pwl;
} Job;

INLINE uintptr_t address_in(const View *view, int term, ptrdiff_t i, ptrdiff_t j)
{
    return view->origins[term] + (uintptr_t)(i * view->strides[term] + j) * sizeof(real);
}

INLINE void start_stencil(Stencil *stencil, const cenn_plane *grid, ptrdiff_t k,
                          cenn_boundary boundary)
{
    View *view = &stencil->view;
    stencil->terms = 0;
    stencil->k = k;
    stencil->boundary = boundary;
    view->top = view->left = 0;
    view->bottom = stencil->rows = rows_of(grid);
    view->right = stencil->cols = cols_of(grid);
    view->fill = (real)boundary.value;
    view->seamless = boundary.value == 0 && stencil->cols > MAX_RADIUS;
}

INLINE void add_term(Stencil *stencil, const cenn_plane *weights, const cenn_plane *input)
{
    const int term = stencil->terms++;
    stencil->taps[term] = weights->data;
    stencil->inputs[term] = input;
    stencil->view.origins[term] = (uintptr_t)input->data;
    stencil->view.strides[term] = input->stride;
    stencil->view.seamless &= input->stride == stencil->cols;
}

#endif
