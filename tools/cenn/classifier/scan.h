/* Pictures as a classifier's input. */
#ifndef CENN_TOOLS_CLASSIFIER_SCAN_H
#define CENN_TOOLS_CLASSIFIER_SCAN_H

#include "tools/formats/data/dataset.h"
#include "tools/formats/json/model.h"

typedef enum {
    INK_AUTO, /* whichever stands out from the picture's edges */
    INK_DARK,
    INK_LIGHT
} InkShade;

/* One unlabelled image, in the model's size and range. Another size is cropped to its ink first. */
Dataset scan_read(const char *path, const Model *model, InkShade shade);

#endif
