/* Between image.c and the image libraries. */
#ifndef CENN_TOOLS_FORMATS_IMAGE_CODECS_H
#define CENN_TOOLS_FORMATS_IMAGE_CODECS_H

#include <stdbool.h>
#include <stdio.h>

#include "tools/formats/image/pixels.h"

cenn_plane decode_png(FILE *file, const char *path, cenn_type type);
cenn_plane decode_netpbm(FILE *file, const char *path, cenn_type type);
void encode_png(FILE *file, const char *path, const cenn_plane *image);
void encode_netpbm(FILE *file, const char *path, const cenn_plane *image, bool bitmap);

#endif
