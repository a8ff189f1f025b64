/* What this CPU and its operating system let the kernels use. */
#ifndef CENN_DISPATCH_CPU_CPU_H
#define CENN_DISPATCH_CPU_CPU_H

#include <stdint.h>

enum {
    CPU_FMA = 1 << 0, /* with AVX, whose encoding it uses */
    CPU_AVX2 = 1 << 1,
    CPU_AVX512 = 1 << 2, /* F and DQ */
    CPU_NEON = 1 << 3,
    CPU_AVX512_BW = 1 << 4,
    CPU_AVX_VNNI = 1 << 5,
    CPU_AVX512_VNNI = 1 << 6,
    CPU_SDOT = 1 << 7,
    CPU_DOT_PRODUCTS = CPU_AVX_VNNI | CPU_AVX512_VNNI | CPU_SDOT
};

typedef struct {
    uint32_t leaf1_ecx, leaf7_ebx;
    uint64_t xcr0; /* 0 without OSXSAVE */
    uint32_t leaf7_ecx, leaf7_1_eax;
} X86Registers;

/* Turns register values into CPU_* flags. It reads no hardware, so tests can describe any CPU. */
unsigned cenn_x86_features(X86Registers registers);

unsigned cenn_cpu_features(void);

#endif
