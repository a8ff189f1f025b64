/*
 * Each kernel source is compiled once for each variant and type, with flags such as -DVARIANT=avx2
 * -DREAL_BITS=32 -DVECTOR_BYTES=32. KERNEL(name) is then cenn_name_f32_avx2.
 */
#ifndef CENN_KERNELS_VARIANT_H
#define CENN_KERNELS_VARIANT_H

#include <math.h>
#include <stdbool.h>

#include "kernels/table.h"

#if REAL_BITS == 32
typedef float real;
#define BY_TYPE(f32, f64) f32
#else
typedef double real;
#define BY_TYPE(f32, f64) f64
#endif

#define JOIN_NAME(name, bits, variant) cenn_##name##_f##bits##_##variant
#define EXPAND_NAME(name, bits, variant) JOIN_NAME(name, bits, variant)
#define KERNEL(name) EXPAND_NAME(name, REAL_BITS, VARIANT)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */
#define X(result, name, parameters) result KERNEL(name) parameters;
CENN_KERNELS(X)
#undef X
double KERNEL(fma_peak)(size_t rounds);
extern const Kernels KERNEL(kernels);

/* Adds to the templates' gradients what a fixed boundary other than 0 contributes. */
void KERNEL(add_boundary_gradients)(const cenn_layer *layer, const cenn_boundary *sides,
                                    const cenn_plane *grad, const cenn_plane *y_next,
                                    const cenn_gradients *gradients);

enum {
    WORDS = sizeof(real) / 4, /* 32-bit words in a lane */
    SUM_LANES = SUM_BYTES / sizeof(real),
    TILE_COLS = TILE_BYTES / sizeof(real),
    CHUNK_CELLS = TILE_ROWS * SUM_LANES,
    MAX_RADIUS = CENN_MAX_K / 2
};

#define FULL_TURN ((real)6.283185307179586)

#if defined(__FMA__) || defined(__ARM_FEATURE_FMA) || defined(FP_FAST_FMA)
#define HAVE_FMA 1
#else
#define HAVE_FMA 0
#endif

/* Fusing in software is a hundred times slower, so a CPU without FMA rounds twice. */
static inline real multiply_add(real a, real b, real c)
{
#ifdef __FMA__
    /* qemu 7.2 reads 16 bytes for a scalar FMA's memory operand, and faults at an array's end. */
    __asm__("" : "+x"(a), "+x"(b), "+x"(c));
#endif
#if HAVE_FMA
    /* Unlike fma(), these are inlined even at -O0. MinGW's fma() rounds twice. */
    return BY_TYPE(__builtin_fmaf, __builtin_fma)(a, b, c);
#else
    return a * b + c;
#endif
}

#endif
