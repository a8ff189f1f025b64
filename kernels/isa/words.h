/*
 * Integer primitives, for kernels/bits/. Operators on the compiler's vector types give each ISA's
 * own logic and shifts, and only these need intrinsics:
 *
 * Bytes, BYTE_LANES         a register of bytes. AVX-512 F has none, and so uses AVX2's
 * top_bits(bytes)           bit t is the top bit of lane t
 * bytes_where_clear(bits)   lane t is 255 where bit t is clear, and 0 elsewhere
 * widen_bytes(p)            LANES bytes, each in a 32-bit lane
 * narrow_to_bytes(lanes)    its inverse, for numbers from 0 to 255
 * vec_min, vec_max          of numbers that are not NaN
 */
#ifndef CENN_KERNELS_ISA_WORDS_H
#define CENN_KERNELS_ISA_WORDS_H

#include <string.h>

#include "kernels/isa/vec.h"

#define VECTOR_OF(bytes) __attribute__((vector_size(bytes)))

typedef uint64_t WordVec VECTOR_OF(VECTOR_BYTES);
typedef real Reals VECTOR_OF(VECTOR_BYTES);
typedef BY_TYPE(uint32_t, uint64_t) RealBits;
typedef RealBits LaneBits VECTOR_OF(VECTOR_BYTES);
typedef int32_t Integers VECTOR_OF(4 * LANES);
typedef uint8_t LevelVec VECTOR_OF(LANES);

/* The size is tested too, since the tests also build their stand-in for AVX-512 on Arm. */
#if defined(__ARM_NEON) && VECTOR_BYTES == 16
#define BYTE_LANES 16
#define vec_min OP(vminq)
#define vec_max OP(vmaxq)
#else
#define BYTE_LANES 32
#define vec_min OP(min)
#define vec_max OP(max)
#endif

typedef uint8_t Bytes VECTOR_OF(BYTE_LANES);

#if BYTE_LANES == 16
INLINE uint8x16_t own_bits(void)
{
    return vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
}
#endif

INLINE uint64_t top_bits(Bytes bytes)
{
#if defined(__AVX2__)
    return (uint32_t)_mm256_movemask_epi8((__m256i)bytes);
#elif BYTE_LANES == 16
    const uint8x16_t bits = vandq_u8(vcltzq_s8((int8x16_t)bytes), own_bits());
    return vaddv_u8(vget_low_u8(bits)) | (uint64_t)vaddv_u8(vget_high_u8(bits)) << 8;
#else /* the tests' lane-by-lane stand-in */
    uint64_t bits = 0;
    for (int t = 0; t < BYTE_LANES; t++)
        bits |= (uint64_t)(bytes[t] >> 7) << t;
    return bits;
#endif
}

INLINE Bytes bytes_where_clear(uint32_t bits)
{
#if defined(__AVX2__)
    const long long each = 0x0101010101010101;
    const __m256i own_byte = _mm256_shuffle_epi8(_mm256_set1_epi32((int)bits),
                                                 _mm256_setr_epi64x(0, each, 2 * each, 3 * each));
    return (Bytes)(((Bytes)own_byte & (Bytes)_mm256_set1_epi64x((long long)0x8040201008040201)) ==
                   0);
#elif BYTE_LANES == 16
    const uint8x16_t own_byte =
        vcombine_u8(vdup_n_u8((uint8_t)bits), vdup_n_u8((uint8_t)(bits >> 8)));
    return (Bytes)vceqzq_u8(vandq_u8(own_byte, own_bits()));
#else
    Bytes bytes = {0};
    for (int t = 0; t < BYTE_LANES; t++)
        bytes[t] = bits >> t & 1 ? 0 : 255;
    return bytes;
#endif
}

/* gcc 12 would convert these lane by lane. */
INLINE Integers widen_bytes(const uint8_t *bytes)
{
#if defined(__AVX512F__) && VECTOR_BYTES == 64 && REAL_BITS == 32
    return (Integers)_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)bytes));
#elif defined(__AVX2__) && VECTOR_BYTES == 32 && REAL_BITS == 32
    return (Integers)_mm256_cvtepu8_epi32(_mm_loadu_si64(bytes));
#else
    LevelVec levels;
    memcpy(&levels, bytes, sizeof levels);
    return __builtin_convertvector(levels, Integers);
#endif
}

INLINE LevelVec narrow_to_bytes(Integers lanes)
{
#if defined(__AVX2__) && VECTOR_BYTES == 32 && REAL_BITS == 32
    const __m128i halves = _mm_packs_epi32(_mm256_castsi256_si128((__m256i)lanes),
                                           _mm256_extracti128_si256((__m256i)lanes, 1));
    return (LevelVec)_mm_cvtsi128_si64(_mm_packus_epi16(halves, halves));
#else
    return __builtin_convertvector(lanes, LevelVec);
#endif
}

#endif
