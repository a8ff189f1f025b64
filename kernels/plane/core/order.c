/*
 * Order statistics by insertion into a sorted list, with min and max. Only the part of the list
 * between the wanted rank and the nearer end is kept.
 */
#include "kernels/isa/words.h"

INLINE vec select_at(const void *const *rows, int count, int depth, bool from_top, ptrdiff_t j,
                     ptrdiff_t cells)
{
    vec kept[MAX_RANKED / 2 + 1];
    kept[depth] = vec_splat(from_top ? -INFINITY : INFINITY);
    for (int place = 0; place < depth; place++)
        kept[place] = kept[depth];
    for (int r = 0; r < count; r++) {
        vec value = vec_load_some((const real *)rows[r] + j, cells);
#pragma GCC unroll 5
        for (int place = 0; place <= depth; place++) {
            const vec low = vec_min(kept[place], value), high = vec_max(kept[place], value);
            kept[place] = from_top ? high : low;
            value = from_top ? low : high;
        }
    }
    return kept[depth];
}

INLINE void select_row(const void *const *rows, int count, int depth, bool from_top,
                       const cenn_plane *out)
{
    const ptrdiff_t cols = (ptrdiff_t)out->cols;
    real *cells = out->data;
    ptrdiff_t j = 0;
    for (; j + LANES <= cols; j += LANES)
        vec_store(cells + j, select_at(rows, count, depth, from_top, j, LANES));
    if (j < cols)
        vec_store_first(cells + j, cols - j, select_at(rows, count, depth, from_top, j, cols - j));
}

/*
 * The minimum, the maximum and the median of nine get a constant depth, which keeps their list in
 * registers.
 */
void KERNEL(order_statistic)(const void *const *rows, int count, int rank, const cenn_plane *out)
{
    if (rank == 0)
        select_row(rows, count, 0, false, out);
    else if (rank == count - 1)
        select_row(rows, count, 0, true, out);
    else if (rank == 4)
        select_row(rows, count, 4, false, out);
    else if (2 * rank < count)
        select_row(rows, count, rank, false, out);
    else
        select_row(rows, count, count - 1 - rank, true, out);
}
