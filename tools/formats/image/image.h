/* Grey images as a network sees them: black is +1 and white is −1. */
#ifndef CENN_TOOLS_FORMATS_IMAGE_IMAGE_H
#define CENN_TOOLS_FORMATS_IMAGE_IMAGE_H

#include "tools/formats/image/pixels.h"
#include "tools/formats/input.h"
#include "tools/formats/output.h"

/* By a signature that no table starts with. Takes nothing from the input. */
bool is_picture(Input *input);

/*
 * The next image of a file: PNG, JPEG, TIFF, BMP, PNM or .npy, by content. Stored levels map
 * linearly, whatever gamma the file claims, and colour becomes its luma. What is transparent
 * becomes white, or with `any_backdrop` black if the picture shows much better on that.
 * The caller frees `data`, which is NULL after a failure.
 */
cenn_plane image_next(Input *input, cenn_type type, bool any_backdrop);

/* Only PNM has more than one. */
bool image_follows(Input *input);

/* A file of just one image. */
cenn_plane image_read(const char *path, cenn_type type, Messages *messages);

/* Fails unless the name tells a format, and the file could be written. */
bool image_check_output(const char *path, Messages *messages);

/* Fails unless the format has so many bits. */
bool image_check_depth(const char *path, int depth, Messages *messages);

/* .npy, which takes the values as they are. Others are clamped, and PBM is black above 0. */
bool image_is_raw(const char *path);

/* PNM, which is also what a stream gets unless its name says otherwise. */
bool image_can_append(const char *path);

/* `depth` is 8 or 16 bits. */
bool image_write_at_depth(const char *path, const cenn_plane *image, int depth, Messages *messages);
bool image_append(const Output *output, const cenn_plane *image, int depth);

/* At 8 bits. */
bool image_write(const char *path, const cenn_plane *image, Messages *messages);

#endif
