#ifndef CENN_BENCH_SOLVERS_PREDICTION_H
#define CENN_BENCH_SOLVERS_PREDICTION_H

#include "dispatch/cpu/variants.h"

/* Rows for a batch of images through the paper's 80 networks. */
void register_predictions(const Variant *variant);

#endif
