/* A kernel's row: its speed beside the FMA peak and beside the bandwidth of its own grids. */
#ifndef CENN_BENCH_KERNELS_ROWS_H
#define CENN_BENCH_KERNELS_ROWS_H

#include "bench/kernels/cases.h"

/*
 * Threads share a batch that the library has a call for. Otherwise the others keep their cores busy
 * with copies of the same work.
 */
const char *register_row(const char *name, const Case *what, Problem problem);

#endif
