/* Examines the training data, and sets the fields of a model that depend on it. */
#ifndef CENN_TOOLS_MODELS_CLASSIFIER_STUDY_H
#define CENN_TOOLS_MODELS_CLASSIFIER_STUDY_H

#include "tools/formats/data/types.h"
#include "tools/models/classifier/model.h"

/* Sets the model's labels, pixel range and ink extent, and its shape unless it already has one. */
bool fit_model_to_data(Model *model, const Dataset *data, Messages *messages);

/*
 * Moves the same share of each class to the end, independently of the seed. Returns their number.
 */
size_t hold_out(Dataset *data, double share, Messages *messages);

/* A view of some of the images. It owns nothing. */
Dataset some_images(const Dataset *data, size_t first, size_t count);

/* A hash of the pixels and classes, as text. */
json_t *data_fingerprint(const Dataset *data);

#endif
