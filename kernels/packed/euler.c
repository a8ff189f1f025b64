/* The parts of an Euler step and of its adjoint that see no neighbour. */
#include "kernels/isa/activation.h"
#include "kernels/packed/cursor.h"

void KERNEL(euler_forward)(const EulerStep *step, const void *drive, void *x, void *y)
{
    const vec h = vec_splat((real)step->length), slope = vec_splat((real)step->slope);
    const real *sums = step->sums;
    for (Cursor cursor = first_cell(step->shape); has_cells(&cursor);) {
        const ptrdiff_t at = next_cell(&cursor);
        const vec sum = vec_add(vec_load(sums + at), vec_load((const real *)drive + at));
        const vec own = vec_load((real *)x + at), next = vec_fma(h, vec_sub(sum, own), own);
        vec_store((real *)x + at, next);
        vec_store((real *)y + at, vec_pwl(next, slope));
    }
}

void KERNEL(euler_backward)(const EulerStep *step, const void *y, void *grad, void *grad_drive)
{
    const vec h = vec_splat((real)step->length), slope = vec_splat((real)step->slope);
    const real *sums = step->sums;
    for (Cursor cursor = first_cell(step->shape); has_cells(&cursor);) {
        const ptrdiff_t at = next_cell(&cursor);
        const vec own = vec_load((real *)grad + at),
                  delta = vec_delta(CENN_ACTIVATION_PWL, slope, vec_load(sums + at),
                                    vec_load((const real *)y + at));
        vec_store((real *)grad_drive + at, vec_fma(h, own, vec_load((real *)grad_drive + at)));
        vec_store((real *)grad + at, vec_fma(h, vec_sub(delta, own), own));
    }
}
