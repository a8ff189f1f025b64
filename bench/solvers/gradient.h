/* cenn_simulate_backward through 32 steps. A step forward and backward counts as one. */
#ifndef CENN_BENCH_SOLVERS_GRADIENT_H
#define CENN_BENCH_SOLVERS_GRADIENT_H

#include "bench/kernels/operands.h"

const char *register_gradient(const char *name, Problem problem);

#endif
