/*
 * One step of a linear layer on packed planes. slide.h and columns.h have faster loops for some
 * templates. The loop here takes any: it lists the taps that are not 0, and applies one at a time
 * to a block of vectors, with one load for each multiply-add.
 */
#include "kernels/packed/columns.h"
#include "kernels/packed/slide.h"

enum {
    BLOCK_VECTORS = 10 /* each needs a general register for its offset */
};

typedef struct {
    const real *y; /* what vector (0, 0) sees through this tap */
    real weight;
} LinearTap;

/* Lists the taps that are not 0, in the order of table.h. Returns the end of the list. */
INLINE LinearTap *list_taps(const Motion *motion, LinearTap *tap)
{
    const ptrdiff_t down = rows_of(motion->a) / 2, across = cols_of(motion->a) / 2;
    for (ptrdiff_t m = -across; m <= across; m++) {
        for (ptrdiff_t l = -down; l <= down; l++) {
            *tap = (LinearTap){(const real *)motion->y + (l * motion->shape.stride + m) * LANES,
                               *cell(motion->a, down + l, across + m)};
            tap += tap->weight != 0;
        }
    }
    return tap;
}

NOINLINE void linear_by_taps(const Motion *motion, MotionResult result, ptrdiff_t first_row)
{
    LinearTap taps[CENN_MAX_K * CENN_MAX_K];
    const LinearTap *end = list_taps(motion, taps);
    const MotionOperands o = operands_of(motion, result);
    for (Cursor cursor = first_vector_from(motion->shape, first_row); has_vectors(&cursor);) {
        ptrdiff_t at[BLOCK_VECTORS];
        vec sums[BLOCK_VECTORS];
        next_block(&cursor, BLOCK_VECTORS, at);
        UNROLL
        for (int c = 0; c < BLOCK_VECTORS; c++)
            sums[c] = vec_load(o.drive + at[c]);
        for (const LinearTap *tap = taps; tap < end; tap++) {
            UNROLL
            for (int c = 0; c < BLOCK_VECTORS; c++)
                sums[c] = vec_fma(vec_splat(tap->weight), vec_load(tap->y + at[c]), sums[c]);
        }
        /* The last block may repeat a vector and `out` may be x, so all loads come first. */
        UNROLL
        for (int c = 0; c < BLOCK_VECTORS; c++)
            sums[c] = result_at(&o, at[c], sums[c]);
        UNROLL
        for (int c = 0; c < BLOCK_VECTORS; c++)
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
