/* Online gradient descent for one part. */
#ifndef CENN_SOLVERS_CLASSIFIER_LEARNER_H
#define CENN_SOLVERS_CLASSIFIER_LEARNER_H

#include <stdbool.h>

#include "solvers/classifier/layout.h"
#include "solvers/progress.h"

typedef struct {
    const float *images;
    const int *labels;
    size_t count;
} Examples;

/* What all parts share. */
typedef struct {
    cenn_classifier_spec spec;
    cenn_classifier_options options;
    Examples examples; /* to learn from; the validation images follow them */
    size_t positives[CENN_MAX_CLASSES];
    int threads_per_part;
    Progress progress;
} Setup;

/* For a network of one class, positives repeat until they are as many as the negatives. */
static inline size_t epoch_length(const Setup *setup, size_t part)
{
    const size_t positives = setup->positives[first_class_of(&setup->spec, part)];
    const size_t negatives = setup->examples.count - positives;
    return !setup->spec.team && positives < negatives ? 2 * negatives : setup->examples.count;
}

/* Whether it got to the end and wrote `weights`. The setup's progress has the reason if not. */
bool cenn_learn_part(Setup *setup, size_t part, int worker, float *weights);

#endif
