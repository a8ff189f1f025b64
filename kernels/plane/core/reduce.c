#include "kernels/plane/core/sum.h"

/* Adds a's cells, or their products with b's if there is a b. */
INLINE vec add_column(vec sum, const cenn_plane *a, const cenn_plane *b, ptrdiff_t top,
                      ptrdiff_t bottom, ptrdiff_t column, ptrdiff_t lanes)
{
    for (ptrdiff_t i = top; i < bottom; i++) {
        const vec v = vec_load_some(cell(a, i, column), lanes);
        sum = b ? vec_fma(v, vec_load_some(cell(b, i, column), lanes), sum) : vec_add(sum, v);
    }
    return sum;
}

INLINE real sum_tile(const cenn_plane *a, const cenn_plane *b, ptrdiff_t top, ptrdiff_t left)
{
    const ptrdiff_t bottom = min_index(top + TILE_ROWS, rows_of(a));
    const ptrdiff_t right = min_index(left + TILE_COLS, cols_of(a));
    Sum sum = {0};
    for (ptrdiff_t j = left; j < right; j += SUM_LANES) {
        UNROLL
        for (ptrdiff_t part = 0; part < SUM_VECS; part++) {
            const ptrdiff_t column = j + part * LANES;
            if (column < right)
                sum.parts[part] =
                    add_column(sum.parts[part], a, b, top, bottom, column, right - column);
        }
    }
    return total_of(sum);
}

INLINE real sum_grid(const cenn_plane *a, const cenn_plane *b)
{
    real total = 0;
    for (ptrdiff_t top = 0; top < rows_of(a); top += TILE_ROWS)
        for (ptrdiff_t left = 0; left < cols_of(a); left += TILE_COLS)
            total += sum_tile(a, b, top, left);
    return total;
}

double KERNEL(mean)(const cenn_plane *plane)
{
    return sum_grid(plane, NULL) / (real)(plane->rows * plane->cols);
}

double KERNEL(dot)(const cenn_plane *a, const cenn_plane *b)
{
    const cenn_plane second = *b; /* a copy is known not to be NULL */
    return sum_grid(a, &second);
}

double KERNEL(largest)(const cenn_plane *plane)
{
    const ptrdiff_t cols = cols_of(plane);
    vec largest = vec_splat(0);
    for (ptrdiff_t i = 0; i < rows_of(plane); i++) {
        const real *row = cell(plane, i, 0);
        for (ptrdiff_t j = 0; j < cols; j += LANES)
            largest = vec_max_bits(largest, vec_abs(vec_load_some(row + j, cols - j)));
    }
    real lanes[LANES], result = 0;
    vec_store(lanes, largest);
    bool finite = true;
    for (int t = 0; t < LANES; t++) {
        finite &= isfinite(lanes[t]) != 0;
        result = lanes[t] > result ? lanes[t] : result;
    }
    return finite ? result : INFINITY;
}
