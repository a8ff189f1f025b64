/*
 * The picture formats that are decoded from a whole file in memory. In a build without their
 * libraries, the calls for PNG, JPEG and TIFF fail.
 */
#ifndef CENN_TOOLS_FORMATS_IMAGE_CODECS_H
#define CENN_TOOLS_FORMATS_IMAGE_CODECS_H

#include "tools/formats/image/pixels.h"

typedef bool Decoder(const unsigned char *bytes, size_t size, Raster *raster);
Decoder bmp_decode, jpeg_decode, png_decode, tiff_decode;

/* Grey levels of 8 or 16 bits, row by row and big-endian, as a PGM holds them. */
typedef struct {
    const unsigned char *bytes;
    size_t size, rows, cols;
    int depth;
} GreyImage;

typedef bool Encoder(const GreyImage *levels, const char *path, Messages *messages);
Encoder png_write, tiff_write;

#endif
