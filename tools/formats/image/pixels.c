#include "tools/formats/image/pixels.h"

#include <math.h>
#include <stdlib.h>

#include "tools/formats/array.h"

bool check_image_size(const char *path, size_t rows, size_t cols, Messages *messages)
{
    if (rows == 0 || cols == 0)
        return refuse(messages, "%s: the image has no pixels", path);
    if (rows > MAX_IMAGE_SIDE || cols > MAX_IMAGE_SIDE || rows * cols > MAX_IMAGE_PIXELS)
        return refuse(messages, "%s: %zux%zu is past the limit of %d pixels, or %d a side", path,
                      cols, rows, MAX_IMAGE_PIXELS, MAX_IMAGE_SIDE);
    return true;
}

/* EXIF is a small TIFF file: a byte order, the offset of a directory, and entries of 12 bytes. */
int exif_orientation(const unsigned char *exif, size_t size)
{
    enum {
        ORIENTATION_TAG = 0x112,
        ENTRY_BYTES = 12
    };
    const bool big_endian = size && *exif == 'M';
    size_t at = size < 8 ? size : bits_at(exif + 4, 4, big_endian);
    size_t count = at + 2 > size ? 0 : bits_at(exif + at, 2, big_endian);
    for (at += 2; count-- && at + ENTRY_BYTES <= size; at += ENTRY_BYTES) {
        const uint64_t value = bits_at(exif + at + 8, 2, big_endian);
        if (bits_at(exif + at, 2, big_endian) == ORIENTATION_TAG && value <= 8)
            return (int)value;
    }
    return 0;
}

bool raster_damaged(const Raster *raster, const char *reason)
{
    return refuse(raster->messages, "%s: damaged or cut short: %s", raster->path, reason);
}

/* How each orientation is put upright. Rows and columns are swapped first. */
static const struct {
    bool swapped, upward, leftward;
} turns[] = {{0, 0, 0}, {0, 0, 0}, {0, 0, 1}, {0, 1, 1}, {0, 1, 0},
             {1, 0, 0}, {1, 0, 1}, {1, 1, 1}, {1, 1, 0}};

bool raster_start(Raster *raster, size_t rows, size_t cols)
{
    const bool swapped = turns[raster->orientation].swapped;
    if (check_image_size(raster->path, rows, cols, raster->messages))
        raster->image = plane_create(swapped ? cols : rows, swapped ? rows : cols, raster->type,
                                     raster->messages);
    return raster->image.data != NULL;
}

/* Rec. 601 weights, in whole numbers so that a grey stays exactly its level. */
void raster_paint(Raster *raster, size_t row, size_t col, const double rgba[4], double white)
{
    const cenn_plane *image = &raster->image;
    const int way = raster->orientation;
    size_t i = turns[way].swapped ? col : row, j = turns[way].swapped ? row : col;
    i = turns[way].upward ? image->rows - 1 - i : i;
    j = turns[way].leftward ? image->cols - 1 - j : j;
    const double ink = white - (299.0 * rgba[0] + 587.0 * rgba[1] + 114.0 * rgba[2]) / 1000;
    set_cell(image, i, j, 2 * ink * rgba[3] / (white * white) - 1);
    if (rgba[3] == white || !raster->any_backdrop)
        return;
    if (!raster->on_black.data)
        raster->on_black = plane_create(image->rows, image->cols, image->type, raster->messages);
    if (raster->on_black.data) /* until raster_finish, this holds the difference from white */
        set_cell(&raster->on_black, i, j, 2 - 2 * rgba[3] / white);
}

static double contrast_of(const cenn_plane *image)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < image->rows; i++) {
        for (size_t j = 0; j < image->cols; j++) {
            low = fmin(low, get_cell(image, i, j));
            high = fmax(high, get_cell(image, i, j));
        }
    }
    return high - low;
}

cenn_plane raster_finish(Raster *raster)
{
    const cenn_plane white = raster->image, black = raster->on_black;
    raster->image = raster->on_black = (cenn_plane){0};
    if (has_failed(raster->messages)) {
        free(white.data);
        free(black.data);
        return (cenn_plane){0};
    }
    for (size_t i = 0; i < black.rows; i++)
        for (size_t j = 0; j < black.cols; j++)
            set_cell(&black, i, j, get_cell(&black, i, j) + get_cell(&white, i, j));
    const bool on_black = black.data && contrast_of(&black) > 1.5 * contrast_of(&white);
    free(on_black ? white.data : black.data);
    return on_black ? black : white;
}

unsigned level_of_cell(double value, unsigned white)
{
    return value >= 1 ? 0 : value > -1 ? (unsigned)lrint(white / 2.0 * (1 - value)) : white;
}
