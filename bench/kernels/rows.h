/* A kernel's row: its speed beside the FMA peak and beside the bandwidth of its own grids. */
#ifndef CENN_BENCH_KERNELS_ROWS_H
#define CENN_BENCH_KERNELS_ROWS_H

#include "bench/kernels/cases.h"
#include "bench/roofline/roofline.h"

/* As time_beside_limits, with the case's traffic on those operands. It sets all the rates. */
Timing time_kernel(HarnessState *state, const Case *what, const Problem *problem,
                   const Operands *operands, Work own, Work other);

/*
 * Several threads share one call if the row has a batch and the library has a call for it.
 * Otherwise each thread runs its own copy of the call.
 */
const char *register_row(const char *name, const Case *what, Problem problem);

#endif
