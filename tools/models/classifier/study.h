/* The data of a training run, and what a model takes from it. */
#ifndef CENN_TOOLS_MODELS_CLASSIFIER_STUDY_H
#define CENN_TOOLS_MODELS_CLASSIFIER_STUDY_H

#include "tools/formats/data/types.h"
#include "tools/models/classifier/model.h"

/* Sets the model's labels, range and extent, and unless it has a shape, the data's. */
bool fit_model_to_data(Model *model, const Dataset *data, Messages *messages);

/* Moves an even share of each class to the end, whatever the seed, and returns how many that is. */
size_t hold_out(Dataset *data, double share, Messages *messages);

/* A view of some of the images. It owns nothing. */
Dataset some_images(const Dataset *data, size_t first, size_t count);

/* A hash of the pixels and classes, as text. */
json_t *data_fingerprint(const Dataset *data);

#endif
