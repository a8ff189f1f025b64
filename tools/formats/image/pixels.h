/* Converts between the pixels that a file stores and the values of a grid. */
#ifndef CENN_TOOLS_FORMATS_IMAGE_PIXELS_H
#define CENN_TOOLS_FORMATS_IMAGE_PIXELS_H

#include "tools/formats/planes.h"

enum {
    MAX_IMAGE_SIDE = 1 << 20,
    MAX_IMAGE_PIXELS = 1 << 28,
    UPSIDE_DOWN = 4 /* the orientation in which the last row comes first */
};

/* Fails if an image of this size is empty or past the limits. */
bool check_image_size(const char *path, size_t rows, size_t cols, Messages *messages);

/* The image that a decoder fills in. It takes care of orientation, colour and transparency. */
typedef struct {
    const char *path;
    Messages *messages;
    cenn_type type;
    bool any_backdrop; /* transparency may become black, if that gives more contrast */
    int orientation;   /* from 1 to 8, as TIFF and EXIF count the ways to store rows; or 0 */
    cenn_plane image, on_black; /* the second exists once something was transparent */
} Raster;

/* The orientation in a block of EXIF data, or 0. */
int exif_orientation(const unsigned char *exif, size_t size);

/* Records that the file is damaged or cut short, and returns false. */
bool raster_damaged(const Raster *raster, const char *reason);

/*
 * Checks the size, and allocates the image. Here and below, rows and columns are as stored in the
 * file.
 */
bool raster_start(Raster *raster, size_t rows, size_t cols);

/* Sets one pixel from red, green, blue and alpha, each of which runs from 0 to `white`. */
void raster_paint(Raster *raster, size_t row, size_t col, const double rgba[4], double white);

/* Hands the image over, and leaves the raster empty. After a failure the image has no data. */
cenn_plane raster_finish(Raster *raster);

/* Converts a cell's value, where black is +1, to a grey level from 0 for black to `white`. */
unsigned level_of_cell(double value, unsigned white);

#endif
