/* Grey images as a network sees them: black is +1 and white is −1. */
#ifndef CENN_TOOLS_FORMATS_IMAGE_IMAGE_H
#define CENN_TOOLS_FORMATS_IMAGE_IMAGE_H

#include "tools/formats/image/pixels.h"
#include "tools/formats/input.h"
#include "tools/formats/output.h"

/*
 * Whether the file is a picture and not a table, mainly by its signature. It only peeks at the
 * input.
 */
bool is_picture(Input *input);

/*
 * Reads the next image of a file, recognising PNG, JPEG, TIFF, BMP, PNM and .npy by their content.
 * Grey levels map linearly, whatever gamma the file claims, and colour becomes its luma.
 * Transparent pixels become white. With `any_backdrop` they become black if that gives much more
 * contrast. The caller frees `data`, which is NULL after a failure.
 */
cenn_plane image_next(Input *input, cenn_type type, bool any_backdrop);

/* Whether another image follows. Only PNM files can hold more than one. */
bool image_follows(Input *input);

/* Opens a file and reads its first image, with a warning if there are more. */
cenn_plane image_read(const char *path, cenn_type type, Messages *messages);

/* Fails unless the file's extension names a format, and the file could be written. */
bool image_check_output(const char *path, Messages *messages);

/* Fails unless the format that the extension names can hold `depth` bits. */
bool image_check_depth(const char *path, int depth, Messages *messages);

/*
 * Whether the file is a .npy, which stores values exactly. Other formats clamp; PBM is black above
 * 0.
 */
bool image_is_raw(const char *path);

/* Whether the file can take several images: a PNM, or a stream whose name gives no other format. */
bool image_can_append(const char *path);

/* `depth` is 8 or 16 bits. */
bool image_write_at_depth(const char *path, const cenn_plane *image, int depth, Messages *messages);
bool image_append(const Output *output, const cenn_plane *image, int depth);

/* Writes an image at a depth of 8 bits. */
bool image_write(const char *path, const cenn_plane *image, Messages *messages);

#endif
