/* The core's arithmetic limit. */
#ifndef CENN_BENCH_HARNESS_PROBES_H
#define CENN_BENCH_HARNESS_PROBES_H

#include "bench/harness/harness.h"
#include "bench/kernels/operands.h"

Work peak_work(const Kernels *kernels);

/* In one call of that work. */
double peak_flops(const Kernels *kernels);

/* The same two for the 8-bit layer's multiply-adds. */
Work fixed_peak_work(const FixedKernels *kernels);
double fixed_peak_operations(const FixedKernels *kernels);

/* The counters "GFLOP/s" and "%peak", from the times of one call of a row and of that work. */
void count_flops(HarnessState *state, const Kernels *kernels, double flops, double seconds,
                 double peak_seconds);

/* A row that sets the peak beside the clock. */
const char *register_peak(const char *name, Problem problem);

#endif
