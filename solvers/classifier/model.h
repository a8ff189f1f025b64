#ifndef CENN_SOLVERS_CLASSIFIER_MODEL_H
#define CENN_SOLVERS_CLASSIFIER_MODEL_H

#include <stdbool.h>

#include "solvers/classifier/layout.h"

struct cenn_classifier {
    cenn_classifier_spec spec;
    int state_bits; /* see cenn_classifier_round */
    float weights[];
};

/* Copies the caller's spec over the defaults, and returns whether it is valid. */
bool cenn_classifier_adopt_spec(cenn_classifier_spec *spec, const cenn_classifier_spec *given);

/* Leaves the weights uninitialised. Returns NULL if out of memory. */
cenn_classifier *cenn_classifier_allocate(const cenn_classifier_spec *spec);

#endif
