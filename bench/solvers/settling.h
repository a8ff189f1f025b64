/* cenn_settle on a built-in template, beside the integration that it stands in for. */
#ifndef CENN_BENCH_SOLVERS_SETTLING_H
#define CENN_BENCH_SOLVERS_SETTLING_H

#include "bench/kernels/operands.h"

const char *register_settling(const char *name, Problem problem);

#endif
