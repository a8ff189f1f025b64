/*
 * An Euler step and its adjoint. A block is a few vectors side by side, whose sums stay in
 * registers. Each row of the template is applied in runs of up to three taps, and each vector of
 * the input is loaded once for a whole run:
 *
 *     input column    j−1    j      j+1    j+2
 *     sum j           west   middle east
 *     sum j+1                west   middle east
 */
#include "kernels/isa/activation.h"

enum {
    RUN = 3,
    MAX_WIDTH = 8,
    BACKWARD_WIDTH = REGISTERS / 4 /* a backward block also keeps y in registers */
};

/* Which formula ends a step. */
typedef enum {
    ENDS_CLAMPED,
    ENDS_SLOPED,
    ENDS_FULL_RANGE
} StepEnding;

/* An EulerStep with typed pointers. It is passed by value, so no store can alias it. */
typedef struct {
    vec h, slope;
    ptrdiff_t k, stride;
    ptrdiff_t ahead; /* bytes to the next row of the kept outputs, which is prefetched */
    StepEnding ending;
    const real *a, *y;
    const real *drive, *grad;
    real *x, *y_next, *earlier, *grad_sum, *tap_sums;
} EulerPass;

typedef struct {
    int width;
    bool backward;
    /* The arrays lie outside the struct, or clang would not see that `width` is a constant. */
    vec *sums, *y;
} EulerBlock;

/* Where the next run begins. */
typedef struct {
    const real *input, *weight;
    real *tap_sum;
} TapWalk;

/* Backward, the template is turned by 180°, so the walk goes through its taps from the last. */
INLINE void add_run(EulerBlock *b, TapWalk *walk, int length)
{
    const ptrdiff_t next = b->backward ? -LANES : LANES;
    vec weights[RUN], tap_sums[RUN];
    UNROLL
    for (int m = 0; m < length; m++) {
        weights[m] = vec_load(walk->weight + m * next);
        tap_sums[m] = b->backward ? vec_load(walk->tap_sum + m * next) : vec_splat(0);
    }
    UNROLL
    for (int j = 0; j < MAX_WIDTH + RUN - 1; j++) {
        if (j >= b->width + length - 1) /* clang unrolls only a loop whose bound is plain to see */
            continue;
        const vec in = vec_load(walk->input + (ptrdiff_t)j * LANES);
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
            vec_store(walk->tap_sum + m * next, tap_sums[m]);
    walk->input += (ptrdiff_t)length * LANES;
    walk->weight += length * next;
    if (b->backward)
        walk->tap_sum += length * next;
}

/* `centre` is the input at the block's first vector. */
INLINE void add_template(EulerBlock *b, const EulerPass *p, const real *centre)
{
    const ptrdiff_t k = p->k, first = b->backward ? (k * k - 1) * LANES : 0;
    TapWalk walk = {centre - k / 2 * (p->stride + LANES), p->a + first,
                    b->backward ? p->tap_sums + first : NULL};
    ptrdiff_t rows = k;
    KEEP_ROLLED
    do {
        KEEP_ROLLED
        for (ptrdiff_t runs = k / RUN; runs > 0; runs--)
            add_run(b, &walk, RUN);
        HIDE_VALUE(walk.input);
        if (k % RUN == 2)
            add_run(b, &walk, 2);
        if (k % RUN == 1)
            add_run(b, &walk, 1);
        walk.input += p->stride - k * LANES;
    } while (--rows);
}

/*
 * Returns a block's first vector. Hiding the address keeps compilers from computing a separate one
 * for every vector, ahead of the branches.
 */
INLINE real *block_in(const real *plane, ptrdiff_t at)
{
    real *first = (real *)plane + at;
    HIDE_VALUE(first);
    return first;
}

INLINE void end_forward(const EulerBlock *b, const EulerPass *p, StepEnding ending, ptrdiff_t at)
{
    real *x = block_in(p->x, at), *y_next = block_in(p->y_next, at);
    UNROLL
    for (int c = 0; c < b->width; c++, x += LANES, y_next += LANES) {
        const vec own = vec_load(x), moved = vec_fma(p->h, vec_sub(b->sums[c], own), own);
        const vec next = ending == ENDS_FULL_RANGE ? vec_clamp(moved) : moved;
        vec_store(x, next);
        vec_store(y_next, ending == ENDS_CLAMPED  ? vec_saturate(next)
                          : ending == ENDS_SLOPED ? vec_pwl(next, p->slope)
                                                  : next);
    }
}

INLINE vec zero_if_saturated(vec value, vec y)
{
    return vec_if_less(vec_abs(y), vec_splat(1), value, vec_splat(0));
}

INLINE void end_backward(const EulerBlock *b, const EulerPass *p, StepEnding ending, ptrdiff_t at)
{
    const real *outputs = block_in(p->y, at), *grad = block_in(p->grad, at);
    real *earlier = block_in(p->earlier, at), *grad_sum = block_in(p->grad_sum, at);
    UNROLL
    for (int c = 0; c < b->width; c++) {
        const ptrdiff_t n = (ptrdiff_t)c * LANES;
        const vec own = loaded_once(vec_load(grad + n)), y = vec_load(outputs + n),
                  sum = b->sums[c];
        const vec delta = ending == ENDS_CLAMPED  ? zero_if_saturated(sum, y)
                          : ending == ENDS_SLOPED ? vec_delta(CENN_ACTIVATION_PWL, p->slope, sum, y)
                                                  : sum;
        const vec moved = vec_fma(p->h, vec_sub(delta, own), own);
        vec_store(earlier + n, ending == ENDS_FULL_RANGE ? zero_if_saturated(moved, y) : moved);
        vec_store(grad_sum + n, vec_add(vec_load(grad_sum + n), own));
    }
}

INLINE void end_block(const EulerBlock *b, const EulerPass *p, StepEnding ending, ptrdiff_t at)
{
    if (b->backward)
        end_backward(b, p, ending, at);
    else
        end_forward(b, p, ending, at);
}

INLINE void step_block(const EulerPass *p, bool backward, int width, ptrdiff_t at)
{
    vec sums[MAX_WIDTH], y[MAX_WIDTH];
    EulerBlock b = {width, backward, sums, y};
    const real *own = block_in(backward ? p->y : p->drive, at);
    UNROLL
    for (int c = 0; c < width; c++, own += LANES) {
        b.sums[c] = backward ? vec_splat(0) : vec_load(own);
        b.y[c] = backward ? vec_load(own) : vec_splat(0);
    }
    prefetch_bytes((uintptr_t)((backward ? p->y : p->y_next) + at) + (uintptr_t)p->ahead,
                   width * sizeof(vec));
    add_template(&b, p, block_in(backward ? p->grad : p->y, at));
    if (__builtin_expect(p->ending == ENDS_CLAMPED, 1))
        end_block(&b, p, ENDS_CLAMPED, at);
    else if (p->ending == ENDS_SLOPED)
        end_block(&b, p, ENDS_SLOPED, at);
    else
        end_block(&b, p, ENDS_FULL_RANGE, at);
}

/*
 * The last block of a row has code for its exact width. It cannot overlap the block before it,
 * since a vector that was stepped twice would also be added to the sums twice.
 */
INLINE void step_row(const EulerPass *p, bool backward, ptrdiff_t at, ptrdiff_t cols)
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

INLINE void step_rows(const EulerStep *step, EulerPass p, bool backward, ptrdiff_t k,
                      ptrdiff_t sums_spacing)
{
    real *first_sums = p.tap_sums;
    p.k = k;
    p.stride = step->shape.stride * LANES;
    p.ahead = (step->upwards ? -p.stride : p.stride) * (ptrdiff_t)sizeof(real);
    p.ending = step->full_range ? ENDS_FULL_RANGE : step->slope != 0 ? ENDS_SLOPED : ENDS_CLAMPED;
    p.h = vec_splat((real)step->length);
    p.slope = vec_splat((real)step->slope);
    p.a = step->a;
    p.y = step->y;
    for (ptrdiff_t n = 0; n < step->shape.rows; n++) {
        const ptrdiff_t i = euler_row(step, n);
        if (backward)
            p.tap_sums = first_sums + i * sums_spacing * LANES;
        step_row(&p, backward, i * p.stride, step->shape.cols);
    }
}

/* The two commonest sizes get a copy of the loop with no branches between its runs. */
INLINE void take_step(const EulerStep *step, EulerPass pass, bool backward, ptrdiff_t sums_spacing)
{
    if (step->k == 3)
        step_rows(step, pass, backward, 3, sums_spacing);
    else if (step->k == 5)
        step_rows(step, pass, backward, 5, sums_spacing);
    else
        step_rows(step, pass, backward, step->k, sums_spacing);
}

void KERNEL(euler_forward)(const EulerStep *step, const void *drive, void *x, void *y_next)
{
    take_step(step, (EulerPass){.drive = drive, .x = x, .y_next = y_next}, false, 0);
}

void KERNEL(euler_backward)(const EulerStep *step, const EulerGradients *gradients)
{
    const EulerPass pass = {.grad = gradients->grad,
                            .earlier = gradients->earlier,
                            .grad_sum = gradients->grad_sum,
                            .tap_sums = gradients->tap_sums};
    take_step(step, pass, true, gradients->sums_spacing);
}
