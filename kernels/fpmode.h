/* The floating-point mode that solvers run in. It belongs to the thread. */
#ifndef CENN_KERNELS_FPMODE_H
#define CENN_KERNELS_FPMODE_H

#include <stdint.h>

typedef uint64_t FpMode;

/*
 * Rounds to nearest, traps nothing and flushes denormals, which cost a hundred cycles each.
 * Returns the mode to restore.
 */
FpMode cenn_fpmode_enter(void);

void cenn_fpmode_restore(FpMode mode);

#endif
