/* What every learning algorithm is told, and what it returns. */
#ifndef CENN_TOOLS_COMMITTEE_ALGORITHM_H
#define CENN_TOOLS_COMMITTEE_ALGORITHM_H

#include <stdbool.h>

#include "tools/cenn/committee/task.h"

typedef enum {
    MADATRON,
    MADALINE,
    LINEAR_LEAST_ACTION,
    ADAPTIVE_LEAST_ACTION,
    BACKPROP,
    BACKPROP4,
    QUICKPROP,
    TILING
} Algorithm;

typedef struct {
    Algorithm algorithm;
    int hidden;
    cenn_committee_options options; /* the rivals read the seed, the budget and the callback */
    bool cyclic;                    /* of Least Action */
    double rate, target;            /* of gradient descent */
} Method;

typedef struct {
    Machine machine; /* the best seen; Tiling leaves none */
    cenn_committee_outcome outcome;
    size_t weight_count; /* those that were adjustable */
} Learned;

static inline bool has_tanh_units(Algorithm algorithm)
{
    return BACKPROP <= algorithm && algorithm <= QUICKPROP;
}

#endif
