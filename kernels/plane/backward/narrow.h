/* The backward layer of a tall, narrow grid, which table.h sums in chunks of its rows laid flat. */
#ifndef CENN_KERNELS_PLANE_BACKWARD_NARROW_H
#define CENN_KERNELS_PLANE_BACKWARD_NARROW_H

#include "kernels/plane/core/flat.h"
#include "kernels/plane/core/sum.h"

INLINE vec load_run(ColumnRun run, const real *delta)
{
    return run.filled ? vec_splat(0) : vec_load(delta + run.offset);
}

/* Σ input · δ over the chunk, for both terms. δ's boundaries have at most two runs. */
INLINE void sum_flat_tap(const Flat *flat, ptrdiff_t m, const real *delta,
                         const real *const inputs[2], Sum sums[2])
{
    const ColumnRun first = flat->runs[m][0], last = flat->runs[m][flat->run_counts[m] - 1];
    const real *columns = flat->columns + flat->first % flat->cols;
    const ptrdiff_t advance = SUM_LANES % flat->cols;
    for (ptrdiff_t c = 0; c < flat->count && !(first.filled && last.filled); c += SUM_LANES) {
        UNROLL
        for (ptrdiff_t part = 0; part < SUM_VECS; part++) {
            const ptrdiff_t at = c + part * LANES;
            const vec seen = vec_if_less(vec_splat(last.from), vec_load(columns + part * LANES),
                                         load_run(last, delta + at), load_run(first, delta + at));
            UNROLL
            for (int t = 0; t < 2; t++)
                sums[t].parts[part] = vec_fma(vec_load(inputs[t] + at), seen, sums[t].parts[part]);
        }
        columns = columns_after(flat, columns, advance);
    }
}

/* `gradients` has `count` of them, for as many inputs. */
INLINE void add_flat_tap_sums(const Flat *flat, const real *delta, int count,
                              const cenn_plane *const inputs[], const cenn_plane *const gradients[])
{
    Chunk chunks[2];
    const real *loaded[2];
    loaded[0] = load_chunk(flat, inputs[0], &chunks[0]);
    loaded[1] = count == 2 ? load_chunk(flat, inputs[1], &chunks[1]) : loaded[0];
    const ptrdiff_t k = flat->k;
    for (ptrdiff_t l = 0; l < k; l++) {
        for (ptrdiff_t m = 0; m < k; m++) {
            Sum sums[2] = {0};
            sum_flat_tap(flat, m, delta + (l - k / 2) * flat->cols, loaded, sums);
            real totals[LANES];
            vec_store(totals, totals_of(sums, 2));
            for (int t = 0; t < count; t++) {
                real *sum =
                    cell(gradients[t], k - 1 - l, k - 1 - m); /* δ sees the template turned */
                *sum = (flat->first ? *sum : 0) + totals[t];
            }
        }
    }
}

#endif
