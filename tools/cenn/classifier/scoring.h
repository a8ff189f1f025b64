/* Applying a classifier to a data set. */
#ifndef CENN_TOOLS_CLASSIFIER_SCORING_H
#define CENN_TOOLS_CLASSIFIER_SCORING_H

#include "tools/formats/data/dataset.h"
#include "tools/models/classifier/model.h"

/* Checks the range of the pixels, and renumbers any classes to match the model's. */
void adapt_to_model(Dataset *dataset, const Model *model);

/* Returns each image's class; the caller frees them. Unless NULL, `scores` gets a row per image. */
int *predicted_classes(const Model *model, const Dataset *dataset, int threads, float *scores);

/* Counts the model's right answers. Call adapt_to_model on the data set first. */
size_t count_right(const Model *model, const Dataset *dataset, int threads);

#endif
