#ifndef CENN_SOLVERS_CLASSIFIER_MODEL_H
#define CENN_SOLVERS_CLASSIFIER_MODEL_H

#include "solvers/classifier/network.h"

struct cenn_classifier {
    cenn_classifier_spec spec;
    float weights[];
};

static inline size_t network_count(const cenn_classifier_spec *spec)
{
    return (size_t)spec->classes * (size_t)spec->ensemble;
}

/* Copies a caller's spec, and checks it. */
bool cenn_classifier_adopt_spec(cenn_classifier_spec *spec, const cenn_classifier_spec *given);

/* With its weights unset. NULL if out of memory. */
cenn_classifier *cenn_classifier_allocate(const cenn_classifier_spec *spec);

#endif
