/*
 * The intrinsics that the 8-bit layer uses, element by element, so that its AVX-512 and VNNI builds
 * run on any CPU. They saturate where the hardware does, and masks touch only their own bytes.
 */
#ifndef CENN_TESTS_KERNELS_STANDIN_BYTES_IMMINTRIN_H
#define CENN_TESTS_KERNELS_STANDIN_BYTES_IMMINTRIN_H

/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): as a system header */
#include <stdint.h>

typedef long long Standin __attribute__((vector_size(VECTOR_BYTES)));
typedef Standin __m256i, __m512i;

typedef union {
    Standin whole;
    uint8_t u8[VECTOR_BYTES];
    int8_t i8[VECTOR_BYTES];
    int16_t i16[VECTOR_BYTES / 2];
    int32_t i32[VECTOR_BYTES / 4];
} Elements;

static inline int saturate(int value, int least, int most)
{
    return value < least ? least : value > most ? most : value;
}

/* Defines both widths' names; a build uses only that of VECTOR_BYTES. */
#define ELEMENTWISE(name, field, expression)                           \
    static inline Standin _mm512_##name(Standin first, Standin second) \
    {                                                                  \
        const Elements a = {first}, b = {second};                      \
        Elements r;                                                    \
        for (size_t t = 0; t < sizeof r / sizeof *r.field; t++)        \
            r.field[t] = (__typeof__(*r.field))(expression);           \
        return r.whole;                                                \
    }                                                                  \
    static inline Standin _mm256_##name(Standin first, Standin second) \
    {                                                                  \
        return _mm512_##name(first, second);                           \
    }

/* Each 16 bytes of a packed vector take n elements of a, and then n of b. */
#define PACKED(field, n) (t / n % 2 ? b.field : a.field)[t / (n + n) * n + t % n]

ELEMENTWISE(add_epi16, i16, a.i16[t] + b.i16[t])
ELEMENTWISE(srav_epi32, i32, a.i32[t] >> b.i32[t])
ELEMENTWISE(madd_epi16, i32, a.i16[2 * t] * b.i16[2 * t] + a.i16[2 * t + 1] * b.i16[2 * t + 1])
ELEMENTWISE(maddubs_epi16, i16,
            saturate(a.u8[2 * t] * b.i8[2 * t] + a.u8[2 * t + 1] * b.i8[2 * t + 1], INT16_MIN,
                     INT16_MAX))
ELEMENTWISE(packs_epi32, i16, saturate(PACKED(i32, 4), INT16_MIN, INT16_MAX))
ELEMENTWISE(packs_epi16, i8, saturate(PACKED(i16, 8), INT8_MIN, INT8_MAX))
ELEMENTWISE(packus_epi16, u8, saturate(PACKED(i16, 8), 0, UINT8_MAX))
ELEMENTWISE(shuffle_epi8, u8, b.i8[t] < 0 ? 0 : a.u8[t / 16 * 16 + b.u8[t] % 16])

static inline Standin _mm512_dpbusd_epi32(Standin sums, Standin cells, Standin weights)
{
    const Elements a = {cells}, b = {weights};
    Elements r = {sums};
    for (int t = 0; t < VECTOR_BYTES; t++)
        r.i32[t / 4] = (int32_t)((uint32_t)r.i32[t / 4] + (uint32_t)(a.u8[t] * b.i8[t]));
    return r.whole;
}
#define _mm256_dpbusd_epi32 _mm512_dpbusd_epi32

static inline void _mm512_mask_storeu_epi8(uint8_t *bytes, uint64_t mask, Standin vector)
{
    const Elements a = {vector};
    for (int t = 0; t < VECTOR_BYTES; t++)
        if (mask >> t & 1)
            bytes[t] = a.u8[t];
}
/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses) */

#endif
