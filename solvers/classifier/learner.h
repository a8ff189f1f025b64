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

/* What all the parts of one training run share. */
typedef struct {
    cenn_classifier_spec spec;
    cenn_classifier_options options;
    Examples examples; /* those to learn from; the validation images follow them */
    size_t positives[CENN_MAX_CLASSES];
    int threads_per_part;
    Progress progress;
} Setup;

/* If a network learns one class, its positives repeat until they are as many as the negatives. */
static inline size_t epoch_length(const Setup *setup, size_t part)
{
    const size_t positives = setup->positives[first_class_of(&setup->spec, part)];
    const size_t negatives = setup->examples.count - positives;
    return !setup->spec.team && positives < negatives ? 2 * negatives : setup->examples.count;
}

/* Returns whether it finished and wrote `weights`. If not, the setup's progress has the reason. */
bool cenn_learn_part(Setup *setup, size_t part, int worker, float *weights);

#endif
