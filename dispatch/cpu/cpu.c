#include "dispatch/cpu/cpu.h"

#include <stdbool.h>

#include "dispatch/runtime/os.h"

enum {
    LEAF1_FMA = 1 << 12,
    LEAF1_OSXSAVE = 1 << 27,
    LEAF1_AVX = 1 << 28,
    LEAF7_AVX2 = 1 << 5,
    LEAF7_AVX512_F_DQ = 3 << 16,
    LEAF7_AVX512_BW = 1 << 30,
    LEAF7_ECX_AVX512_VNNI = 1 << 11,
    LEAF7_1_AVX_VNNI = 1 << 4,
    XCR0_XMM_YMM = 0x06,
    XCR0_MASKS_ZMM = 0xe0
};

static bool has_all(uint64_t bits, uint64_t wanted)
{
    return (bits & wanted) == wanted;
}

/* A feature is usable only if the CPU has it (CPUID) and the system saves its registers (XCR0). */
unsigned cenn_x86_features(X86Registers registers)
{
    if (!has_all(registers.leaf1_ecx, LEAF1_OSXSAVE | LEAF1_AVX) ||
        !has_all(registers.xcr0, XCR0_XMM_YMM))
        return 0;
    unsigned features = 0;
    if (has_all(registers.leaf1_ecx, LEAF1_FMA))
        features |= CPU_FMA;
    if (has_all(registers.leaf7_ebx, LEAF7_AVX2))
        features |= CPU_AVX2;
    if (has_all(registers.leaf7_1_eax, LEAF7_1_AVX_VNNI))
        features |= CPU_AVX_VNNI;
    if (!has_all(registers.leaf7_ebx, LEAF7_AVX512_F_DQ) ||
        !has_all(registers.xcr0, XCR0_MASKS_ZMM))
        return features;
    features |= CPU_AVX512;
    if (has_all(registers.leaf7_ebx, LEAF7_AVX512_BW))
        features |= CPU_AVX512_BW;
    if (has_all(registers.leaf7_ecx, LEAF7_ECX_AVX512_VNNI))
        features |= CPU_AVX512_VNNI;
    return features;
}

#if defined(__x86_64__)
#include <cpuid.h>

unsigned cenn_cpu_features(void)
{
    X86Registers registers = {0};
    uint32_t eax, ebx, ecx, edx;
    if (__get_cpuid(1, &eax, &ebx, &ecx, &edx))
        registers.leaf1_ecx = ecx;
    if (__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx)) {
        registers.leaf7_ebx = ebx;
        registers.leaf7_ecx = ecx;
        const uint32_t last_subleaf = eax;
        if (last_subleaf >= 1 && __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx))
            registers.leaf7_1_eax = eax;
    }
    if (registers.leaf1_ecx & LEAF1_OSXSAVE) { /* xgetbv faults without it */
        __asm__ volatile("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
        registers.xcr0 = (uint64_t)edx << 32 | eax;
    }
    return cenn_x86_features(registers);
}

#else

unsigned cenn_cpu_features(void)
{
#ifdef __aarch64__ /* whose ABI requires NEON */
    return CPU_NEON | (cenn_os_has_sdot() ? CPU_SDOT : 0);
#else
    return 0;
#endif
}

#endif
