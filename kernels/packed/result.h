/* Turns a cell's sum into what a step stores: the sum itself, dx/dt, or the next state. */
#ifndef CENN_KERNELS_PACKED_RESULT_H
#define CENN_KERNELS_PACKED_RESULT_H

#include "kernels/isa/vec.h"

/* A Motion with typed pointers. Kernels keep a local copy, which no store can alias. */
typedef struct {
    const real *x, *drive, *frozen;
    real *out;
    vec step;
    MotionResult result;
} MotionOperands;

INLINE MotionOperands operands_of(const Motion *motion, MotionResult result)
{
    return (MotionOperands){
        motion->x, motion->drive, motion->frozen, motion->out, vec_splat((real)motion->step),
        result};
}

INLINE vec unless_frozen(const MotionOperands *o, ptrdiff_t at, vec moved, vec held)
{
    return o->frozen ? vec_if_less(vec_splat(0), vec_abs(vec_load(o->frozen + at)), held, moved)
                     : moved;
}

INLINE vec result_at(const MotionOperands *o, ptrdiff_t at, vec sum)
{
    const vec x = vec_load(o->x + at);
    if (o->result == MOTION_DERIVATIVE)
        return unless_frozen(o, at, vec_sub(sum, x), vec_splat(0));
    return unless_frozen(o, at,
                         o->result == MOTION_EULER ? vec_fma(o->step, vec_sub(sum, x), x) : sum, x);
}

#endif
