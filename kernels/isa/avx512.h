/* AVX-512 F and DQ. vec.h describes the primitives. */
#include <immintrin.h>

typedef BY_TYPE(__m512, __m512d) vec;
typedef BY_TYPE(__mmask16, __mmask8) LaneMask;
#define OP(name) BY_TYPE(_mm512_##name##_ps, _mm512_##name##_pd)
#define SLEEF(name) BY_TYPE(Sleef_finz_##name##f16_u10avx512f, Sleef_finz_##name##d8_u10avx512f)

enum {
    LANES = 64 / sizeof(real),
    REGISTERS = 32,
    WIDE_ROWS = 4,
    WIDE_VECS = 2
};

#define vec_splat OP(set1)
#define vec_load OP(loadu)
#define vec_store OP(storeu)
#define vec_add OP(add)
#define vec_sub OP(sub)
#define vec_mul OP(mul)
#define vec_div OP(div)
#define vec_sqrt OP(sqrt)
#define vec_fma OP(fmadd)
#define vec_abs OP(abs)

#include "kernels/isa/x86.h"

INLINE LaneMask first_lanes(ptrdiff_t count)
{
    return (LaneMask)((1U << count) - 1);
}

INLINE vec vec_load_first(const real *source, ptrdiff_t count)
{
    return OP(maskz_loadu)(first_lanes(count), source);
}

INLINE void vec_store_first(real *target, ptrdiff_t count, vec v)
{
    OP(mask_storeu)(target, first_lanes(count), v);
}

INLINE vec vec_saturate(vec x)
{
    return OP(range)(x, vec_splat(1), 2); /* the smaller magnitude, with x's sign */
}

#define LESS(a, b) BY_TYPE(_mm512_cmp_ps_mask, _mm512_cmp_pd_mask)(a, b, _CMP_LT_OQ)

INLINE vec vec_if_less(vec a, vec b, vec then, vec otherwise)
{
    return OP(mask_blend)(LESS(a, b), otherwise, then);
}

INLINE unsigned vec_positive_bits(vec x)
{
    return LESS(vec_splat(0), x);
}

/* Shuffles move 32-bit words, so that one form serves both types. */
#define TO_WORDS(v) BY_TYPE(v, _mm512_castpd_ps(v))
#define FROM_WORDS(v) BY_TYPE(v, _mm512_castps_pd(v))

INLINE vec vec_max_bits(vec a, vec b)
{
    const __m512i x = _mm512_castps_si512(TO_WORDS(a)), y = _mm512_castps_si512(TO_WORDS(b));
    return FROM_WORDS(_mm512_castsi512_ps(BY_TYPE(_mm512_max_epu32, _mm512_max_epu64)(x, y)));
}

INLINE __m512i word_numbers(void)
{
    return _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
}

typedef __m512i Shift;

INLINE LaneMask lanes_kept(int lanes)
{
    const unsigned all = (1U << LANES) - 1;
    return (LaneMask)(all << LANES >> (LANES + lanes) & all);
}

INLINE vec vec_accumulate_within(vec sum, vec a, vec b, LaneMask lanes)
{
#ifdef __FMA__ /* as in x86.h */
    __asm__(FMA_231 " %2, %1, %0%{%3%}" : "+v"(sum) : "v"(a), "v"(b), "Yk"(lanes));
    return sum;
#else
    return OP(mask_blend)(lanes, sum, vec_fma(a, b, sum));
#endif
}

INLINE Shift shift_by(int lanes, int valid)
{
    const __m512i source = _mm512_add_epi32(word_numbers(), _mm512_set1_epi32(lanes * WORDS));
    const __mmask16 inside = _mm512_cmplt_epu32_mask(source, _mm512_set1_epi32(valid * WORDS));
    const __m512i own_word_of_fill = _mm512_add_epi32(word_numbers(), _mm512_set1_epi32(16));
    return _mm512_mask_blend_epi32(inside, own_word_of_fill, source);
}

INLINE vec vec_shift(vec v, Shift shift, real fill)
{
    return FROM_WORDS(_mm512_permutex2var_ps(TO_WORDS(v), shift, TO_WORDS(vec_splat(fill))));
}

INLINE vec vec_fold(vec a, vec b, int lanes)
{
    const int words = lanes * WORDS;
    const __mmask16 of_b = words == 8 ? 0xff00 : words == 4 ? 0xf0f0 : words == 2 ? 0xcccc : 0xaaaa;
    const __m512i flip =
        _mm512_mask_blend_epi32(of_b, _mm512_set1_epi32(words), _mm512_set1_epi32(words + 16));
    const __m512i partner = _mm512_xor_si512(word_numbers(), flip);
    return vec_add(FROM_WORDS(_mm512_mask_blend_ps(of_b, TO_WORDS(a), TO_WORDS(b))),
                   FROM_WORDS(_mm512_permutex2var_ps(TO_WORDS(a), partner, TO_WORDS(b))));
}
