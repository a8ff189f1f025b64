/* The core's arithmetic limit. */
#ifndef CENN_BENCH_HARNESS_PROBES_H
#define CENN_BENCH_HARNESS_PROBES_H

#include "bench/harness/harness.h"
#include "dispatch/cpu/variants.h"

Work peak_work(const Kernels *kernels);

/* In one call of that work. */
double peak_flops(const Kernels *kernels);

/* A row that sets the peak beside the clock. */
void register_peak(const char *name, const Kernels *kernels);

#endif
