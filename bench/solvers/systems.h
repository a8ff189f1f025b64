/* Systems of terms for a fixed number of steps, each beside what it should be compared with. */
#ifndef CENN_BENCH_SOLVERS_SYSTEMS_H
#define CENN_BENCH_SOLVERS_SYSTEMS_H

#include "bench/kernels/operands.h"

/* The problem's template is median or turing, against plain C, or two-layers, against one. */
const char *register_system(const char *name, Problem problem);

#endif
