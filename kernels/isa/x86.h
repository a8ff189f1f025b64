/* The primitives that AVX2 and AVX-512 share. Each of them defines OP() first. */
#define vec_splat OP(set1)
#define vec_load OP(loadu)
#define vec_store OP(storeu)
#define vec_add OP(add)
#define vec_sub OP(sub)
#define vec_mul OP(mul)
#define vec_div OP(div)
#define vec_sqrt OP(sqrt)
#define vec_fma OP(fmadd)

#define HAS_STREAMING 1
#ifdef __FMA__
#define vec_stream OP(stream)
#define finish_streaming _mm_sfence
#else /* the tests' lane-by-lane stand-in */
#define vec_stream vec_store
#define finish_streaming() ((void)0)
#endif

#define FMA_231 BY_TYPE("vfmadd231ps", "vfmadd231pd")

/*
 * This uses assembly because, with the intrinsic, compilers pick encodings that move the sum
 * between registers, and repeat a shared load in each instruction that uses it. A block then no
 * longer fits in the registers, and loses a third of its speed.
 */
INLINE vec vec_accumulate(vec sum, vec a, vec b)
{
#ifdef __FMA__
    __asm__(FMA_231 " %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
#else /* the tests' lane-by-lane stand-in */
    return vec_fma(a, b, sum);
#endif
}

#define vec_accumulate_splat vec_accumulate

INLINE vec vec_accumulate_any(vec sum, vec a, vec b)
{
#if defined(__FMA__) && !defined(__clang__) /* clang would always put `b` in memory */
    __asm__(FMA_231 " %2, %1, %0" : "+v"(sum) : "v"(a), "vm"(b));
    return sum;
#else
    return vec_accumulate(sum, a, b);
#endif
}

INLINE vec loaded_once(vec v)
{
#ifdef __FMA__
    __asm__("" : "+v"(v));
#endif
    return v;
}

/* x86's min and max return their second operand if either is a NaN, so x goes second. */
INLINE vec vec_clamp_to(vec x, vec limit)
{
    return OP(max)(vec_sub(vec_splat(0), limit), OP(min)(limit, x));
}
