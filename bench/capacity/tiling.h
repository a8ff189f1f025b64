#ifndef CENN_BENCH_CAPACITY_TILING_H
#define CENN_BENCH_CAPACITY_TILING_H

#include "tools/models/committee/method.h"

typedef struct {
    cenn_committee_outcome outcome;
    size_t weight_count; /* those that were adjustable */
} Learned;

Learned learn_by_tiling(const Method *method, const Task *task);

#endif
