/* How the vector kernels ask for inlining and unrolling. */
#ifndef CENN_KERNELS_ISA_INLINE_H
#define CENN_KERNELS_ISA_INLINE_H

/*
 * A block's sums stay in registers only if its size is a constant and its loops are unrolled.
 * Sanitized and debug builds leave that out, to keep their code small.
 */
#if defined(__OPTIMIZE__) && !defined(CENN_COMPACT_KERNELS)
#define INLINE static inline __attribute__((always_inline))
#ifdef __clang__
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 32")
#endif
#else
#define INLINE static inline
#define UNROLL
#endif

#define KEEP_ROLLED _Pragma("GCC unroll 1")
#define NOINLINE static __attribute__((noinline))

#endif
