/* The primitives of bytes.h for NEON. */
#include <arm_neon.h>

#define BLOCK_ROWS 4
#define MAX_DEPTH (HAVE_DOT ? 5 : 1)
#define SIGNED_CELLS 1
#define HAVE_HALF_PAIRS 0

/* These use assembly because, with intrinsics, gcc copies each sum to a new register every time. */
#if HAVE_DOT

INLINE ByteVec add_quads(ByteVec sum, ByteVec cells, ByteVec weights)
{
    __asm__("sdot %0.4s, %1.16b, %2.16b" : "+w"(sum) : "w"(cells), "w"(weights));
    return sum;
}

#else

/* The product of two signed bytes fits in a half. */
INLINE ByteVec add_pairs(ByteVec sum, ByteVec cells, ByteVec weights)
{
    const int16x8_t products = vmulq_s16((int16x8_t)cells, (int16x8_t)weights);
    __asm__("sadalp %0.4s, %1.8h" : "+w"(sum) : "w"(products));
    return sum;
}

#endif

INLINE ByteVec narrow(const ByteVec sums[4], int shift, bool is_signed)
{
    const uint8x16_t transposed = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    int32x4_t levels[4];
    UNROLL
    for (int p = 0; p < 4; p++)
        levels[p] = vshlq_s32((int32x4_t)sums[p], vdupq_n_s32(-shift));
    const int16x8_t low = vqmovn_high_s32(vqmovn_s32(levels[0]), levels[1]);
    const int16x8_t high = vqmovn_high_s32(vqmovn_s32(levels[2]), levels[3]);
    const uint8x16_t bytes = is_signed ? (uint8x16_t)vqmovn_high_s16(vqmovn_s16(low), high)
                                       : vqmovun_high_s16(vqmovun_s16(low), high);
    return (ByteVec)vqtbl1q_u8(bytes, transposed);
}
