/* The formats that GraphicsMagick handles. In a build without it, both calls fail. */
#ifndef CENN_TOOLS_FORMATS_IMAGE_MAGICK_H
#define CENN_TOOLS_FORMATS_IMAGE_MAGICK_H

#include "tools/formats/image/pixels.h"

/* `format` is the library's name for one, so that content never leads it to any other decoder. */
void magick_decode(const char *format, const unsigned char *bytes, size_t size, Raster *raster);

/* Writes a PGM in another format. */
void magick_write(const char *format, const unsigned char *pgm, size_t size, int depth,
                  const char *path, Messages *messages);

#endif
