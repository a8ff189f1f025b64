/* Prepares pictures as a classifier's input. */
#ifndef CENN_TOOLS_CLASSIFIER_SCAN_H
#define CENN_TOOLS_CLASSIFIER_SCAN_H

#include <cenn/plane.h>

#include "tools/models/classifier/model.h"

typedef enum {
    INK_AUTO, /* whichever stands out from the picture's edges */
    INK_DARK,
    INK_LIGHT
} InkShade;

typedef struct {
    const Model *model;
    InkShade shade;
} Scanner;

/*
 * Converts a picture to the model's size and range. One of another size is first cropped to its
 * ink.
 */
void scan_picture(const void *scanner, const char *path, const cenn_plane *picture, float *image);

#endif
