/* AArch64 Advanced SIMD. vec.h describes the primitives. */
#include <arm_neon.h>

typedef BY_TYPE(float32x4_t, float64x2_t) vec;
#define OP(name) BY_TYPE(name##_f32, name##_f64)
#define SLEEF(name) BY_TYPE(Sleef_finz_##name##f4_u10advsimd, Sleef_finz_##name##d2_u10advsimd)

enum {
    REGISTERS = 32,
    SLIDE_ROWS = 4
};

#define vec_splat OP(vdupq_n)
#define vec_load OP(vld1q)
#define vec_store OP(vst1q)
#define vec_add OP(vaddq)
#define vec_sub OP(vsubq)
#define vec_mul OP(vmulq)
#define vec_div OP(vdivq)
#define vec_sqrt OP(vsqrtq)
#define vec_abs OP(vabsq)
#define vec_max_bits OP(vmaxq)

/* Arm's cores bypass the caches by themselves, once they see that whole lines are written. */
#define HAS_STREAMING 0
#define vec_stream vec_store
#define finish_streaming() ((void)0)

INLINE vec vec_fma(vec a, vec b, vec c)
{
    return OP(vfmaq)(c, a, b);
}

/* With the intrinsic, gcc copies sums between registers, and a block no longer fits in them. */
INLINE vec vec_accumulate(vec sum, vec a, vec b)
{
    __asm__(BY_TYPE("fmla %0.4s, %1.4s, %2.4s", "fmla %0.2d, %1.2d, %2.2d")
            : "+w"(sum)
            : "w"(a), "w"(b));
    return sum;
}

INLINE vec vec_accumulate_splat(vec sum, vec splat, vec b)
{
    __asm__(BY_TYPE("fmla %0.4s, %2.4s, %1.s[0]", "fmla %0.2d, %2.2d, %1.d[0]")
            : "+w"(sum)
            : "w"(splat[0]), "w"(b));
    return sum;
}

#define vec_accumulate_any vec_accumulate
#define loaded_once(v) (v)

INLINE vec vec_load_first(const real *source, ptrdiff_t count)
{
    vec v = OP(vld1q_lane)(source, vec_splat(0), 0);
#if REAL_BITS == 32
    if (count > 1)
        v = vld1q_lane_f32(source + 1, v, 1);
    if (count > 2)
        v = vld1q_lane_f32(source + 2, v, 2);
#endif
    (void)count;
    return v;
}

INLINE void vec_store_first(real *target, ptrdiff_t count, vec v)
{
    OP(vst1q_lane)(target, v, 0);
#if REAL_BITS == 32
    if (count > 1)
        vst1q_lane_f32(target + 1, v, 1);
    if (count > 2)
        vst1q_lane_f32(target + 2, v, 2);
#endif
    (void)count;
}

INLINE vec vec_clamp_to(vec x, vec limit)
{
    return OP(vmaxq)(OP(vnegq)(limit), OP(vminq)(limit, x));
}

INLINE vec vec_saturate(vec x)
{
    return vec_clamp_to(x, vec_splat(1));
}

INLINE vec vec_if_less(vec a, vec b, vec then, vec otherwise)
{
    return OP(vbslq)(OP(vcltq)(a, b), then, otherwise);
}

INLINE unsigned lane_bits(BY_TYPE(uint32x4_t, uint64x2_t) mask)
{
#if REAL_BITS == 32
    return vaddvq_u32(vandq_u32(mask, (uint32x4_t){1, 2, 4, 8}));
#else
    return (unsigned)vaddvq_u64(vandq_u64(mask, (uint64x2_t){1, 2}));
#endif
}

INLINE vec vec_add_if_less(vec sum, vec w, vec a, vec b)
{
    return vec_if_less(a, b, vec_add(sum, w), sum);
}

INLINE unsigned vec_positive_bits(vec x)
{
    return lane_bits(OP(vcgtzq)(x));
}

INLINE unsigned vec_unequal_bits(vec a, vec b)
{
    return lane_bits(~OP(vceqq)(a, b));
}

#define TO_BYTES OP(vreinterpretq_u8)
#define FROM_BYTES BY_TYPE(vreinterpretq_f32_u8, vreinterpretq_f64_u8)

INLINE uint8x16_t byte_numbers(void)
{
    return (uint8x16_t){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
}

INLINE uint8x16_t bytes_in(int lanes)
{
    return vdupq_n_u8((uint8_t)(lanes * WORDS * 4));
}

/* Byte numbers for tbx, which keeps the fill wherever one is 16 or more. */
typedef uint8x16_t Shift;
typedef uint8x16_t LaneMask;

INLINE vec vec_accumulate_within(vec sum, vec a, vec b, LaneMask lanes)
{
    return vec_accumulate_splat(sum, a, FROM_BYTES(vandq_u8(TO_BYTES(b), lanes)));
}

INLINE Shift splice_at(int lanes)
{
    return vaddq_u8(byte_numbers(), bytes_in(lanes));
}

INLINE LaneMask lanes_kept(int lanes)
{
    return vcltq_u8(splice_at(lanes), bytes_in(LANES));
}

INLINE Shift shift_of_words(const int32_t *words)
{
    return vreinterpretq_u8_s32(vmlaq_n_s32(vdupq_n_s32(0x03020100), vld1q_s32(words), 0x04040404));
}

#define shift_at shift_of_words

INLINE vec vec_shift_into(vec old, vec v, Shift shift)
{
    return FROM_BYTES(vqtbx1q_u8(TO_BYTES(old), TO_BYTES(v), shift));
}

INLINE vec vec_shift(vec v, Shift shift, real fill)
{
    if (__builtin_constant_p(fill) && fill == 0) /* tbl needs no copy of the fill */
        return FROM_BYTES(vqtbl1q_u8(TO_BYTES(v), shift));
    return vec_shift_into(vec_splat(fill), v, shift);
}

INLINE vec vec_splice(vec a, vec b, Shift splice)
{
    return FROM_BYTES(vqtbl2q_u8((uint8x16x2_t){{TO_BYTES(a), TO_BYTES(b)}}, splice));
}

INLINE void vec_exchange(vec *a, vec *b, int lanes)
{
    const vec x = *a, y = *b;
    *a = lanes == 1 ? OP(vtrn1q)(x, y) : OP(vcombine)(OP(vget_low)(x), OP(vget_low)(y));
    *b = lanes == 1 ? OP(vtrn2q)(x, y) : OP(vcombine)(OP(vget_high)(x), OP(vget_high)(y));
}

INLINE vec vec_fold(vec a, vec b, int lanes)
{
    vec_exchange(&a, &b, lanes);
    return vec_add(a, b);
}
