/*
 * The linear step for a template with no zero taps, where neighbouring rows can share their loads.
 * A stack is four vectors, one above the other, and a block is a few stacks. Each vector of y is
 * loaded once for a whole column of taps, as in the drawing in block.h.
 */
#ifndef CENN_KERNELS_PACKED_COLUMNS_H
#define CENN_KERNELS_PACKED_COLUMNS_H

#include "kernels/packed/cursor.h"
#include "kernels/packed/result.h"

enum {
    STACK_ROWS = 4,
    STACKS = REGISTERS >= 32 ? 4 : 2,
    MAX_COLUMN_TAPS = 7
};

/* `y` is what the stack's top vector sees through the column's top tap. */
INLINE void add_stack(const vec taps[], int height, const real *y, ptrdiff_t stride, vec sums[])
{
    UNROLL
    for (int row = 0; row < STACK_ROWS + height - 1; row++, y += stride) {
        const vec input = vec_load(y);
        UNROLL
        for (int l = 0; l < height; l++)
            if (0 <= row - l && row - l < STACK_ROWS)
                sums[row - l] = vec_accumulate_splat(sums[row - l], taps[l], input);
    }
}

/* Steps as many rows as fill whole stacks. `height` is the template's. */
INLINE void linear_stacks(const Motion *motion, MotionResult result, int height)
{
    const MotionOperands o = operands_of(motion, result);
    const Shape shape = motion->shape;
    const cenn_plane a = *motion->a;
    const ptrdiff_t stride = shape.stride * LANES;
    const real *corner = (const real *)motion->y - height / 2 * stride - cols_of(&a) / 2 * LANES;
    for (Cursor cursor =
             first_vector((Shape){shape.rows / STACK_ROWS, shape.cols, STACK_ROWS * shape.stride});
         has_vectors(&cursor);) {
        ptrdiff_t at[STACKS];
        vec sums[STACKS * STACK_ROWS], taps[MAX_COLUMN_TAPS];
        next_block(&cursor, STACKS, at);
        UNROLL
        for (int c = 0; c < STACKS * STACK_ROWS; c++)
            sums[c] = vec_load(o.drive + at[c / STACK_ROWS] + c % STACK_ROWS * stride);
        KEEP_ROLLED
        for (ptrdiff_t m = 0; m < cols_of(&a); m++) {
            UNROLL
            for (int l = 0; l < height; l++)
                taps[l] = vec_splat(*cell(&a, l, m));
            UNROLL
            for (ptrdiff_t s = 0; s < STACKS; s++)
                add_stack(taps, height, corner + at[s] + m * LANES, stride, &sums[s * STACK_ROWS]);
        }
        UNROLL
        for (int c = 0; c < STACKS * STACK_ROWS; c++)
            sums[c] = result_at(&o, at[c / STACK_ROWS] + c % STACK_ROWS * stride, sums[c]);
        UNROLL
        for (int c = 0; c < STACKS * STACK_ROWS; c++)
            vec_store(o.out + at[c / STACK_ROWS] + c % STACK_ROWS * stride, sums[c]);
    }
}

/* Returns how many rows it has stepped, which is 0 if the template does not suit it. */
NOINLINE ptrdiff_t linear_by_columns(const Motion *motion, MotionResult result)
{
    const cenn_plane *a = motion->a;
    bool dense = 3 <= a->rows && a->rows <= MAX_COLUMN_TAPS && motion->shape.rows >= STACK_ROWS;
    for (ptrdiff_t l = 0; l < rows_of(a) && dense; l++)
        for (ptrdiff_t m = 0; m < cols_of(a); m++)
            dense &= *cell(a, l, m) != 0;
    if (!dense)
        return 0;
    if (a->rows == 3)
        linear_stacks(motion, result, 3);
    else if (a->rows == 5)
        linear_stacks(motion, result, 5);
    else
        linear_stacks(motion, result, 7);
    return motion->shape.rows / STACK_ROWS * STACK_ROWS;
}

#endif
