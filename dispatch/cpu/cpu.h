/* What this CPU and its operating system let the kernels use. */
#ifndef CENN_DISPATCH_CPU_CPU_H
#define CENN_DISPATCH_CPU_CPU_H

#include <stdint.h>

enum {
    CPU_FMA = 1 << 0, /* with AVX, whose encoding it uses */
    CPU_AVX2 = 1 << 1,
    CPU_AVX512 = 1 << 2, /* F and DQ */
    CPU_NEON = 1 << 3
};

typedef struct {
    uint32_t leaf1_ecx, leaf7_ebx;
    uint64_t xcr0; /* 0 without OSXSAVE */
} X86Registers;

/* Pure, so that tests can describe any CPU. */
unsigned cenn_x86_features(X86Registers registers);

unsigned cenn_cpu_features(void);

#endif
