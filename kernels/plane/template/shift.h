/*
 * When rows are laid end to end, the neighbour of a cell at the edge would be a cell of another
 * row. So each column of a template reads its own copy of the rows, which is shifted and has the
 * boundary in place:
 *
 *     the rows            a b c | d e f
 *     shifted by 1        b c 0 | e f 0     fixed at 0
 *                         b c c | e f f     zero-flux
 *                         b c a | e f d     periodic
 *
 * The loops that follow then need no special case for the edges, and fill every lane at any width.
 */
#ifndef CENN_KERNELS_PLANE_TEMPLATE_SHIFT_H
#define CENN_KERNELS_PLANE_TEMPLATE_SHIFT_H

#include "kernels/plane/template/stage.h"

enum {
    /* A tile with the rows above and below it, and room to run over by a row or a vector. */
    FLAT_CELLS = (FLAT_TILE_CELLS + (CENN_MAX_K + 1) * FLAT_MAX_COLS) / LANES * LANES + 2 * LANES,
    FLAT_LEAD = FLAT_MAX_COLS / LANES * LANES + LANES /* a shift may read so far before a tile */
};

typedef struct {
    _Alignas(vec) real storage[FLAT_LEAD + FLAT_CELLS];
    real copies[2][FLAT_CELLS]; /* for a shift to the west, and for one to the east */
    real columns[FLAT_CELLS];   /* the column of the grid in which each cell lies */
} FlatRows;

INLINE real *flat_cells(FlatRows *flat)
{
    return flat->storage + FLAT_LEAD;
}

INLINE void number_columns(FlatRows *flat, ptrdiff_t count, ptrdiff_t cols)
{
    /* Adding this rounds a number to a whole one. */
    const vec rounder = vec_splat(BY_TYPE(0x1.8p23F, 0x1.8p52)), width = vec_splat((real)cols),
              inverse = vec_splat(1 / (real)cols), middle = vec_splat((real)(cols - 1) / 2);
    vec places = lane_numbers();
    for (ptrdiff_t c = 0; c < count; c += LANES, places = vec_add(places, vec_splat(LANES))) {
        const vec rows = vec_sub(vec_fma(vec_sub(places, middle), inverse, rounder), rounder);
        vec_store(flat->columns + c, vec_sub(places, vec_mul(rows, width)));
    }
}

typedef struct {
    FlatRows *flat;
    ptrdiff_t count, cols;
    cenn_boundary sides;
    /* Shift for the backward pass, where a zero-flux edge gets the sum of the cells that see it. */
    bool adjoint;
} Shifter;

/*
 * Shifts the cells by `by` columns. A cell whose neighbour is not in its row gets its value from
 * `outside`, or the fixed value if that is NULL.
 */
INLINE void shift_cells(const Shifter *s, ptrdiff_t by, bool east, const real *outside, real *to)
{
    const real *inside = flat_cells(s->flat) + by, *columns = s->flat->columns;
    const vec value = vec_splat((real)s->sides.value),
              limit = vec_splat((real)(east ? s->cols - by : -by));
    for (ptrdiff_t c = 0, count = s->count; c < count; c += LANES) {
        const vec in = vec_load(inside + c), out = outside ? vec_load(outside + c) : value;
        vec_store(to + c,
                  vec_if_less(vec_load(columns + c), limit, east ? in : out, east ? out : in));
    }
}

/* The backward pass's zero-flux shift. `nearer` is the copy that is shifted by one cell less. */
INLINE void shift_and_fold(const Shifter *s, ptrdiff_t by, bool east, const real *nearer, real *to)
{
    const real *inside = flat_cells(s->flat) + by, *columns = s->flat->columns;
    const vec zero = vec_splat(0), limit = vec_splat((real)(east ? s->cols - by : -by - 1)),
              edge = vec_splat((real)(east ? 1 : s->cols - 2));
    for (ptrdiff_t c = 0, count = s->count; c < count; c += LANES) {
        const vec column = vec_load(columns + c), in = vec_load(inside + c),
                  shifted = east ? vec_if_less(column, limit, in, zero)
                                 : vec_if_less(limit, column, in, zero);
        vec_store(to + c, vec_add_if_less(shifted, vec_load(nearer + c), east ? column : edge,
                                          east ? edge : column));
    }
}

INLINE const real *shift_towards(const Shifter *s, ptrdiff_t distance, bool east)
{
    const real *cells = flat_cells(s->flat);
    real *copy = s->flat->copies[east];
    const ptrdiff_t way = east ? 1 : -1;
    if (s->sides.kind == CENN_BOUNDARY_FIXED) {
        shift_cells(s, way * distance, east, NULL, copy);
    } else if (s->sides.kind == CENN_BOUNDARY_PERIODIC) {
        const ptrdiff_t by = way * wrapped(distance, s->cols);
        shift_cells(s, by, east, cells + by - way * s->cols, copy);
    } else { /* each step outwards builds on the one before */
        for (ptrdiff_t d = 1; d <= distance; d++) {
            if (s->adjoint)
                shift_and_fold(s, way * d, east, d > 1 ? copy : cells, copy);
            else
                shift_cells(s, way * d, east, d > 1 ? copy : cells, copy);
        }
    }
    return copy;
}

/*
 * Returns rows in which each cell has the value `by` columns to its east. They stay valid until the
 * next shift in the same direction.
 */
NOINLINE const real *shifted_rows(const Shifter *s, ptrdiff_t by)
{
    return by == 0  ? flat_cells(s->flat)
           : by > 0 ? shift_towards(s, by, true)
                    : shift_towards(s, -by, false);
}

#endif
