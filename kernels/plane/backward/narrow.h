/* The template gradients of a narrow grid, which table.h sums in chunks of its rows laid flat. */
#ifndef CENN_KERNELS_PLANE_BACKWARD_NARROW_H
#define CENN_KERNELS_PLANE_BACKWARD_NARROW_H

#include "kernels/plane/core/flat.h"
#include "kernels/plane/core/sum.h"

enum {
    NARROW_TAPS = 3 /* of a column at a time, so that enough sums are in flight */
};

/* Where δ is for a column of the template: at one offset before the grid's column `split`, and at
   another from there on. Without `wraps`, the first or the second of them is outside, and 0. */
typedef struct {
    ptrdiff_t west, east, split;
    bool wraps, west_is_zero;
} Offsets;

INLINE Offsets offsets_for(const Flat *flat, ptrdiff_t m)
{
    if (flat->boundary.kind != CENN_BOUNDARY_PERIODIC)
        return (Offsets){m, m, m < 0 ? -m : flat->cols - m, false, m < 0};
    m = wrapped(m, flat->cols);
    return (Offsets){m, m - flat->cols, flat->cols - m, true, false};
}

INLINE vec load_delta(Offsets o, vec columns, const real *delta)
{
    const vec zero = vec_splat(0), split = vec_splat((real)o.split),
              west = vec_load(delta + o.west);
    if (o.wraps)
        return vec_if_less(columns, split, west, vec_load(delta + o.east));
    return o.west_is_zero ? vec_if_less(columns, split, zero, west)
                          : vec_if_less(columns, split, west, zero);
}

/* Σ input · δ over the chunk, for both terms and the rows of δ in `rows`. */
INLINE void sum_flat_taps(const Flat *flat, Offsets offsets, const real *const rows[NARROW_TAPS],
                          const real *const inputs[2], Sum sums[2][NARROW_TAPS])
{
    vec first_columns = flat->columns;
    const vec advance = vec_splat((real)(SUM_LANES % (unsigned)flat->cols));
    for (ptrdiff_t part = 0; part < SUM_VECS; part++) {
        vec columns = first_columns, own[2 * NARROW_TAPS];
        UNROLL
        for (int s = 0; s < 2 * NARROW_TAPS; s++)
            own[s] = vec_splat(0);
        for (ptrdiff_t c = part * LANES; c < flat->count; c += SUM_LANES) {
            UNROLL
            for (int s = 0; s < 2 * NARROW_TAPS; s++)
                own[s] = vec_fma(vec_load(inputs[s % 2] + c),
                                 load_delta(offsets, columns, rows[s / 2] + c), own[s]);
            columns = columns_after(flat, columns, advance);
        }
        UNROLL
        for (int s = 0; s < 2 * NARROW_TAPS; s++)
            sums[s % 2][s / 2].parts[part] = own[s];
        first_columns = columns_after(flat, first_columns, flat->advance);
    }
}

/* `gradients` has `count` of them, for as many inputs. δ sees the template turned. */
INLINE void add_flat_tap_sums(const Flat *flat, const real *delta, int count,
                              const cenn_plane *const planes[], const cenn_plane *const gradients[])
{
    Chunk chunks[2];
    const real *inputs[2];
    inputs[0] = stage_plane(flat, planes[0], &chunks[0]);
    inputs[1] = count == 2 ? stage_plane(flat, planes[1], &chunks[1]) : inputs[0];
    const ptrdiff_t r = flat->k / 2;
    for (ptrdiff_t m = -r; m <= r; m++) {
        const Offsets offsets = offsets_for(flat, m);
        for (ptrdiff_t l = -r; l <= r; l += NARROW_TAPS) {
            const real *rows[NARROW_TAPS];
            for (ptrdiff_t n = 0; n < NARROW_TAPS; n++)
                rows[n] = delta + min_index(l + n, r) * flat->cols;
            Sum sums[2][NARROW_TAPS];
            const bool seen = offsets.wraps || (-flat->cols < m && m < flat->cols);
            if (seen)
                sum_flat_taps(flat, offsets, rows, inputs, sums);
            for (int t = 0; t < count; t++) {
                real totals[NARROW_TAPS] = {0};
                if (seen)
                    store_totals(sums[t], NARROW_TAPS, totals);
                for (ptrdiff_t n = 0; n < NARROW_TAPS && l + n <= r; n++) {
                    real *sum = cell(gradients[t], r - l - n, r - m);
                    *sum = (flat->first ? *sum : 0) + totals[n];
                }
            }
        }
    }
}

#endif
