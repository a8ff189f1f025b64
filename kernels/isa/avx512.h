/* AVX-512 F and DQ. vec.h describes the primitives. */
#include "kernels/isa/x86_intrinsics.h"

typedef BY_TYPE(__m512, __m512d) vec;
typedef BY_TYPE(__mmask16, __mmask8) LaneMask;
#define OP(name) BY_TYPE(_mm512_##name##_ps, _mm512_##name##_pd)
#define SLEEF(name) BY_TYPE(Sleef_finz_##name##f16_u10avx512f, Sleef_finz_##name##d8_u10avx512f)

enum {
    REGISTERS = 32,
    SLIDE_ROWS = 4
};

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

#define COMPARE BY_TYPE(_mm512_cmp_ps_mask, _mm512_cmp_pd_mask)

INLINE vec vec_if_less(vec a, vec b, vec then, vec otherwise)
{
    return OP(mask_blend)(COMPARE(a, b, _CMP_LT_OQ), otherwise, then);
}

INLINE unsigned vec_positive_bits(vec x)
{
    return COMPARE(vec_splat(0), x, _CMP_LT_OQ);
}

INLINE unsigned vec_unequal_bits(vec a, vec b)
{
    return COMPARE(a, b, _CMP_NEQ_UQ);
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

/*
 * A masked addition is used because on AMD, unlike a multiply-add, it does not compete with the
 * comparison for a port.
 */
INLINE vec vec_add_if_less(vec sum, vec w, vec a, vec b)
{
    return OP(mask_add)(sum, COMPARE(a, b, _CMP_LT_OQ), sum, w);
}

INLINE Shift shift_at(const int32_t *words)
{
    return _mm512_loadu_si512(words);
}

/* A negative word becomes an index into the permute's second operand, at the word's own place. */
INLINE Shift shift_of_words(const int32_t *words)
{
    const __m512i source = _mm512_loadu_si512(words);
    const __mmask16 inside = _mm512_cmplt_epu32_mask(source, _mm512_set1_epi32(16));
    const __m512i own_word = _mm512_add_epi32(word_numbers(), _mm512_set1_epi32(16));
    return _mm512_mask_blend_epi32(inside, own_word, source);
}

INLINE vec vec_shift_into(vec old, vec v, Shift shift)
{
    return FROM_WORDS(_mm512_permutex2var_ps(TO_WORDS(v), shift, TO_WORDS(old)));
}

INLINE vec vec_shift(vec v, Shift shift, real fill)
{
    return vec_shift_into(vec_splat(fill), v, shift);
}

INLINE Shift splice_at(int lanes)
{
    return _mm512_add_epi32(word_numbers(), _mm512_set1_epi32(lanes * WORDS));
}

INLINE vec vec_splice(vec a, vec b, Shift splice)
{
    return vec_shift_into(b, a, splice);
}

/* The words of the lanes t in which t & lanes is not 0. */
INLINE __mmask16 upper_words(int lanes)
{
    const int words = lanes * WORDS;
    return words == 8 ? 0xff00 : words == 4 ? 0xf0f0 : words == 2 ? 0xcccc : 0xaaaa;
}

/* Lane t is a[t + lanes] where t & lanes is 0, else b[t − lanes]. */
INLINE __m512 partners(vec a, vec b, int lanes)
{
    const __m512i flip =
        _mm512_mask_blend_epi32(upper_words(lanes), _mm512_set1_epi32(lanes * WORDS),
                                _mm512_set1_epi32(lanes * WORDS + 16));
    return _mm512_permutex2var_ps(TO_WORDS(a), _mm512_xor_si512(word_numbers(), flip), TO_WORDS(b));
}

INLINE void vec_exchange(vec *a, vec *b, int lanes)
{
    const __m512 moved = partners(*a, *b, lanes);
    *a = FROM_WORDS(_mm512_mask_blend_ps(upper_words(lanes), TO_WORDS(*a), moved));
    *b = FROM_WORDS(_mm512_mask_blend_ps(upper_words(lanes), moved, TO_WORDS(*b)));
}

INLINE vec vec_fold(vec a, vec b, int lanes)
{
    return vec_add(FROM_WORDS(_mm512_mask_blend_ps(upper_words(lanes), TO_WORDS(a), TO_WORDS(b))),
                   FROM_WORDS(partners(a, b, lanes)));
}
