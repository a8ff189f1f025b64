#ifndef CENN_BENCH_SOLVERS_LEARNING_H
#define CENN_BENCH_SOLVERS_LEARNING_H

#include "dispatch/cpu/variants.h"

/* Rows for whole runs of MadaTron and Madaline I, set-up included. */
void register_learning(const Variant *variant);

#endif
