#include "kernels/vector/sum.h"

INLINE vec add_column(vec sum, const real *top, ptrdiff_t stride, ptrdiff_t rows, ptrdiff_t lanes)
{
    for (ptrdiff_t i = 0; i < rows; i++)
        sum = vec_add(sum, vec_load_some(top + i * stride, lanes));
    return sum;
}

static real sum_tile(const cenn_plane *plane, ptrdiff_t top, ptrdiff_t left)
{
    const ptrdiff_t rows = min_index(TILE_ROWS, rows_of(plane) - top);
    const ptrdiff_t right = min_index(left + TILE_COLS, cols_of(plane));
    Sum sum = {0};
    for (ptrdiff_t j = left; j < right; j += SUM_LANES) {
        UNROLL
        for (ptrdiff_t part = 0; part < SUM_VECS; part++) {
            const ptrdiff_t column = j + part * LANES;
            if (column < right)
                sum.parts[part] = add_column(sum.parts[part], cell(plane, top, column),
                                             plane->stride, rows, right - column);
        }
    }
    return total_of(sum);
}

double KERNEL(mean)(const cenn_plane *plane)
{
    real total = 0;
    for (ptrdiff_t top = 0; top < rows_of(plane); top += TILE_ROWS)
        for (ptrdiff_t left = 0; left < cols_of(plane); left += TILE_COLS)
            total += sum_tile(plane, top, left);
    return total / (real)(plane->rows * plane->cols);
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
