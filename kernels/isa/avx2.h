/* AVX2 with FMA. vec.h describes the primitives. */
#include "kernels/isa/x86_intrinsics.h"

typedef BY_TYPE(__m256, __m256d) vec;
#define OP(name) BY_TYPE(_mm256_##name##_ps, _mm256_##name##_pd)
#define SLEEF(name) BY_TYPE(Sleef_finz_##name##f8_u10avx2, Sleef_finz_##name##d4_u10avx2)

enum {
    REGISTERS = 16,
    SLIDE_ROWS = 2
};

#include "kernels/isa/x86.h"

/* Shuffles move 32-bit words, so that one form serves both types. */
#define TO_WORDS(v) BY_TYPE(v, _mm256_castpd_ps(v))
#define FROM_WORDS(v) BY_TYPE(v, _mm256_castps_pd(v))

/*
 * Partial vectors move in pieces of four, two and one words. vmaskmov would do, but it is slow on
 * AMD, and emulators fault on its masked lanes.
 */
INLINE __m128 load_words(const float *source, ptrdiff_t count)
{
    const __m128 last = count & 1 ? _mm_load_ss(source + count - 1) : _mm_setzero_ps();
    return count & 2 ? _mm_movelh_ps(_mm_castsi128_ps(_mm_loadu_si64(source)), last) : last;
}

INLINE vec vec_load_first(const real *source, ptrdiff_t count)
{
    const float *words = (const float *)source;
    count *= WORDS;
    if (count & 4)
        return FROM_WORDS(_mm256_set_m128(load_words(words + 4, count - 4), _mm_loadu_ps(words)));
    return FROM_WORDS(_mm256_set_m128(_mm_setzero_ps(), load_words(words, count)));
}

INLINE void vec_store_first(real *target, ptrdiff_t count, vec v)
{
    float *words = (float *)target;
    __m128 rest = _mm256_castps256_ps128(TO_WORDS(v));
    count *= WORDS;
    if (count & 4) {
        _mm_storeu_ps(words, rest);
        rest = _mm256_extractf128_ps(TO_WORDS(v), 1);
    }
    if (count & 2) {
        _mm_storeu_si64(words + (count & 4), _mm_castps_si128(rest));
        rest = _mm_movehl_ps(rest, rest);
    }
    if (count & 1)
        _mm_store_ss(words + count - 1, rest);
}

INLINE vec vec_abs(vec x)
{
    return OP(andnot)(vec_splat((real)-0.0), x);
}

INLINE vec vec_max_bits(vec a, vec b)
{
    const __m256i x = _mm256_castps_si256(TO_WORDS(a)), y = _mm256_castps_si256(TO_WORDS(b));
    return BY_TYPE(_mm256_castsi256_ps(_mm256_max_epu32(x, y)),
                   _mm256_blendv_pd(b, a, _mm256_castsi256_pd(_mm256_cmpgt_epi64(x, y))));
}

/*
 * Clamps floats by comparing their bits as integers, which on AMD keeps the work off the
 * multipliers. A signed minimum caps only the positive floats, and an unsigned one only the
 * negative.
 */
INLINE vec vec_saturate(vec x)
{
#if REAL_BITS == 32
    const __m256i top = _mm256_castps_si256(vec_splat(1)),
                  bottom = _mm256_castps_si256(vec_splat(-1));
    return _mm256_castsi256_ps(
        _mm256_min_epu32(bottom, _mm256_min_epi32(top, _mm256_castps_si256(x))));
#else
    return vec_clamp_to(x, vec_splat(1));
#endif
}

INLINE vec vec_if_less(vec a, vec b, vec then, vec otherwise)
{
    return OP(blendv)(otherwise, then, OP(cmp)(a, b, _CMP_LT_OQ));
}

INLINE vec vec_add_if_less(vec sum, vec w, vec a, vec b)
{
    return vec_add(sum, OP(and)(OP(cmp)(a, b, _CMP_LT_OQ), w));
}

INLINE unsigned vec_positive_bits(vec x)
{
    return (unsigned)OP(movemask)(OP(cmp)(vec_splat(0), x, _CMP_LT_OQ));
}

INLINE unsigned vec_unequal_bits(vec a, vec b)
{
    return (unsigned)OP(movemask)(OP(cmp)(a, b, _CMP_NEQ_UQ));
}

/* The permute reads each word's low bits and the blend its sign, so one register serves both. */
typedef __m256i Shift;
typedef vec LaneMask;

INLINE vec vec_accumulate_within(vec sum, vec a, vec b, LaneMask lanes)
{
    return vec_accumulate(sum, a, OP(and)(b, lanes));
}

INLINE LaneMask lanes_kept(int lanes)
{
    const __m256i source = _mm256_add_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7),
                                            _mm256_set1_epi32(lanes * WORDS));
    const __m256i negative_outside =
        _mm256_or_si256(source, _mm256_cmpgt_epi32(source, _mm256_set1_epi32(7)));
    return FROM_WORDS(
        _mm256_castsi256_ps(_mm256_cmpgt_epi32(negative_outside, _mm256_set1_epi32(-1))));
}

INLINE Shift shift_of_words(const int32_t *words)
{
    return _mm256_loadu_si256((const __m256i *)words);
}

#define shift_at shift_of_words

INLINE vec vec_shift_into(vec old, vec v, Shift shift)
{
    return FROM_WORDS(_mm256_blendv_ps(_mm256_permutevar8x32_ps(TO_WORDS(v), shift), TO_WORDS(old),
                                       _mm256_castsi256_ps(shift)));
}

INLINE vec vec_shift(vec v, Shift shift, real fill)
{
    return vec_shift_into(vec_splat(fill), v, shift);
}

/* The sign marks the words that come from b. The low bits then rotate those to the end. */
INLINE Shift splice_at(int lanes)
{
    const __m256i words = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7),
                  count = _mm256_set1_epi32(lanes * WORDS);
    return _mm256_or_si256(_mm256_add_epi32(words, count),
                           _mm256_slli_epi32(_mm256_cmpgt_epi32(count, words), 31));
}

INLINE vec vec_splice(vec a, vec b, Shift splice)
{
    return FROM_WORDS(_mm256_permutevar8x32_ps(
        _mm256_blendv_ps(TO_WORDS(a), TO_WORDS(b), _mm256_castsi256_ps(splice)), splice));
}

INLINE void vec_exchange(vec *a, vec *b, int lanes)
{
    const __m256 x = TO_WORDS(*a), y = TO_WORDS(*b);
    switch (lanes * WORDS) {
    case 4:
        *a = FROM_WORDS(_mm256_permute2f128_ps(x, y, 0x20));
        *b = FROM_WORDS(_mm256_permute2f128_ps(x, y, 0x31));
        break;
    case 2:
        *a = FROM_WORDS(_mm256_shuffle_ps(x, y, 0x44));
        *b = FROM_WORDS(_mm256_shuffle_ps(x, y, 0xee));
        break;
    default:
        *a = FROM_WORDS(_mm256_blend_ps(x, _mm256_moveldup_ps(y), 0xaa));
        *b = FROM_WORDS(_mm256_blend_ps(_mm256_movehdup_ps(x), y, 0xaa));
    }
}

INLINE vec vec_fold(vec a, vec b, int lanes)
{
    const __m256 x = TO_WORDS(a), y = TO_WORDS(b);
    switch (lanes * WORDS) {
    case 4:
        return vec_add(FROM_WORDS(_mm256_blend_ps(x, y, 0xf0)),
                       FROM_WORDS(_mm256_permute2f128_ps(x, y, 0x21)));
    case 2:
        return vec_add(FROM_WORDS(_mm256_blend_ps(x, y, 0xcc)),
                       FROM_WORDS(_mm256_shuffle_ps(x, y, 0x4e)));
    default:
        return vec_add(FROM_WORDS(_mm256_blend_ps(x, y, 0xaa)),
                       FROM_WORDS(_mm256_permute_ps(_mm256_blend_ps(y, x, 0xaa), 0xb1)));
    }
}
