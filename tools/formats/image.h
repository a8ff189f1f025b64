/* Grey images as a network sees them: black is +1 and white is −1. Failures end the program. */
#ifndef CENN_TOOLS_FORMATS_IMAGE_H
#define CENN_TOOLS_FORMATS_IMAGE_H

#include "solvers/views.h"

enum {
    MAX_IMAGE_SIDE = 1 << 20,
    MAX_IMAGE_PIXELS = 1 << 28
};

/* Fails if it is empty or past the limits. */
void check_image_size(const char *path, size_t rows, size_t cols);

/* Contiguous and zeroed; the caller frees `data`. */
cenn_plane image_create(size_t rows, size_t cols, cenn_type type);

/*
 * PNG or any Netpbm format, by content. Stored levels map linearly, whatever gamma the file claims;
 * colour becomes its luma, and what is transparent becomes white.
 */
cenn_plane image_read(const char *path, cenn_type type);

/* Fails unless the name ends in .png, .pgm or .pbm and the file could be written. */
void image_check_output(const char *path);

/* Clamps to [−1, 1]. PBM is black above 0. */
void image_write(const char *path, const cenn_plane *image);

#endif
