/* Where the ink is in an image, and which end of the scale it is. */
#ifndef CENN_TOOLS_CLASSIFIER_INK_H
#define CENN_TOOLS_CLASSIFIER_INK_H

#include "solvers/views.h"

/* The median of the cells along the four edges. */
double paper_level(const cenn_plane *image);

/* How far those cells typically lie from that level. */
double paper_grain(const cenn_plane *image, double paper);

/* Around what lies well on the way from `paper` to `ink`, but for specks. Empty if nothing does. */
Box ink_box(const cenn_plane *image, double paper, double ink);

/* The share of a rows × cols image that a box spans, along the axis where that is larger. */
double box_extent(Box box, size_t rows, size_t cols);

#endif
