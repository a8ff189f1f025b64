#include "kernels/fpmode.h"

#if defined(__x86_64__)
#include <xmmintrin.h>

enum {
    DENORMALS_ARE_ZERO = 0x40
};

FpMode cenn_fpmode_enter(void)
{
    const FpMode mode = _mm_getcsr();
    _mm_setcsr(_MM_MASK_MASK | _MM_FLUSH_ZERO_ON | DENORMALS_ARE_ZERO);
    return mode;
}

void cenn_fpmode_restore(FpMode mode)
{
    _mm_setcsr((unsigned)mode);
}

#elif defined(__aarch64__)

enum {
    FLUSH_TO_ZERO = 1 << 24
};

FpMode cenn_fpmode_enter(void)
{
    FpMode mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    cenn_fpmode_restore(FLUSH_TO_ZERO);
    return mode;
}

void cenn_fpmode_restore(FpMode mode)
{
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}

#else /* other CPUs keep the caller's mode */

FpMode cenn_fpmode_enter(void)
{
    return 0;
}

void cenn_fpmode_restore(FpMode mode)
{
    (void)mode;
}

#endif
