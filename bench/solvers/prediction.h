/* The paper's classifier on a batch of images. */
#ifndef CENN_BENCH_SOLVERS_PREDICTION_H
#define CENN_BENCH_SOLVERS_PREDICTION_H

#include "bench/kernels/operands.h"

const char *register_prediction(const char *name, Problem problem);

#endif
