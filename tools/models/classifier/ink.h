/* Finds the level of an image's paper, and the box around its ink. */
#ifndef CENN_TOOLS_MODELS_CLASSIFIER_INK_H
#define CENN_TOOLS_MODELS_CLASSIFIER_INK_H

#include "tools/formats/planes.h"

/* A range of rows or of columns. It may begin before the image does. */
typedef struct {
    ptrdiff_t first, length;
} InkSpan;

typedef struct {
    InkSpan rows, cols;
} InkBox;

/* The median of the pixels along the four edges. */
double paper_level(const cenn_plane *image, Messages *messages);

/* The median distance of those pixels from the level `paper`. */
double paper_grain(const cenn_plane *image, double paper, Messages *messages);

/*
 * The box around the pixels that are well on the way from `paper` to `ink`, ignoring specks. It is
 * empty if there are none.
 */
InkBox ink_box(const cenn_plane *image, double paper, double ink, Messages *messages);

/* The fraction of a rows × cols image that a box spans, along the axis where that is larger. */
double box_extent(InkBox box, size_t rows, size_t cols);

#endif
