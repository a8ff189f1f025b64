/* The primitives of bytes.h for AVX2 and AVX-512 BW. */
#include <immintrin.h>

#if VECTOR_BYTES == 64
typedef __m512i Register;
#define MM(name) _mm512_##name
#define VPDPBUSD "vpdpbusd"
#define BLOCK_ROWS 4
#define MAX_DEPTH (HAVE_DOT ? 7 : 1)
#else
typedef __m256i Register;
#define MM(name) _mm256_##name
#define VPDPBUSD "%{vex%} vpdpbusd" /* the other encoding needs AVX-512 */
#define BLOCK_ROWS 3
#define MAX_DEPTH 1
#endif

#define SIGNED_CELLS 0
#define HAVE_HALF_PAIRS (!HAVE_DOT)

/*
 * These use assembly because, with intrinsics, gcc copies each sum to a new register every time,
 * and a block then no longer fits in the registers. The tests' stand-in has no AVX2, and so uses
 * the intrinsics.
 */
#if HAVE_DOT

INLINE ByteVec add_quads(ByteVec sum, ByteVec cells, ByteVec weights)
{
#ifdef __AVX2__
    __asm__(VPDPBUSD " %2, %1, %0" : "+v"(sum) : "v"(cells), "v"(weights));
    return sum;
#else
    return (ByteVec)MM(dpbusd_epi32)((Register)sum, (Register)cells, (Register)weights);
#endif
}

#else

INLINE ByteVec add_pairs(ByteVec sum, ByteVec cells, ByteVec weights)
{
#ifdef __AVX2__
    ByteVec products;
    __asm__("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
            : "+v"(sum), "=&v"(products)
            : "v"(cells), "v"(weights));
    return sum;
#else
    return sum + (ByteVec)MM(madd_epi16)((Register)cells, (Register)weights);
#endif
}

INLINE ByteVec add_half_pairs(ByteVec halves, ByteVec cells, ByteVec weights)
{
#ifdef __AVX2__
    ByteVec products;
    __asm__("vpmaddubsw %3, %2, %1\n\tvpaddw %1, %0, %0"
            : "+v"(halves), "=&v"(products)
            : "v"(cells), "v"(weights));
    return halves;
#else
    return (ByteVec)MM(add_epi16)((Register)halves,
                                  MM(maddubs_epi16)((Register)cells, (Register)weights));
#endif
}

#endif

INLINE ByteVec narrow(const ByteVec sums[4], int shift, bool is_signed)
{
    /* Packing leaves each 16 bytes as a 4×4 matrix, which this transposes. */
    static const uint32_t transposed[16] = {
#define FOUR_LANES 0x0c080400, 0x0d090501, 0x0e0a0602, 0x0f0b0703
        FOUR_LANES, FOUR_LANES, FOUR_LANES, FOUR_LANES};
    Register levels[4];
    UNROLL
    for (int p = 0; p < 4; p++)
        levels[p] = MM(srav_epi32)((Register)sums[p], (Register)splat((uint32_t)shift));
    const Register low = MM(packs_epi32)(levels[0], levels[1]);
    const Register high = MM(packs_epi32)(levels[2], levels[3]);
    const Register bytes = is_signed ? MM(packs_epi16)(low, high) : MM(packus_epi16)(low, high);
    return (ByteVec)MM(shuffle_epi8)(bytes, (Register)load((const uint8_t *)transposed));
}

#if VECTOR_BYTES == 64

INLINE void store_few(uint8_t *to, ByteVec lanes, ptrdiff_t count)
{
    _mm512_mask_storeu_epi8(to, (UINT64_C(1) << count) - 1, (Register)lanes);
}

#endif
