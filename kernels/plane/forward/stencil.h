/* What the correlation, the forward layer and the derivative have in common. */
#ifndef CENN_KERNELS_PLANE_FORWARD_STENCIL_H
#define CENN_KERNELS_PLANE_FORWARD_STENCIL_H

#include "kernels/plane/template/stage.h"

enum {
    MAX_TERMS = 2,
    MAX_DEPTH = 7,           /* the tallest template whose columns are applied in one piece */
    MAX_STREAMING_DEPTH = 5, /* a taller one is bound by its arithmetic, and gains nothing */
    TALL_ROWS = 16,
    SMALL_SIDE = 16,
    UNCACHED_CELLS = (4 << 20) / sizeof(real) /* planes this large may not be in any cache */
};

/* What becomes of a cell's sum. */
typedef enum {
    RESULT_SUM,
    RESULT_OUTPUT,    /* the piecewise-linear σ of it */
    RESULT_DERIVATIVE /* the sum starts from the drive, and x is subtracted at the end */
} StencilResult;

/* One term's template and input. Addresses are integers, since they may point outside the plane. */
typedef struct {
    const real *taps;
    uintptr_t origin; /* the cell at row 0 and column 0 of the box */
    ptrdiff_t step;   /* to the next row, in bytes */
} StencilSource;

/* The boundaries that the blocks must apply when they read beyond a source. */
typedef struct {
    cenn_boundary_kind ends, sides;
    real end_value, side_value;
    bool zero_ends; /* the rows above and below the grid are all 0, and can be skipped */
} Edges;

/* out = the result of bias + Σ taps ⋆ input. */
typedef struct {
    ptrdiff_t terms, height, width;
    const cenn_plane *inputs[MAX_TERMS], *drive, *out;
    real bias, slope;
    StencilResult result;
    Edges edges;
    bool sparse;     /* there are zero taps, which must be skipped */
    bool prefetches; /* since the grid may not be in the cache */
    bool streams;    /* the wide blocks use streaming stores */

    GridTile box; /* the part of the output to compute, at least a vector wide */
    /* The columns that the sources have on each side of the box: MARGIN if staged, or else 0. */
    ptrdiff_t margin;
    StencilSource sources[MAX_TERMS];
} Stencil;

/* Whether a column of the template is applied in one piece. If not, the sources must be staged. */
INLINE bool is_whole(const Stencil *stencil)
{
    return stencil->height <= MAX_DEPTH && !stencil->sparse;
}

/*
 * Working out the geometry takes a quarter of the time of a 16×16 layer. That is the size of the
 * classifier's images, so it gets copies of the loops in which the geometry is constant.
 */
INLINE bool is_small(const cenn_layer *layer, const cenn_plane *y_next)
{
    const cenn_plane *taps = layer_template(layer);
    return y_next->rows == SMALL_SIDE && y_next->cols == SMALL_SIDE && is_gapless(y_next) &&
           taps->rows == taps->cols && 3 <= taps->rows && taps->rows <= MAX_DEPTH &&
           layer->activation.kind == CENN_ACTIVATION_PWL;
}

/* Computes the stencil's box of the output. */
void KERNEL(sweep)(const Stencil *stencil);

/* Computes the whole output, for a grid with short rows. */
void KERNEL(sweep_flat)(const Stencil *stencil);

INLINE bool has_zero(const real *taps, ptrdiff_t count, ptrdiff_t step)
{
    ptrdiff_t t = 0;
    for (; step == 1 && t + LANES <= count; t += LANES)
        if (vec_unequal_bits(vec_load(taps + t), vec_splat(0)) != (1U << LANES) - 1)
            return true;
    for (; t < count; t++)
        if (taps[t * step] == 0)
            return true;
    return false;
}

INLINE Signal signal_of(const Stencil *stencil, ptrdiff_t term, SignalKind kind)
{
    const Edges *e = &stencil->edges;
    const cenn_plane *input = stencil->inputs[term];
    return (Signal){kind, input, input,
                    .boundaries = {{e->ends, e->end_value}, {e->sides, e->side_value}}};
}

INLINE void read_from(Stencil *stencil, ptrdiff_t term, const real *first, ptrdiff_t stride)
{
    stencil->sources[term].origin = (uintptr_t)first;
    stencil->sources[term].step = stride * (ptrdiff_t)sizeof(real);
}

#endif
