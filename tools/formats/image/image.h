/* Grey images as a network sees them: black is +1 and white is −1. Failures end the program. */
#ifndef CENN_TOOLS_FORMATS_IMAGE_IMAGE_H
#define CENN_TOOLS_FORMATS_IMAGE_IMAGE_H

#include "tools/formats/image/pixels.h"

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
