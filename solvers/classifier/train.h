/* Training a classifier's parts, each on its own. */
#ifndef CENN_SOLVERS_CLASSIFIER_TRAIN_H
#define CENN_SOLVERS_CLASSIFIER_TRAIN_H

#include <stdatomic.h>

#include "solvers/classifier/learner.h"

typedef enum {
    PART_WANTED,
    PART_TRAINED,
    PART_SKIPPED
} PartState;

/*
 * As cenn_classifier_train, for the parts that are PART_WANTED. Each becomes PART_TRAINED once it
 * is in `weights`, where the progress callback may then read it.
 */
cenn_status cenn_train_parts(const cenn_classifier_spec *spec,
                             const cenn_classifier_options *options, Examples examples,
                             _Atomic PartState states[], float *weights);

#endif
