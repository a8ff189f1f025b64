#include "tools/formats/image/pixels.h"

#include <math.h>

#include "tools/formats/error.h"

cenn_plane image_create(size_t rows, size_t cols, cenn_type type)
{
    void *data = allocate(rows * cols, type == CENN_F32 ? sizeof(float) : sizeof(double));
    return (cenn_plane){data, type, rows, cols, (ptrdiff_t)cols};
}

void check_image_size(const char *path, size_t rows, size_t cols)
{
    if (rows == 0 || cols == 0)
        fail("%s: the image has no pixels", path);
    if (rows > MAX_IMAGE_SIDE || cols > MAX_IMAGE_SIDE || rows * cols > MAX_IMAGE_PIXELS)
        fail("%s: %zux%zu is past the limit of %d pixels, or %d a side", path, cols, rows,
             MAX_IMAGE_PIXELS, MAX_IMAGE_SIDE);
}

/* Rec. 601 weights, in whole numbers so that a grey stays exactly its level. */
double cell_of_pixel(double red, double green, double blue, double alpha, double white)
{
    const double ink = white - (299 * red + 587 * green + 114 * blue) / 1000;
    return 2 * ink * alpha / (white * white) - 1;
}

unsigned char level_of_cell(double value)
{
    return value >= 1 ? 0 : value <= -1 ? 255 : (unsigned char)lrint(127.5 * (1 - value));
}
