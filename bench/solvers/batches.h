/* The calls of <cenn/network.h>, with their packing and their pool. */
#ifndef CENN_BENCH_SOLVERS_BATCHES_H
#define CENN_BENCH_SOLVERS_BATCHES_H

#include "bench/kernels/operands.h"

/* Ten layers, of 64 images unless the problem says otherwise: forward, or forward and backward. */
const char *register_network_forward(const char *name, Problem problem);
const char *register_network_both(const char *name, Problem problem);

#endif
