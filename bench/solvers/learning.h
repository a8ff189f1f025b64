/*
 * Training a committee of K hidden units on random patterns. The size is patterns × inputs, and
 * without one there are too many patterns to learn.
 */
#ifndef CENN_BENCH_SOLVERS_LEARNING_H
#define CENN_BENCH_SOLVERS_LEARNING_H

#include "bench/kernels/operands.h"

const char *register_madaline(const char *name, Problem problem);
const char *register_madatron(const char *name, Problem problem);

#endif
