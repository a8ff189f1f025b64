/* Copying the outputs of a part of a state, with all that a template sees around it. */
#ifndef CENN_KERNELS_PLANE_FORWARD_SURROUND_H
#define CENN_KERNELS_PLANE_FORWARD_SURROUND_H

#include "kernels/plane/core/window.h"
#include "kernels/scalar/activation.h"

enum {
    MAX_SURROUND_ROWS = TALL_ROWS + 2 * MAX_RADIUS
};

typedef struct {
    ptrdiff_t top, left, rows, cols;
} Region;

INLINE void saturate_row(const real *source, real fill, ptrdiff_t cols, real *to)
{
    const ptrdiff_t whole = cols / LANES * LANES;
    if (!source) {
        for (ptrdiff_t j = 0; j < cols; j += LANES)
            vec_store(to + j, vec_splat(fill));
        return;
    }
#pragma GCC unroll 4
    for (ptrdiff_t j = 0; j < whole; j += LANES)
        vec_store(to + j, vec_saturate(vec_load(source + j)));
    if (whole < cols)
        vec_store(to + whole, vec_saturate(vec_load_first(source + whole, cols - whole)));
}

/* `to` gets the part's first cell, and has MAX_MARGIN to spare. A fixed value is not saturated. */
INLINE void copy_outputs(const cenn_plane *plane, cenn_boundary boundary, Region part, ptrdiff_t r,
                         real *to, ptrdiff_t stride)
{
    const ptrdiff_t rows = part.rows + 2 * r, cols = cols_of(plane);
    const ptrdiff_t margin = round_up(r, LANES), right = part.left + part.cols;
    const ptrdiff_t from = part.left >= margin ? -margin : 0;
    const ptrdiff_t end = right + margin <= cols ? part.cols + margin : part.cols;
    const real fill = (real)boundary.value;
    const real *sources[MAX_SURROUND_ROWS];
    to -= r * stride;
    for (ptrdiff_t i = 0; i < rows; i++) {
        sources[i] = cell_showing(plane, boundary.kind, part.top - r + i, part.left + from);
        saturate_row(sources[i], fill, end - from, to + i * stride + from);
    }
    /* The columns on either side that whole vectors did not reach. */
    for (ptrdiff_t j = from < 0 ? end : -r; j < part.cols + r; j = j == -1 ? end : j + 1) {
        const bool inside = (size_t)(part.left + j) < plane->cols;
        if (!inside && boundary.kind == CENN_BOUNDARY_FIXED) {
            for (ptrdiff_t i = 0; i < rows; i++)
                to[i * stride + j] = fill;
            continue;
        }
        const ptrdiff_t column =
            source_index(boundary.kind, part.left + j, cols) - part.left - from;
        for (ptrdiff_t i = 0; i < rows; i++)
            to[i * stride + j] = sources[i] ? saturate(sources[i][column]) : fill;
    }
}

#endif
