#include "tools/formats/image/pixels.h"

#include <math.h>
#include <stdlib.h>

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

void raster_start(Raster *raster, size_t rows, size_t cols)
{
    check_image_size(raster->path, rows, cols);
    raster->image = image_create(rows, cols, raster->type);
}

/* Rec. 601 weights, in whole numbers so that a grey stays exactly its level. */
void raster_paint(Raster *raster, size_t i, size_t j, const unsigned rgba[4], double white)
{
    const cenn_plane *image = &raster->image;
    const double ink = white - (299.0 * rgba[0] + 587.0 * rgba[1] + 114.0 * rgba[2]) / 1000;
    set_value(image, i, j, 2 * ink * rgba[3] / (white * white) - 1);
    if (rgba[3] == white || !raster->any_backdrop)
        return;
    if (!raster->on_black.data)
        raster->on_black = image_create(image->rows, image->cols, image->type);
    set_value(&raster->on_black, i, j, 2 - 2 * rgba[3] / white); /* what black adds, so far */
}

static double contrast_of(const cenn_plane *image)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < image->rows; i++) {
        for (size_t j = 0; j < image->cols; j++) {
            low = fmin(low, value_at(image, i, j));
            high = fmax(high, value_at(image, i, j));
        }
    }
    return high - low;
}

cenn_plane raster_finish(Raster *raster)
{
    const cenn_plane white = raster->image, black = raster->on_black;
    raster->image = raster->on_black = (cenn_plane){0};
    for (size_t i = 0; i < black.rows; i++)
        for (size_t j = 0; j < black.cols; j++)
            set_value(&black, i, j, value_at(&black, i, j) + value_at(&white, i, j));
    const bool on_black = black.data && contrast_of(&black) > 1.5 * contrast_of(&white);
    free(on_black ? white.data : black.data);
    return on_black ? black : white;
}

unsigned level_of_cell(double value, unsigned white)
{
    return value >= 1 ? 0 : value > -1 ? (unsigned)lrint(white / 2.0 * (1 - value)) : white;
}
