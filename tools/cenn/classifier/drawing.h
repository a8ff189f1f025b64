/* A picture of a classifier at work. */
#ifndef CENN_TOOLS_CLASSIFIER_DRAWING_H
#define CENN_TOOLS_CLASSIFIER_DRAWING_H

#include <cenn/plane.h>

#include "tools/models/classifier/model.h"

/*
 * A row for each network of the ensemble's `member`: the input, and then each layer's A above its
 * B, beside its output. Without `image`, the templates alone. The caller frees `data`.
 */
cenn_plane draw_member(const Model *model, size_t member, const float *image);

#endif
