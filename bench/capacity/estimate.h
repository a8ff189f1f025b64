/* From a success curve to α, with a 95% confidence interval. */
#ifndef CENN_BENCH_CAPACITY_ESTIMATE_H
#define CENN_BENCH_CAPACITY_ESTIMATE_H

#include "bench/capacity/capacity.h"

typedef struct {
    double alpha, low, high; /* NaN if the curve does not pass through one half */
} Estimate;

/* The midpoint of the likeliest logistic curve, and its profile-likelihood interval. */
Estimate estimate_by_success(const Curve *curve);

/* For Tiling: the most patterns a weight built, at any point. */
Estimate estimate_by_weights(const Curve *curve);

#endif
