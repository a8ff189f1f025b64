/*
 * The primitives that the vector kernels are written in. The build names one header of isa/ in
 * ISA_HEADER, which defines:
 *
 * vec, LANES, REGISTERS          a register of `real`s, and how many there are
 * SLIDE_ROWS                     the rows of a block in packed/slide.h
 * vec_splat, vec_load, vec_store any alignment
 * vec_add, _sub, _mul, _div, _abs, _sqrt, and vec_fma(a, b, c) = a·b + c
 * vec_accumulate(sum, a, b)      the same, leaving the result in the register of `sum`
 * vec_accumulate_splat(sum, a, b) the same, for an `a` whose lanes are all equal
 * vec_accumulate_any(sum, a, b)  the same, for a `b` that may have to wait in memory
 * loaded_once(v)                 v, in a register: a compiler may otherwise load it for each use
 * vec_load_first(p, n)           0 < n < LANES cells, then zeros; touches no other memory
 * vec_store_first(p, n, v)       likewise
 * vec_max_bits(a, b)             the larger of two magnitudes, where a NaN is largest of all
 * vec_saturate(x)                clamp(x, −1, 1); a NaN may give anything
 * vec_clamp_to(x, limit)         clamp(x, −limit, limit); a NaN stays one
 * vec_if_less(a, b, then, else)  lane by lane
 * vec_add_if_less(sum, w, a, b)  sum + w in the lanes where a < b, and sum elsewhere
 * vec_positive_bits(x)           bit t is set where lane t is above 0
 * vec_unequal_bits(a, b)         bit t is set unless lane t compares equal
 * vec_shift(v, shift_by(n, valid), fill)
 *                                lane t is v[t + n] where 0 ≤ t + n < valid, else the fill
 * vec_shift(v, shift_at(w), fill)
 *                                32-bit word t is v's word w[t], or the fill's where w[t] is −2 or
 * −1 for an even or an odd t vec_shift_into(old, v, shift_of_words(w)) 32-bit word t is v's word
 * w[t], or old's own where w[t] is −1 vec_splice(a, b, splice_at(n)) lane t is a[t + n], or past
 * the end of a, b[t + n − LANES] vec_exchange(&a, &b, n)        swaps a[t + n] with b[t] wherever t
 * & n is 0 vec_accumulate_within(sum, a, b, lanes_kept(n)) vec_accumulate_splat in the lanes t
 * where 0 ≤ t + n < LANES vec_fold(a, b, n)              lane t is a[t] + a[t + n] where t & n is
 * 0, else b[t − n] + b[t] SLEEF(name)                    SLEEF's function for a vec
 */
#ifndef CENN_KERNELS_ISA_VEC_H
#define CENN_KERNELS_ISA_VEC_H

#include <stdint.h>

#include "kernels/cells.h"
#include "kernels/isa/inline.h"

/* Compilers otherwise precompute an address for every row of a block, and run out of registers. */
#define HIDE_VALUE(variable) __asm__ volatile("" : "+r"(variable))

#define HIDE_UNLESS_CONSTANT(variable)       \
    do {                                     \
        if (!__builtin_constant_p(variable)) \
            HIDE_VALUE(variable);            \
    } while (0)

/* A loop count of "1 or 2" tempts them to write the body out twice. */
INLINE int opaque(int count)
{
#ifndef __clang_analyzer__ /* which would take any count for possible */
    HIDE_VALUE(count);
#endif
    return count;
}

enum {
    LANES = VECTOR_BYTES / sizeof(real)
};

#include ISA_HEADER
_Static_assert(sizeof(vec) == VECTOR_BYTES, "builds.txt must give the size of this ISA's vectors");

INLINE vec vec_clamp(vec x)
{
    return vec_clamp_to(x, vec_splat(1));
}

/* Up to a whole vector: `count` is positive and may exceed LANES. */
INLINE vec vec_load_some(const real *source, ptrdiff_t count)
{
    return count >= LANES ? vec_load(source) : vec_load_first(source, count);
}

INLINE void vec_store_some(real *target, ptrdiff_t count, vec v)
{
    if (count >= LANES)
        vec_store(target, v);
    else
        vec_store_first(target, count, v);
}

/* Goes down a plane. One addition serves three rows, as an address can hold a step once or twice.
 */
typedef struct {
    uintptr_t base;
    ptrdiff_t step; /* in bytes */
    bool constant;  /* the step is, so that no row needs an addition */
} RowWalk;

/* Rows must come in order, from 0. */
INLINE uintptr_t walk_to(RowWalk *walk, int row)
{
    if (row > 0 && row % 3 == 0) {
        walk->base += (uintptr_t)(3 * walk->step);
        if (!walk->constant)
            HIDE_VALUE(walk->base);
    }
    return walk->base + (uintptr_t)(row % 3 * walk->step);
}

/* The address need not exist. */
INLINE void prefetch_bytes(uintptr_t address, size_t count)
{
    UNROLL
    for (size_t byte = 0; byte < count; byte += 64)
        __builtin_prefetch((const void *)(address + byte), 0, 2);
}

INLINE uintptr_t address_of(const cenn_plane *plane, ptrdiff_t i, ptrdiff_t j)
{
    return (uintptr_t)plane->data + (uintptr_t)(i * plane->stride + j) * sizeof(real);
}

INLINE vec lane_numbers(void)
{
    static const real numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return vec_load(numbers);
}

/* The other lanes become 0. */
INLINE vec vec_keep_first(vec v, ptrdiff_t count)
{
    return vec_if_less(lane_numbers(), vec_splat((real)count), v, vec_splat(0));
}

/* Of magnitudes. Infinity if any is not finite. */
INLINE double largest_lane(vec magnitudes)
{
    real lanes[LANES], largest = 0;
    vec_store(lanes, magnitudes);
    bool finite = true;
    for (int t = 0; t < LANES; t++) {
        finite &= isfinite(lanes[t]) != 0;
        largest = lanes[t] > largest ? lanes[t] : largest;
    }
    return finite ? largest : INFINITY;
}

#endif
