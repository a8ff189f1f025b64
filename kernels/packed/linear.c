/*
 * One step on packed planes. Any template is a list of taps, each a weight and an offset, and a
 * block of cells takes one tap at a time: a load for each multiply-add, and no edge case.
 */
#include "kernels/packed/columns.h"
#include "kernels/packed/slide.h"

enum {
    BLOCK_CELLS = 10 /* each needs a general register for its offset */
};

typedef struct {
    const real *y; /* what cell (0, 0) sees through this tap */
    real weight;
} Tap;

/* In the order of table.h. Returns the end of the list. */
INLINE Tap *list_taps(const Motion *motion, Tap *tap)
{
    const ptrdiff_t down = rows_of(motion->a) / 2, across = cols_of(motion->a) / 2;
    for (ptrdiff_t m = -across; m <= across; m++) {
        for (ptrdiff_t l = -down; l <= down; l++) {
            *tap = (Tap){(const real *)motion->y + (l * motion->shape.stride + m) * LANES,
                         *cell(motion->a, down + l, across + m)};
            tap += tap->weight != 0;
        }
    }
    return tap;
}

NOINLINE void linear_by_taps(const Motion *motion, MotionResult result, ptrdiff_t first_row)
{
    Tap taps[CENN_MAX_K * CENN_MAX_K];
    const Tap *end = list_taps(motion, taps);
    const Operands o = operands_of(motion, result);
    for (Cursor cursor = first_cell_from(motion->shape, first_row); has_cells(&cursor);) {
        ptrdiff_t at[BLOCK_CELLS];
        vec sums[BLOCK_CELLS];
        next_block(&cursor, BLOCK_CELLS, at);
        UNROLL
        for (int c = 0; c < BLOCK_CELLS; c++)
            sums[c] = vec_load(o.drive + at[c]);
        for (const Tap *tap = taps; tap < end; tap++) {
            UNROLL
            for (int c = 0; c < BLOCK_CELLS; c++)
                sums[c] = vec_fma(vec_splat(tap->weight), vec_load(tap->y + at[c]), sums[c]);
        }
        /* All loads come first, as a repeated cell may be stored in place. */
        UNROLL
        for (int c = 0; c < BLOCK_CELLS; c++)
            sums[c] = result_at(&o, at[c], sums[c]);
        UNROLL
        for (int c = 0; c < BLOCK_CELLS; c++)
            vec_store(o.out + at[c], sums[c]);
    }
}

void KERNEL(packed_linear)(const Motion *motion, MotionResult result)
{
    if (!motion->y) {
        linear_sliding(motion, result);
        return;
    }
    const ptrdiff_t done = linear_by_columns(motion, result);
    if (done < motion->shape.rows)
        linear_by_taps(motion, result, done);
}
