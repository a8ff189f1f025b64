/* A picture of a classifier at work. */
#ifndef CENN_TOOLS_CLASSIFIER_DRAWING_H
#define CENN_TOOLS_CLASSIFIER_DRAWING_H

#include <cenn/plane.h>

#include "tools/models/classifier/model.h"

/*
 * Draws a row for each network of the ensemble's `member`. Without `image`, only the templates are
 * drawn. The caller frees the result's `data`.
 *
 *     input   A1  output1   A2  output2   ...
 *             B1            B2
 */
cenn_plane draw_member(const Model *model, size_t member, const float *image);

#endif
