/*
 * Copies a box of a grid into a buffer, with the halo that a template sees around it, so that the
 * loops which follow have no edges. This is where the plane family meets its boundaries; only a
 * fixed one can also be read in place, by window.h.
 *
 *              −margin      0            cols      end
 *        −r       | halo    |            | halo    |      Whole vectors cover each row. Those
 *         0       |         |    box     |         |      parts of the halo that lie in the grid
 *      rows + r   |         |            |         |      are loaded like the box itself.
 */
#ifndef CENN_KERNELS_PLANE_CORE_HALO_H
#define CENN_KERNELS_PLANE_CORE_HALO_H

#include "kernels/isa/activation.h"
#include "kernels/scalar/activation.h"

enum {
    MAX_MARGIN = (MAX_RADIUS + LANES - 1) / LANES * LANES /* in whole vectors */
};

typedef struct {
    ptrdiff_t top, left, rows, cols;
} Region;

/* What is copied. A fixed boundary's value is taken as it is. */
typedef struct {
    enum {
        SIGNAL_PLAIN,
        SIGNAL_CLAMPED,
        SIGNAL_DELTA /* plane · σ'(x), from outputs = σ(x) */
    } kind;
    cenn_plane plane, outputs;
    cenn_activation activation;
    cenn_boundary boundary;
} Signal;

INLINE Signal plain_signal(const cenn_plane *plane, cenn_boundary boundary)
{
    return (Signal){SIGNAL_PLAIN, *plane, *plane, .boundary = boundary};
}

/* Up to a vector of it, from cell (i, j) on. */
INLINE vec load_signal(const Signal *s, ptrdiff_t i, ptrdiff_t j, ptrdiff_t count)
{
    const vec v = vec_load_some(cell(&s->plane, i, j), count);
    if (s->kind == SIGNAL_DELTA)
        return vec_delta(s->activation.kind, vec_splat((real)s->activation.slope), v,
                         vec_load_some(cell(&s->outputs, i, j), count));
    return s->kind == SIGNAL_CLAMPED ? vec_clamp(v) : v;
}

INLINE real signal_at(const Signal *s, ptrdiff_t i, ptrdiff_t j)
{
    const real v = *cell(&s->plane, i, j);
    if (s->kind == SIGNAL_DELTA)
        return delta_of(s->activation, v, *cell(&s->outputs, i, j));
    return s->kind == SIGNAL_CLAMPED ? saturate(v) : v;
}

INLINE void fill_vectors(real *row, ptrdiff_t from, ptrdiff_t to, real fill)
{
    KEEP_ROLLED
    for (ptrdiff_t j = from; j < to; j += LANES) {
        HIDE_VALUE(j); /* or this becomes a call of memset */
        vec_store(row + j, vec_splat(fill));
    }
}

/* The same, for no more than a margin. */
INLINE void fill_margin(real *row, ptrdiff_t from, ptrdiff_t to, real fill)
{
    if ((int)MAX_MARGIN > LANES)
        fill_vectors(row, from, to, fill);
    else if (from < to)
        vec_store(row + from, vec_splat(fill));
}

/* A buffer row's columns: the fill from `begin`, whole vectors of the grid from `from` up to
   `whole`, `rest` cells more, and the fill again up to `end`. */
typedef struct {
    ptrdiff_t begin, from, whole, rest, end;
    Shift rest_then_fill;
    /* Halo columns that no vector reaches, and the columns that they show. */
    ptrdiff_t singles, to[2 * MAX_RADIUS], shown[2 * MAX_RADIUS];
} RowPlan;

INLINE void add_singles(RowPlan *plan, const Signal *s, Region box, ptrdiff_t from, ptrdiff_t to)
{
    for (ptrdiff_t j = from; j < to; j++) {
        const ptrdiff_t column = index_showing(s->boundary.kind, box.left + j, cols_of(&s->plane));
        plan->to[plan->singles] = j;
        plan->shown[plan->singles] = column - box.left;
        plan->singles += column >= 0;
    }
}

/* `s` starts at the row's cell in the box's first column. */
INLINE void copy_row_with_halo(const Signal *s, const RowPlan *plan, real *row)
{
    const real fill = (real)s->boundary.value;
    ptrdiff_t j = plan->from;
    fill_margin(row, plan->begin, j, fill);
#pragma GCC unroll 2
    for (; j < plan->whole; j += LANES)
        vec_store(row + j, load_signal(s, 0, j, LANES));
    if (plan->rest) {
        vec_store(row + j, vec_shift(load_signal(s, 0, j, plan->rest), plan->rest_then_fill, fill));
        j += LANES;
    }
    fill_margin(row, j, plan->end, fill);
    KEEP_ROLLED
    for (ptrdiff_t n = 0; n < plan->singles; n++)
        row[plan->to[n]] = signal_at(s, 0, plan->shown[n]);
}

/* `to` gets the box's first cell, and has MAX_MARGIN to spare on each side of whole vectors. */
INLINE void copy_with_halo(Signal s, Region box, ptrdiff_t r, real *to, ptrdiff_t stride)
{
    RowPlan plan;
    plan.begin = -round_up(r, LANES);
    plan.end = round_up(box.cols, LANES) - plan.begin;
    plan.from = box.left + plan.begin >= 0 ? plan.begin : 0;
    const ptrdiff_t inside = min_index(cols_of(&s.plane) - box.left, plan.end);
    plan.rest = inside & (LANES - 1);
    plan.whole = inside - plan.rest;
    plan.rest_then_fill = shift_by(0, (int)plan.rest);
    /* No result takes more than the singles, but δ's sums take every lane. */
    if (s.boundary.kind != CENN_BOUNDARY_FIXED && s.kind != SIGNAL_DELTA) {
        plan.begin = plan.from;
        plan.end = 0;
    }
    plan.singles = 0;
    add_singles(&plan, &s, box, -r, plan.from);
    add_singles(&plan, &s, box, inside, box.cols + r);
    to -= r * stride;
    for (ptrdiff_t i = box.top - r; i < box.top + box.rows + r; i++, to += stride) {
        const ptrdiff_t source = index_showing(s.boundary.kind, i, rows_of(&s.plane));
        if (source < 0) {
            fill_vectors(to, plan.begin, plan.end, (real)s.boundary.value);
            continue;
        }
        Signal row = s;
        row.plane.data = cell(&s.plane, source, box.left);
        row.outputs.data = cell(&s.outputs, source, box.left);
        copy_row_with_halo(&row, &plan, to);
    }
}

/* `count` cells of the rows laid end to end, from cell `first`, which may be before the grid. */
INLINE void copy_flat_cells(const Signal *s, ptrdiff_t first, ptrdiff_t count, real *to)
{
    const ptrdiff_t rows = rows_of(&s->plane), cols = cols_of(&s->plane);
    ptrdiff_t i = first < 0 ? -divide_up(-first, cols) : first / cols, j = first - i * cols;
    for (const real *end = to + count; to < end; i++, j = 0) {
        const ptrdiff_t row = index_showing(s->boundary.kind, i, rows);
        for (; j < cols && to < end; j++)
            *to++ = row < 0 ? (real)s->boundary.value : signal_at(s, row, j);
    }
}

/* The same, in vectors where the rows have no gaps. Up to a vector after them is overwritten. */
INLINE void copy_flat(Signal s, ptrdiff_t first, ptrdiff_t count, real *to)
{
    const ptrdiff_t cols = cols_of(&s.plane), cells = rows_of(&s.plane) * cols;
    if (s.plane.stride != cols || s.outputs.stride != cols) {
        copy_flat_cells(&s, first, count, to);
        return;
    }
    const bool fixed = s.boundary.kind == CENN_BOUNDARY_FIXED;
    const ptrdiff_t before = clamp_index(-first, 0, count),
                    inside = min_index(cells - first, count);
    if (fixed)
        fill_vectors(to, 0, before, (real)s.boundary.value);
    else if (before)
        copy_flat_cells(&s, first, before, to);
    for (ptrdiff_t c = before; c < inside; c += LANES)
        vec_store(to + c, load_signal(&s, 0, first + c, inside - c));
    if (fixed)
        fill_vectors(to, inside, count, (real)s.boundary.value);
    else if (inside < count)
        copy_flat_cells(&s, first + inside, count - inside, to + inside);
}

#endif
