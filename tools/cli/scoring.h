/* Applying a classifier to a data set. */
#ifndef CENN_TOOLS_CLI_SCORING_H
#define CENN_TOOLS_CLI_SCORING_H

#include "tools/formats/dataset.h"
#include "tools/formats/model.h"

typedef struct {
    size_t right;
    size_t *confusion; /* classes × classes: a row for each true class */
} Score;

/* The class of each image's label. Fails on a label that is not among `labels`. */
int *true_classes(const Dataset *dataset, const long long *labels, int classes);

int *predicted_classes(const Model *model, const Dataset *dataset, int threads);

Score score_model(const Model *model, const Dataset *dataset, int threads);

#endif
