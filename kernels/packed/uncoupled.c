/* Steps under a 1×1 template. No cell sees another, so each takes all its steps in a register. */
#include "kernels/packed/cursor.h"
#include "kernels/packed/result.h"

enum {
    /* Each operation of a step waits for the one before, so many vectors must run side by side. */
    BLOCK_VECTORS = 10
};

typedef struct {
    vec a, step, weights[RK4_STAGES], advances[RK4_STAGES];
} StepConstants;

INLINE vec step_alone(cenn_method method, const StepConstants *k, vec drive, vec x)
{
    if (method == CENN_METHOD_DISCRETE_SIGN)
        return vec_fma(k->a, vec_if_less(x, vec_splat(0), vec_splat(-1), vec_splat(1)), drive);
    if (method == CENN_METHOD_DISCRETE)
        return vec_fma(k->a, vec_saturate(x), drive);
    if (method == CENN_METHOD_EULER)
        return vec_fma(k->step, vec_sub(vec_fma(k->a, vec_saturate(x), drive), x), x);
    vec next = x, probe = x;
    UNROLL
    for (int stage = 0; stage < RK4_STAGES; stage++) {
        const vec dxdt = vec_sub(vec_fma(k->a, vec_saturate(probe), drive), probe);
        next = vec_fma(k->weights[stage], dxdt, next);
        probe = vec_fma(k->advances[stage], dxdt, x);
    }
    return next;
}

INLINE void run_blocks(const Motion *motion, cenn_method method, int steps)
{
    const MotionOperands o = operands_of(motion, MOTION_EULER);
    StepConstants k = {.a = vec_splat(*cell(motion->a, 0, 0)), .step = o.step};
    for (int stage = 0; method == CENN_METHOD_RK4 && stage < RK4_STAGES; stage++) {
        k.weights[stage] = vec_splat((real)rk4_weight(motion->step, stage));
        k.advances[stage] = vec_splat((real)rk4_advance(motion->step, stage));
    }
    for (Cursor cursor = first_vector(motion->shape); has_vectors(&cursor);) {
        ptrdiff_t at[BLOCK_VECTORS];
        vec x[BLOCK_VECTORS], drive[BLOCK_VECTORS];
        next_block(&cursor, BLOCK_VECTORS, at);
        UNROLL
        for (int c = 0; c < BLOCK_VECTORS; c++) {
            x[c] = vec_load(o.x + at[c]);
            drive[c] = vec_load(o.drive + at[c]);
        }
        for (int s = 0; s < steps; s++) {
            UNROLL
            for (int c = 0; c < BLOCK_VECTORS; c++)
                x[c] = step_alone(method, &k, drive[c], x[c]);
        }
        UNROLL
        for (int c = 0; c < BLOCK_VECTORS; c++)
            vec_store(o.out + at[c], unless_frozen(&o, at[c], x[c], vec_load(o.x + at[c])));
    }
}

void KERNEL(uncoupled_steps)(const Motion *motion, cenn_method method, int steps)
{
    switch (method) {
    case CENN_METHOD_EULER:
        run_blocks(motion, CENN_METHOD_EULER, steps);
        break;
    case CENN_METHOD_RK4:
        run_blocks(motion, CENN_METHOD_RK4, steps);
        break;
    case CENN_METHOD_DISCRETE:
        run_blocks(motion, CENN_METHOD_DISCRETE, steps);
        break;
    case CENN_METHOD_DISCRETE_SIGN:
        run_blocks(motion, CENN_METHOD_DISCRETE_SIGN, steps);
        break;
    case CENN_METHOD_RK45: /* its step depends on all cells, so none can run ahead */
        break;
    }
}
