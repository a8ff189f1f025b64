/* The kernels that reduce a plane to one number. */
#include "kernels/plane/core/sum.h"

/*
 * Adds `count` columns, row by row. Going down one vector at a time would load each cache line
 * again, and with some strides it would have been evicted by then.
 */
INLINE void add_columns(Sum *sum, const cenn_plane *a, const cenn_plane *b, ptrdiff_t top,
                        ptrdiff_t bottom, ptrdiff_t column, ptrdiff_t count)
{
    const real *x = cell(a, top, column), *y = b ? cell(b, top, column) : NULL;
    const ptrdiff_t x_step = a->stride, y_step = b ? b->stride : 0;
    if (b && !y)
        __builtin_unreachable(); /* lets the compiler drop the test for each cell */
#pragma GCC unroll 4
    for (ptrdiff_t i = 0; i < bottom - top; i++) {
        UNROLL
        for (ptrdiff_t part = 0; part < SUM_VECS; part++) {
            const ptrdiff_t at = part * LANES;
            if (at < count)
                sum->parts[part] = add_cells(sum->parts[part], x + i * x_step + at,
                                             b ? y + i * y_step + at : NULL, count - at);
        }
    }
}

INLINE real sum_tile(const cenn_plane *a, const cenn_plane *b, ptrdiff_t top, ptrdiff_t left)
{
    const ptrdiff_t bottom = min_index(top + TILE_ROWS, rows_of(a));
    const ptrdiff_t right = min_index(left + TILE_COLS, cols_of(a));
    if (bottom - top == 1)
        return total_of(sum_run(cell(a, top, left), b ? cell(b, top, left) : NULL, right - left));
    Sum sum = {0};
    ptrdiff_t j = left;
    for (; j + SUM_LANES <= right; j += SUM_LANES)
        add_columns(&sum, a, b, top, bottom, j, SUM_LANES);
    if (j < right)
        add_columns(&sum, a, b, top, bottom, j, right - j);
    return total_of(sum);
}

INLINE const real *flat_cells(const cenn_plane *plane, ptrdiff_t first, ptrdiff_t count, real *room)
{
    if (plane->stride == cols_of(plane))
        return cell(plane, 0, first);
    const ptrdiff_t cols = cols_of(plane);
    for (ptrdiff_t c = 0, i = first / cols, j = first % cols; c < count; i++, j = 0)
        for (; j < cols && c < count; j++)
            room[c++] = *cell(plane, i, j);
    return room;
}

NOINLINE real sum_narrow(const cenn_plane *a, const cenn_plane *b)
{
    real total = 0, room[2][CHUNK_CELLS];
    for (ptrdiff_t first = 0, cells = rows_of(a) * cols_of(a); first < cells;
         first += CHUNK_CELLS) {
        const ptrdiff_t count = min_index(CHUNK_CELLS, cells - first);
        total += total_of(sum_run(flat_cells(a, first, count, room[0]),
                                  b ? flat_cells(b, first, count, room[1]) : NULL, count));
    }
    return total;
}

INLINE real sum_grid(const cenn_plane *a, const cenn_plane *b)
{
    if (is_narrow(a))
        return sum_narrow(a, b);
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
    const bool gapless = plane->stride == cols_of(plane);
    const ptrdiff_t rows = gapless ? 1 : rows_of(plane),
                    cols = cols_of(plane) * (gapless ? rows_of(plane) : 1);
    vec largest = vec_splat(0);
    for (ptrdiff_t i = 0; i < rows; i++) {
        const real *row = cell(plane, i, 0);
        for (ptrdiff_t j = 0; j < cols; j += LANES)
            largest = vec_max_bits(largest, vec_abs(vec_load_some(row + j, cols - j)));
    }
    return largest_lane(largest);
}
