/* Applying a classifier to a data set. */
#ifndef CENN_TOOLS_CLASSIFIER_SCORING_H
#define CENN_TOOLS_CLASSIFIER_SCORING_H

#include "tools/formats/data/dataset.h"
#include "tools/models/classifier/model.h"

/* Checks the range of the pixels, and numbers the classes, if any, as the model does. */
void adapt_to_model(Dataset *dataset, const Model *model);

/* `scores` is NULL, or gets a row of the classes' decisions for each image. */
int *predicted_classes(const Model *model, const Dataset *dataset, int threads, float *scores);

/* How many of a model's answers are right, for a data set that is adapted to it. */
size_t count_right(const Model *model, const Dataset *dataset, int threads);

#endif
