/*
 * Grids whose rows would leave half of the lanes empty. If the rows follow each other with no gap,
 * vectors can run on from one into the next. Every tap then needs a load of its own, so this
 * reaches a third of the peak.
 */
#ifndef CENN_KERNELS_PLANE_FORWARD_FLAT_H
#define CENN_KERNELS_PLANE_FORWARD_FLAT_H

#include "kernels/isa/activation.h"
#include "kernels/plane/forward/stencil.h"

enum {
    FLAT_VECS = 4,
    FLAT_MAX_COLS = LANES / 2,
    FLAT_CELLS = 64 * LANES,
    FLAT_HALO = (MAX_RADIUS * (FLAT_MAX_COLS + 1) + LANES - 1) / LANES * LANES
};

typedef struct {
    _Alignas(vec) real cells[MAX_TERMS][FLAT_HALO + FLAT_CELLS + FLAT_HALO];
} FlatBuffer;

INLINE bool is_better_flat(const Job *job)
{
    const Stencil *s = &job->stencil;
    bool gapless = job->out->stride == s->cols;
    for (int term = 0; term < s->terms; term++)
        gapless &= s->view.strides[term] == s->cols;
    return s->cols <= FLAT_MAX_COLS && gapless && s->boundary == CENN_BOUNDARY_FIXED &&
           s->view.fill == 0 && s->view.top == 0 && s->view.bottom == s->rows;
}

/* Copies the cells [from, to), with zeros for those outside the grid. */
INLINE void copy_flat(real *target, const real *source, ptrdiff_t count, ptrdiff_t from,
                      ptrdiff_t to)
{
    for (ptrdiff_t c = from; c < to; c += LANES, target += LANES)
        vec_store(target,
                  c < 0 || c >= count ? vec_splat(0) : vec_load_some(source + c, count - c));
}

/*
 * `columns` holds each lane's column. Lanes keep their old sums where the template's leaves the
 * grid.
 */
INLINE void add_flat_template(const real *input, const real *taps, ptrdiff_t k, ptrdiff_t cols,
                              const vec columns[], vec cells[])
{
    for (ptrdiff_t m = -(k / 2); m <= k / 2; m++) {
        vec sums[FLAT_VECS];
        UNROLL
        for (int v = 0; v < FLAT_VECS; v++)
            sums[v] = cells[v];
        const real *row = input - k / 2 * cols + m;
        for (const real *tap = taps + k / 2 + m; tap < taps + k * k; tap += k, row += cols) {
            UNROLL
            for (ptrdiff_t v = 0; v < FLAT_VECS; v++)
                sums[v] = vec_fma(vec_splat(*tap), vec_load(row + v * LANES), sums[v]);
        }
        const vec limit = vec_splat((real)(m < 0 ? -m - 1 : cols - m));
        UNROLL
        for (int v = 0; v < FLAT_VECS; v++)
            cells[v] = m < 0 ? vec_if_less(limit, columns[v], sums[v], cells[v])
                             : vec_if_less(columns[v], limit, sums[v], cells[v]);
    }
}

/* Returns the columns of the vector after the block. */
INLINE vec run_flat_block(const Job *job, const FlatBuffer *buffer, ptrdiff_t offset, real *out,
                          ptrdiff_t left, vec column, vec step)
{
    const Stencil *stencil = &job->stencil;
    const vec cols = vec_splat((real)stencil->cols);
    vec cells[FLAT_VECS], columns[FLAT_VECS];
    UNROLL
    for (int v = 0; v < FLAT_VECS; v++) {
        cells[v] = vec_splat(job->bias);
        columns[v] = column;
        column = vec_add(column, step);
        column = vec_if_less(column, cols, column, vec_sub(column, cols));
    }
    for (int term = 0; term < opaque(stencil->terms); term++)
        add_flat_template(&buffer->cells[term][FLAT_HALO + offset], stencil->taps[term], stencil->k,
                          stencil->cols, columns, cells);
    UNROLL
    for (ptrdiff_t v = 0; v < FLAT_VECS; v++)
        if (v * LANES < left)
            vec_store_some(out + v * LANES, left - v * LANES,
                           job->fuse_pwl ? vec_pwl(cells[v], vec_splat(job->slope)) : cells[v]);
    return column;
}

NOINLINE void sweep_flat(const Job *job)
{
    const Stencil *stencil = &job->stencil;
    const ptrdiff_t cols = stencil->cols, count = stencil->rows * cols,
                    block = (ptrdiff_t)FLAT_VECS * LANES;
    const ptrdiff_t halo = round_up(stencil->k / 2 * (cols + 1), LANES);
    real first_columns[LANES + 1];
    for (int t = 0, column = 0; t <= LANES; t++, column = column + 1 < cols ? column + 1 : 0)
        first_columns[t] = (real)column;
    FlatBuffer buffer;
    vec column = vec_splat(0);
    for (ptrdiff_t first = 0; first < count; first += FLAT_CELLS) {
        const ptrdiff_t length = min_index(FLAT_CELLS, round_up(count - first, block));
        for (int term = 0; term < stencil->terms; term++)
            copy_flat(&buffer.cells[term][FLAT_HALO - halo],
                      (const real *)stencil->view.origins[term], count, first - halo,
                      first + length + halo);
        column = first ? column : vec_load(first_columns);
        for (ptrdiff_t c = 0; c < length; c += block)
            column = run_flat_block(job, &buffer, c, (real *)job->out->data + first + c,
                                    count - first - c, column, vec_splat(first_columns[LANES]));
    }
}

#endif
