/*
 * The primitives that the vector kernels are written in. The build names one header of isa/ in
 * ISA_HEADER, which defines the following. Lanes are numbered by t.
 *
 * vec, REGISTERS                   a register of LANES `real`s, and the number of registers
 * SLIDE_ROWS                       the rows that packed/slide.h takes together
 * SLEEF(name)                      SLEEF's function for a vec
 *
 * Arithmetic:
 *
 * vec_splat, vec_add, vec_sub, vec_mul, vec_div, vec_abs, vec_sqrt
 * vec_fma(a, b, c)                 a · b + c, rounded once
 * vec_accumulate(sum, a, b)        sum + a · b, with the result in the register of `sum`
 * vec_accumulate_splat(sum, a, b)  the same, where all lanes of `a` are equal
 * vec_accumulate_any(sum, a, b)    the same, where `b` may be read straight from memory
 * vec_accumulate_within(sum, a, b, lanes_kept(n))
 *                                  vec_accumulate_splat, only in lanes with 0 ≤ t + n < LANES
 * vec_max_bits(a, b)               the larger of two magnitudes, where a NaN is largest of all
 * vec_saturate(x)                  clamp(x, −1, 1); a NaN may give anything
 * vec_clamp_to(x, limit)           clamp(x, −limit, limit); a NaN stays a NaN
 *
 * Memory, at any alignment:
 *
 * vec_load(p), vec_store(p, v)
 * vec_load_first(p, n)             loads 0 < n < LANES numbers, and zeroes the other lanes
 * vec_store_first(p, n, v)         stores n numbers. Neither touches any memory beyond those
 * loaded_once(v)                   keeps v in a register, so that it is not loaded for each use
 *
 * Streaming stores, which bypass the caches. They are ordinary stores unless HAS_STREAMING is 1:
 *
 * vec_stream(p, v)                 needs p to be aligned to a vector
 * finish_streaming()               makes them visible to other threads, as ordinary stores are
 *
 * Comparisons:
 *
 * vec_if_less(a, b, then, else)    a < b ? then : else, in each lane
 * vec_add_if_less(sum, w, a, b)    a < b ? sum + w : sum, in each lane
 * vec_positive_bits(x)             bit t is set where lane t is above 0
 * vec_unequal_bits(a, b)           bit t is set where a != b
 *
 * Shuffles. `w` is an array of indices of 32-bit words:
 *
 * vec_shift(v, shift_at(w), fill)  word t is v's word w[t]. To get the fill instead, w[t] is −2 for
 *                                  an even t and −1 for an odd one
 * vec_shift_into(old, v, shift_of_words(w))
 *                                  word t is v's word w[t], or old's word t where w[t] is −1
 * vec_splice(a, b, splice_at(n))   lane t is a[t + n], or past the end of a, b[t + n − LANES]
 * vec_exchange(&a, &b, n)          swaps a[t + n] with b[t] wherever t & n is 0
 * vec_fold(a, b, n)                lane t is a[t] + a[t + n] where t & n is 0, else b[t − n] + b[t]
 */
#ifndef CENN_KERNELS_ISA_VEC_H
#define CENN_KERNELS_ISA_VEC_H

#include <stdint.h>

#include "kernels/cells.h"
#include "kernels/isa/inline.h"

/*
 * Makes the compiler forget what it knows about a variable. Without this, it computes an address
 * for every row of a block in advance, and runs out of registers.
 */
#define HIDE_VALUE(variable) __asm__ volatile("" : "+r"(variable))

#define HIDE_UNLESS_CONSTANT(variable)       \
    do {                                     \
        if (!__builtin_constant_p(variable)) \
            HIDE_VALUE(variable);            \
    } while (0)

/* Hides a loop's count. A compiler that knows it to be 1 or 2 writes the loop's body out twice. */
INLINE int opaque(int count)
{
#ifndef __clang_analyzer__ /* which would then assume that any count is possible */
    HIDE_VALUE(count);
#endif
    return count;
}

enum {
    LANES = VECTOR_BYTES / sizeof(real)
};

enum {
    LINE_BYTES = 64,
    STREAMING_BYTES = 16 << 20
};

#include ISA_HEADER
_Static_assert(sizeof(vec) == VECTOR_BYTES, "builds.txt must give the size of this ISA's vectors");

INLINE vec vec_clamp(vec x)
{
    return vec_clamp_to(x, vec_splat(1));
}

/* Loads `count` numbers, or a whole vector if `count` is LANES or more. It must be positive. */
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

/*
 * Steps through the rows of a plane. An address can add a register once or twice at no cost, so
 * `base` has to move only at every third row.
 */
typedef struct {
    uintptr_t base;
    ptrdiff_t step; /* in bytes */
    bool constant;  /* the step is known when compiling, so `base` need not be hidden */
} RowWalk;

/* Returns a row's address. The rows must be asked for in order, starting from 0. */
INLINE uintptr_t walk_to(RowWalk *walk, int row)
{
    if (row > 0 && row % 3 == 0) {
        walk->base += (uintptr_t)(3 * walk->step);
        if (!walk->constant)
            HIDE_VALUE(walk->base);
    }
    return walk->base + (uintptr_t)(row % 3 * walk->step);
}

/* The memory need not exist, since a prefetch never faults. */
INLINE void prefetch_bytes(uintptr_t address, size_t count)
{
    UNROLL
    for (size_t byte = 0; byte < count; byte += LINE_BYTES)
        __builtin_prefetch((const void *)(address + byte), 0, 2);
}

/*
 * Whether to write an output with streaming stores. An ordinary store first reads its cache line
 * from memory. That is wasted on a plane so large that it will not stay in the caches anyway.
 */
INLINE bool is_worth_streaming(const cenn_plane *out)
{
    return HAS_STREAMING && out->rows * out->cols >= STREAMING_BYTES / sizeof(real) &&
           (uintptr_t)out->data % sizeof(real) == 0;
}

/* The cells from an address to the start of the next cache line, or 0 if one starts there. */
INLINE ptrdiff_t cells_to_line(uintptr_t address)
{
    return (ptrdiff_t)(-address % LINE_BYTES / sizeof(real));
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

/* Keeps the first `count` lanes, and zeroes the others. */
INLINE vec vec_keep_first(vec v, ptrdiff_t count)
{
    return vec_if_less(lane_numbers(), vec_splat((real)count), v, vec_splat(0));
}

/* Returns the largest lane of a vector of magnitudes, or infinity if any lane is not finite. */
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
