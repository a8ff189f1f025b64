/*
 * An Euler step and its adjoint. The sums of a block of cells, side by side, stay in registers.
 * They take the template in runs of up to three taps along a row, and one load serves a whole run:
 *
 *     input    j−1    j      j+1    j+2
 *     sum j    west   middle east
 *     sum j+1         west   middle east
 */
#include "kernels/isa/activation.h"

enum {
    RUN = 3,
    MAX_WIDTH = 8,
    BACKWARD_WIDTH = REGISTERS / 4 /* as its cells hold y too */
};

/* Which formula ends a step. */
typedef enum {
    ENDS_CLAMPED,
    ENDS_SLOPED,
    ENDS_FULL_RANGE
} Ending;

/* A step in the kernel's own types. A store cannot alias a local copy of it. */
typedef struct {
    ptrdiff_t k, stride;
    Ending ending;
    real h, slope;
    const real *a, *y;
    const real *drive, *grad;
    real *x, *y_next, *earlier, *grad_sum, *tap_sums;
} Pass;

typedef struct {
    int width;
    bool backward;
    vec sums[MAX_WIDTH], y[MAX_WIDTH];
} Block;

/* `tap` counts numbers. Backward, the template is turned by 180°, so the run's taps descend. */
INLINE void add_run(Block *b, const Pass *p, int length, ptrdiff_t tap, const real *input)
{
    const ptrdiff_t next = b->backward ? -LANES : LANES;
    vec weights[RUN], tap_sums[RUN];
    UNROLL
    for (int m = 0; m < length; m++) {
        weights[m] = vec_load(p->a + tap + m * next);
        tap_sums[m] = b->backward ? vec_load(p->tap_sums + tap + m * next) : vec_splat(0);
    }
    UNROLL
    for (int j = 0; j < b->width + length - 1; j++) {
        const vec in = vec_load(input + (ptrdiff_t)j * LANES);
        UNROLL
        for (int m = 0; m < length; m++) {
            const int own = j - m;
            if (own < 0 || own >= b->width)
                continue;
            b->sums[own] = vec_accumulate(b->sums[own], weights[m], in);
            if (b->backward)
                tap_sums[m] = vec_accumulate(tap_sums[m], b->y[own], in);
        }
    }
    UNROLL
    for (int m = 0; m < length; m++)
        if (b->backward)
            vec_store(p->tap_sums + tap + m * next, tap_sums[m]);
}

/* `centre` is the input at the block's first cell. */
INLINE void add_template(Block *b, const Pass *p, const real *centre)
{
    const ptrdiff_t k = p->k, next = b->backward ? -LANES : LANES;
    const real *row = centre - k / 2 * (p->stride + LANES);
    ptrdiff_t tap = b->backward ? (k * k - 1) * LANES : 0;
    KEEP_ROLLED
    for (ptrdiff_t l = 0; l < k; l++, row += p->stride, tap += k * next) {
        ptrdiff_t m = 0;
        KEEP_ROLLED
        for (; m + RUN <= k; m += RUN)
            add_run(b, p, RUN, tap + m * next, row + m * LANES);
        if (k - m == 2)
            add_run(b, p, 2, tap + m * next, row + m * LANES);
        if (k - m == 1)
            add_run(b, p, 1, tap + m * next, row + m * LANES);
    }
}

INLINE void end_forward(const Pass *p, Ending ending, ptrdiff_t at, vec sum)
{
    const vec own = vec_load(p->x + at), moved = vec_fma(vec_splat(p->h), vec_sub(sum, own), own);
    const vec x = ending == ENDS_FULL_RANGE ? vec_clamp(moved) : moved;
    vec_store(p->x + at, x);
    vec_store(p->y_next + at, ending == ENDS_CLAMPED  ? vec_saturate(x)
                              : ending == ENDS_SLOPED ? vec_pwl(x, vec_splat(p->slope))
                                                      : x);
}

INLINE vec zero_if_saturated(vec value, vec y)
{
    return vec_if_less(vec_abs(y), vec_splat(1), value, vec_splat(0));
}

INLINE void end_backward(const Pass *p, Ending ending, ptrdiff_t at, vec sum, vec y)
{
    const vec own = vec_load(p->grad + at);
    const vec delta = ending == ENDS_CLAMPED ? zero_if_saturated(sum, y)
                      : ending == ENDS_SLOPED
                          ? vec_delta(CENN_ACTIVATION_PWL, vec_splat(p->slope), sum, y)
                          : sum;
    const vec earlier = vec_fma(vec_splat(p->h), vec_sub(delta, own), own);
    vec_store(p->grad_sum + at, vec_add(vec_load(p->grad_sum + at), own));
    vec_store(p->earlier + at, ending == ENDS_FULL_RANGE ? zero_if_saturated(earlier, y) : earlier);
}

INLINE void end_block(const Block *b, const Pass *p, Ending ending, ptrdiff_t at)
{
    UNROLL
    for (int c = 0; c < b->width; c++, at += LANES) {
        if (b->backward)
            end_backward(p, ending, at, b->sums[c], b->y[c]);
        else
            end_forward(p, ending, at, b->sums[c]);
    }
}

INLINE void step_block(const Pass *p, bool backward, int width, ptrdiff_t at)
{
    Block b;
    b.width = width;
    b.backward = backward;
    HIDE_VALUE(at);
    UNROLL
    for (int c = 0; c < width; c++) {
        const ptrdiff_t own = at + (ptrdiff_t)c * LANES;
        b.sums[c] = backward ? vec_splat(0) : vec_load(p->drive + own);
        b.y[c] = backward ? vec_load(p->y + own) : vec_splat(0);
    }
    add_template(&b, p, (backward ? p->grad : p->y) + at);
    if (p->ending == ENDS_CLAMPED)
        end_block(&b, p, ENDS_CLAMPED, at);
    else if (p->ending == ENDS_SLOPED)
        end_block(&b, p, ENDS_SLOPED, at);
    else
        end_block(&b, p, ENDS_FULL_RANGE, at);
}

/* Every width has its own code, as a cell that was stepped twice would also be summed twice. */
INLINE void step_row(const Pass *p, bool backward, ptrdiff_t at, ptrdiff_t cols)
{
    const int widest = backward ? BACKWARD_WIDTH : MAX_WIDTH;
    KEEP_ROLLED
    for (; cols >= widest; cols -= widest, at += (ptrdiff_t)widest * LANES)
        step_block(p, backward, widest, at);
#define STEP_REST(width)                     \
    if (cols == (width) && (width) < widest) \
    step_block(p, backward, width, at)
    STEP_REST(1);
    STEP_REST(2);
    STEP_REST(3);
    STEP_REST(4);
    STEP_REST(5);
    STEP_REST(6);
    STEP_REST(7);
}

INLINE void step_rows(const EulerStep *step, Pass p, bool backward, ptrdiff_t k,
                      ptrdiff_t sums_spacing)
{
    real *first_sums = p.tap_sums;
    p.k = k;
    p.stride = step->shape.stride * LANES;
    p.ending = step->full_range ? ENDS_FULL_RANGE : step->slope != 0 ? ENDS_SLOPED : ENDS_CLAMPED;
    p.h = (real)step->length;
    p.slope = (real)step->slope;
    p.a = step->a;
    p.y = step->y;
    for (ptrdiff_t n = 0; n < step->shape.rows; n++) {
        const ptrdiff_t i = euler_row(step, n);
        if (backward)
            p.tap_sums = first_sums + i * sums_spacing * LANES;
        step_row(&p, backward, i * p.stride, step->shape.cols);
    }
}

/* A row of a 3×3 template is a single run, which is worth a copy of the loop with no branches. */
INLINE void take_step(const EulerStep *step, Pass pass, bool backward, ptrdiff_t sums_spacing)
{
    if (step->k == RUN)
        step_rows(step, pass, backward, RUN, sums_spacing);
    else
        step_rows(step, pass, backward, step->k, sums_spacing);
}

void KERNEL(euler_forward)(const EulerStep *step, const void *drive, void *x, void *y_next)
{
    take_step(step, (Pass){.drive = drive, .x = x, .y_next = y_next}, false, 0);
}

void KERNEL(euler_backward)(const EulerStep *step, const EulerGradients *gradients)
{
    const Pass pass = {.grad = gradients->grad,
                       .earlier = gradients->earlier,
                       .grad_sum = gradients->grad_sum,
                       .tap_sums = gradients->tap_sums};
    take_step(step, pass, true, gradients->sums_spacing);
}
