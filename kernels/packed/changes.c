/*
 * Measures of change, from which the simulator decides which cells to skip, when to stop, and how
 * long its next step may be.
 */
#include "kernels/packed/cursor.h"

void KERNEL(mark_changes)(Shape shape, const void *before, const void *after, LaneSet *rows,
                          LaneSet *cols)
{
    for (ptrdiff_t i = 0; i < shape.rows; i++) {
        const real *old = (const real *)before + i * shape.stride * LANES,
                   *now = (const real *)after + i * shape.stride * LANES;
        unsigned row = 0;
        for (ptrdiff_t j = 0; j < shape.cols; j++) {
            const unsigned changed =
                vec_unequal_bits(vec_load(old + j * LANES), vec_load(now + j * LANES));
            row |= changed;
            cols[j] |= (LaneSet)changed;
        }
        rows[i] |= (LaneSet)row;
    }
}

double KERNEL(top_speed)(Shape shape, double step, const void *x, void *dxdt)
{
    const vec h = vec_splat((real)step), zero = vec_splat(0);
    vec top = zero;
    for (Cursor cursor = first_vector(shape); has_vectors(&cursor);) {
        const ptrdiff_t at = next_vector(&cursor);
        const vec own = vec_load((const real *)x + at), rate = vec_load((real *)dxdt + at);
        const vec next = vec_fma(h, rate, own), speed = vec_abs(rate);
        /* A cell that does not move counts as 0 · speed, which is 0 but keeps a NaN. */
        const vec counted =
            vec_if_less(own, next, speed, vec_if_less(next, own, speed, vec_mul(zero, speed)));
        vec_store((real *)dxdt + at, counted);
        top = vec_max_bits(top, counted);
    }
    return largest_lane(top);
}

double KERNEL(top_error)(Shape shape, double rtol, double atol, const void *x, const void *rough)
{
    const vec relative = vec_splat((real)rtol), absolute = vec_splat((real)atol);
    vec top = vec_splat(0);
    for (Cursor cursor = first_vector(shape); has_vectors(&cursor);) {
        const ptrdiff_t at = next_vector(&cursor);
        const vec own = vec_load((const real *)x + at);
        const vec error = vec_sub(own, vec_load((const real *)rough + at));
        top = vec_max_bits(top, vec_abs(vec_div(error, vec_fma(relative, vec_abs(own), absolute))));
    }
    return largest_lane(top);
}
