/* Whole runs of cenn_simulate, packing and checks included. */
#ifndef CENN_BENCH_SOLVERS_SIMULATION_H
#define CENN_BENCH_SOLVERS_SIMULATION_H

#include "bench/kernels/operands.h"

/* A template runs as `cenn run` would run it. Without one, a dense K×K takes 256 Euler steps. */
const char *register_simulation(const char *name, Problem problem);

#endif
