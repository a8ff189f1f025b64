/* Where the ink is in an image, and which end of the scale it is. */
#ifndef CENN_TOOLS_MODELS_CLASSIFIER_INK_H
#define CENN_TOOLS_MODELS_CLASSIFIER_INK_H

#include "tools/formats/planes.h"

/* Of rows or of columns. It may begin before an image does. */
typedef struct {
    ptrdiff_t first, length;
} InkSpan;

typedef struct {
    InkSpan rows, cols;
} InkBox;

/* The median of the cells along the four edges. */
double paper_level(const cenn_plane *image, Messages *messages);

/* How far those cells typically lie from that level. */
double paper_grain(const cenn_plane *image, double paper, Messages *messages);

/* Around what lies well on the way from `paper` to `ink`, but for specks. Empty if nothing does. */
InkBox ink_box(const cenn_plane *image, double paper, double ink, Messages *messages);

/* The share of a rows × cols image that a box spans, along the axis where that is larger. */
double box_extent(InkBox box, size_t rows, size_t cols);

#endif
