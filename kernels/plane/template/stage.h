/*
 * Staging copies part of a grid into a buffer, together with the cells that a template sees around
 * it. On the way it can clamp a state or compute δ, once for each cell. There are two layouts:
 *
 *     flat: whole rows, end to end           panel: a box, with a margin on each side
 *
 *     | row −1 | row 0 | row 1 | ...         | margin | row −1 | margin |
 *                                            | margin | row 0  | margin |
 *                                            | margin | row 1  | margin |
 *
 * Both include the rows that the template reaches above and below.
 */
#ifndef CENN_KERNELS_PLANE_TEMPLATE_STAGE_H
#define CENN_KERNELS_PLANE_TEMPLATE_STAGE_H

#include "kernels/isa/activation.h"
#include "kernels/tiles.h"

enum {
    MARGIN = (MAX_RADIUS + LANES - 1) / LANES * LANES, /* whole vectors */
    PANEL_STRIDE = PANEL_COLS + 2 * MARGIN
};

typedef enum {
    SIGNAL_PLAIN,
    SIGNAL_CLAMPED,
    SIGNAL_DELTA /* plane · σ'(x), from outputs = σ(x) */
} SignalKind;

/* What to stage. A fixed boundary's value is neither clamped nor multiplied by σ'. */
typedef struct {
    SignalKind kind;
    const cenn_plane *plane, *outputs;
    cenn_activation activation;
    Boundaries boundaries;
} Signal;

INLINE vec load_signal(Signal s, vec slope, const real *cells, const real *outputs, ptrdiff_t count)
{
    const vec v = loaded_once(vec_load_some(cells, count));
    if (s.kind == SIGNAL_DELTA)
        return vec_delta(s.activation.kind, slope, v, vec_load_some(outputs, count));
    return s.kind == SIGNAL_CLAMPED ? vec_clamp(v) : v;
}

/*
 * Stages `count` cells from each of `rows` rows, starting at (i, j). It writes whole vectors, and
 * so may write past the end of each row.
 */
INLINE void stage_runs(Signal s, ptrdiff_t i, ptrdiff_t j, ptrdiff_t rows, ptrdiff_t count,
                       real *to, ptrdiff_t stride)
{
    const vec slope = vec_splat((real)s.activation.slope);
    const ptrdiff_t whole = count & -LANES, rest = count - whole, step = s.plane->stride,
                    other_step = s.outputs->stride;
    /* Counting up to 0 spares the loop a comparison. */
    const real *cells = cell(s.plane, i, j + whole), *outputs = cell(s.outputs, i, j + whole);
    for (to += whole;; cells += step, outputs += other_step, to += stride) {
        ptrdiff_t c = -whole;
        if (c & LANES) {
            vec_store(to + c, load_signal(s, slope, cells + c, outputs + c, LANES));
            c += LANES;
        }
        if (c < 0) {
            KEEP_ROLLED
            do {
                UNROLL
                for (ptrdiff_t at = c; at < c + 2 * (ptrdiff_t)LANES; at += LANES)
                    vec_store(to + at, load_signal(s, slope, cells + at, outputs + at, LANES));
                HIDE_VALUE(c); /* or a plain copy becomes a call of memcpy */
            } while (c += 2 * (ptrdiff_t)LANES);
        }
        if (rest)
            vec_store(to, load_signal(s, slope, cells, outputs, rest & (LANES - 1)));
        if (--rows == 0)
            return;
    }
}

INLINE void fill_cells(real *to, ptrdiff_t count, real value)
{
    KEEP_ROLLED
    for (ptrdiff_t c = 0; c < count; c += LANES) {
        HIDE_VALUE(c); /* or this becomes a call of memset */
        vec_store(to + c, vec_splat(value));
    }
}

INLINE bool is_gapless(const cenn_plane *plane)
{
    return plane->stride == cols_of(plane);
}

/* Stages a box, whose rows may lie above or below the grid. */
INLINE void stage_box(Signal s, GridTile box, real *to, ptrdiff_t stride)
{
    const ptrdiff_t rows = rows_of(s.plane), bottom = box.top + box.rows,
                    end = min_index(bottom, rows);
    /* Rows that have no gaps, in the source or the buffer, are copied as one long row. */
    const bool gapless =
        stride == box.cols && s.plane->stride == stride && s.outputs->stride == stride;
    for (ptrdiff_t i = box.top, together; i < bottom; i += together, to += together * stride) {
        const ptrdiff_t source = index_showing(s.boundaries.ends.kind, i, rows);
        together = source == i && i >= 0 ? end - i : 1;
        if (source < 0)
            fill_cells(to, box.cols, (real)s.boundaries.ends.value);
        else
            stage_runs(s, source, box.left, gapless ? 1 : together,
                       gapless ? together * box.cols : box.cols, to, stride);
    }
}

/* Stages the whole rows from `top` up to `bottom`, end to end. */
INLINE void stage_flat(Signal s, ptrdiff_t top, ptrdiff_t bottom, real *to)
{
    stage_box(s, (GridTile){top, 0, bottom - top, cols_of(s.plane)}, to, cols_of(s.plane));
}

INLINE void fill_margin(real *to, vec value)
{
    UNROLL
    for (ptrdiff_t c = 0; c < MARGIN; c += LANES)
        vec_store(to + c, value);
}

/*
 * Fills a margin that lies outside the grid. A periodic boundary copies it from `far_side`, and a
 * zero-flux one repeats the cell at to[edge].
 */
INLINE void stage_side(Signal s, GridTile far_side, ptrdiff_t edge, real *to)
{
    const cenn_boundary sides = s.boundaries.sides;
    const vec value = vec_splat((real)sides.value);
    const real *end = to + far_side.rows * PANEL_STRIDE;
    if (sides.kind == CENN_BOUNDARY_PERIODIC)
        stage_box(s, far_side, to, PANEL_STRIDE);
    else if (sides.kind == CENN_BOUNDARY_FIXED)
        for (; to < end; to += PANEL_STRIDE)
            fill_margin(to, value);
    else
        for (; to < end; to += PANEL_STRIDE)
            fill_margin(to, vec_splat(to[edge]));
}

/*
 * Stages a panel, with `reach` extra rows above and below. The box's first cell goes to `to`. Each
 * side of the box must be a side of the grid, or at least a margin away from it.
 */
INLINE void stage_panel(Signal s, GridTile box, ptrdiff_t reach, real *to)
{
    const ptrdiff_t cols = cols_of(s.plane), top = box.top - reach, rows = box.rows + 2 * reach;
    const ptrdiff_t west = box.left > 0 ? MARGIN : 0,
                    east = box.left + box.cols < cols ? MARGIN : 0;
    to -= reach * PANEL_STRIDE;
    stage_box(s, (GridTile){top, box.left - west, rows, west + box.cols + east}, to - west,
              PANEL_STRIDE);
    if (!west)
        stage_side(s, (GridTile){top, cols - MARGIN, rows, MARGIN}, MARGIN, to - MARGIN);
    if (!east)
        stage_side(s, (GridTile){top, 0, rows, MARGIN}, -1, to + box.cols);
}

/* How many of a column's `left` remaining taps to take next: 5 or 3, and 1 only if it must be. */
INLINE int next_depth(ptrdiff_t left)
{
    return left >= 5 && left != 6 && left != 9 ? 5 : left >= 3 ? 3 : 1;
}

/* Whether the gaps between rows are so small that prefetching them too wastes little. */
INLINE bool is_compact(const cenn_plane *plane)
{
    return (size_t)(plane->stride - cols_of(plane)) <= plane->cols / 8;
}

/* Returns whole rows as consecutive cells: in place if they have no gaps, or copied to `room`. */
INLINE const real *flat_rows(const cenn_plane *plane, ptrdiff_t top, ptrdiff_t rows, real *room)
{
    if (is_gapless(plane))
        return cell(plane, top, 0);
    stage_flat((Signal){SIGNAL_PLAIN, plane, .outputs = plane}, top, top + rows, room);
    return room;
}

/* Like flat_rows, for rows that will be written. Call store_flat_rows afterwards. */
INLINE real *flat_target(const cenn_plane *plane, ptrdiff_t top, real *room)
{
    return is_gapless(plane) ? cell(plane, top, 0) : room;
}

INLINE void store_flat_rows(const cenn_plane *plane, ptrdiff_t top, ptrdiff_t rows, real *room)
{
    const cenn_plane from = plane_at(room, rows, cols_of(plane), cols_of(plane)),
                     to = plane_at(cell(plane, top, 0), rows, cols_of(plane), plane->stride);
    if (!is_gapless(plane))
        KERNEL(rescale)(1, -0.0, &from, &to);
}

#endif
