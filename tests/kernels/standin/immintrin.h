/*
 * The AVX-512 intrinsics that the kernels use, lane by lane, so that those sources run on any CPU.
 * Masked loads and stores touch only their own lanes, as the hardware's do.
 */
#ifndef CENN_TESTS_KERNELS_STANDIN_IMMINTRIN_H
#define CENN_TESTS_KERNELS_STANDIN_IMMINTRIN_H

/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): as a system header */
#include <math.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    float lane[16];
} __m512;
typedef struct {
    double lane[8];
} __m512d;
typedef struct {
    uint32_t lane[16];
} __m512i;
typedef uint16_t __mmask16;
typedef uint8_t __mmask8;

enum {
    _CMP_NEQ_UQ = 0x04,
    _CMP_LT_OQ = 0x11
};

#define LANE_COUNT(v) (int)(sizeof(v) / sizeof *(v).lane)

#define LANEWISE(V, name, parameters, expression) \
    static inline V name parameters               \
    {                                             \
        V r;                                      \
        for (int t = 0; t < LANE_COUNT(r); t++)   \
            r.lane[t] = (expression);             \
        return r;                                 \
    }

#define MASKWISE(M, name, parameters, condition) \
    static inline M name parameters              \
    {                                            \
        unsigned r = 0;                          \
        for (int t = 0; t < LANE_COUNT(a); t++)  \
            r |= (unsigned)(condition) << t;     \
        return (M)r;                             \
    }

#define FLOATING(V, T, M, s, f)                                                             \
    LANEWISE(V, _mm512_set1_##s, (T x), x)                                                  \
    LANEWISE(V, _mm512_loadu_##s, (const T *p), p[t])                                       \
    LANEWISE(V, _mm512_maskz_loadu_##s, (M m, const T *p), m >> t & 1 ? p[t] : 0)           \
    LANEWISE(V, _mm512_add_##s, (V a, V b), a.lane[t] + b.lane[t])                          \
    LANEWISE(V, _mm512_sub_##s, (V a, V b), a.lane[t] - b.lane[t])                          \
    LANEWISE(V, _mm512_mul_##s, (V a, V b), a.lane[t] * b.lane[t])                          \
    LANEWISE(V, _mm512_div_##s, (V a, V b), a.lane[t] / b.lane[t])                          \
    LANEWISE(V, _mm512_fmadd_##s, (V a, V b, V c), fma##f(a.lane[t], b.lane[t], c.lane[t])) \
    LANEWISE(V, _mm512_min_##s, (V a, V b), (a.lane[t] < b.lane[t] ? a : b).lane[t])        \
    LANEWISE(V, _mm512_max_##s, (V a, V b), (a.lane[t] > b.lane[t] ? a : b).lane[t])        \
    LANEWISE(V, _mm512_mask_add_##s, (V old, M m, V a, V b),                                \
             m >> t & 1 ? a.lane[t] + b.lane[t] : old.lane[t])                              \
    LANEWISE(V, _mm512_sqrt_##s, (V a), sqrt##f(a.lane[t]))                                 \
    LANEWISE(V, _mm512_abs_##s, (V a), fabs##f(a.lane[t]))                                  \
    LANEWISE(V, _mm512_range_##s, (V a, V b, int control),                                  \
             control == 2                                                                   \
                 ? copysign##f(fmin##f(fabs##f(a.lane[t]), fabs##f(b.lane[t])), a.lane[t])  \
                 : NAN)                                                                     \
    LANEWISE(V, _mm512_mask_blend_##s, (M m, V a, V b), m >> t & 1 ? b.lane[t] : a.lane[t]) \
    MASKWISE(M, _mm512_cmp_##s##_mask, (V a, V b, int how),                                 \
             how == _CMP_LT_OQ ? a.lane[t] < b.lane[t] : a.lane[t] != b.lane[t])            \
    static inline void _mm512_mask_storeu_##s(T *p, M m, V a)                               \
    {                                                                                       \
        for (int t = 0; t < LANE_COUNT(a); t++)                                             \
            if (m >> t & 1)                                                                 \
                p[t] = a.lane[t];                                                           \
    }                                                                                       \
    static inline void _mm512_storeu_##s(T *p, V a)                                         \
    {                                                                                       \
        memcpy(p, a.lane, sizeof a);                                                        \
    }

FLOATING(__m512, float, __mmask16, ps, f)
FLOATING(__m512d, double, __mmask8, pd, )

LANEWISE(__m512, _mm512_permutex2var_ps, (__m512 a, __m512i index, __m512 b),
         (index.lane[t] & 16 ? b : a).lane[index.lane[t] & 15])
LANEWISE(__m512i, _mm512_set1_epi32, (int x), (uint32_t)x)
LANEWISE(__m512i, _mm512_loadu_si512, (const void *p), ((const uint32_t *)p)[t])
LANEWISE(__m512i, _mm512_add_epi32, (__m512i a, __m512i b), a.lane[t] + b.lane[t])
LANEWISE(__m512i, _mm512_xor_si512, (__m512i a, __m512i b), a.lane[t] ^ b.lane[t])
LANEWISE(__m512i, _mm512_mask_blend_epi32, (__mmask16 m, __m512i a, __m512i b),
         m >> t & 1 ? b.lane[t] : a.lane[t])
LANEWISE(__m512i, standin_reversed, (__m512i a), a.lane[15 - t])
MASKWISE(__mmask16, _mm512_cmplt_epu32_mask, (__m512i a, __m512i b), a.lane[t] < b.lane[t])
#define _mm512_set_epi32(...) standin_reversed((__m512i){{__VA_ARGS__}})

typedef union {
    __m512 ps;
    __m512d pd;
    __m512i si;
    uint64_t quads[8];
} StandinBits;
#define _mm512_castpd_ps(v) ((StandinBits){.pd = (v)}.ps)
#define _mm512_castps_pd(v) ((StandinBits){.ps = (v)}.pd)
#define _mm512_castps_si512(v) ((StandinBits){.ps = (v)}.si)
#define _mm512_castsi512_ps(v) ((StandinBits){.si = (v)}.ps)

LANEWISE(__m512i, _mm512_max_epu32, (__m512i a, __m512i b), (a.lane[t] > b.lane[t] ? a : b).lane[t])
#define QUAD(v, t) ((StandinBits){.si = (v)}.quads[(t) / 2])
LANEWISE(__m512i, _mm512_max_epu64, (__m512i a, __m512i b),
         (QUAD(a, t) > QUAD(b, t) ? a : b).lane[t])
/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses) */

#endif
