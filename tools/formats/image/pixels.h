/* Between the levels that a file stores and the cells of a network. */
#ifndef CENN_TOOLS_FORMATS_IMAGE_PIXELS_H
#define CENN_TOOLS_FORMATS_IMAGE_PIXELS_H

#include "solvers/views.h"

enum {
    MAX_IMAGE_SIDE = 1 << 20,
    MAX_IMAGE_PIXELS = 1 << 28
};

/* Fails if it is empty or past the limits. */
void check_image_size(const char *path, size_t rows, size_t cols);

/* Contiguous and zeroed; the caller frees `data`. */
cenn_plane image_create(size_t rows, size_t cols, cenn_type type);

/* Samples run from 0 to `white`. */
double cell_of_pixel(double red, double green, double blue, double alpha, double white);

/* 0 for black to 255 for white. */
unsigned char level_of_cell(double value);

#endif
