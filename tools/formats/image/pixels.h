/* Between the levels that a file stores and the cells of a network. */
#ifndef CENN_TOOLS_FORMATS_IMAGE_PIXELS_H
#define CENN_TOOLS_FORMATS_IMAGE_PIXELS_H

#include <stdbool.h>

#include "solvers/views.h"

enum {
    MAX_IMAGE_SIDE = 1 << 20,
    MAX_IMAGE_PIXELS = 1 << 28
};

/* Fails if it is empty or past the limits. */
void check_image_size(const char *path, size_t rows, size_t cols);

/* Contiguous and zeroed; the caller frees `data`. */
cenn_plane image_create(size_t rows, size_t cols, cenn_type type);

/* What a decoder paints on. */
typedef struct {
    const char *path;
    cenn_type type;
    bool any_backdrop; /* black too, where the picture shows better on that than on white */
    cenn_plane image, on_black; /* the second exists once something was transparent */
} Raster;

/* Checks the size first. */
void raster_start(Raster *raster, size_t rows, size_t cols);

/* Samples run from 0 to `white`. */
void raster_paint(Raster *raster, size_t i, size_t j, const unsigned rgba[4], double white);

/* Hands the image over, and leaves the raster empty. */
cenn_plane raster_finish(Raster *raster);

/* From 0 for black to `white`. */
unsigned level_of_cell(double value, unsigned white);

#endif
