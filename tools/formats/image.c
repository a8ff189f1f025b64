#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tools/formats/codecs.h"
#include "tools/formats/error.h"
#include "tools/formats/output.h"

enum {
    PNG_FIRST_BYTE = 0x89
};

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

cenn_plane image_read(const char *path, cenn_type type)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    const int first = file ? ungetc(getc(file), file) : EOF;
    if (!file || ferror(file))
        fail("%s: cannot read: %s", path, strerror(errno));
    if (first != PNG_FIRST_BYTE && first != 'P')
        fail("%s: %s", path,
             first == EOF ? "the file is empty" : "not a PNG, PGM, PBM or PPM image");
    const cenn_plane image = (first == 'P' ? decode_netpbm : decode_png)(file, path, type);
    (void)fclose(file);
    return image;
}

static bool ends_in(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

void image_check_output(const char *path)
{
    if (!ends_in(path, ".png") && !ends_in(path, ".pgm") && !ends_in(path, ".pbm"))
        fail_usage("%s: the name of an image to write must end in .png, .pgm or .pbm", path);
    output_check(path);
}

void image_write(const char *path, const cenn_plane *image)
{
    Buffer buffer;
    buffer_open(&buffer);
    if (ends_in(path, ".png"))
        encode_png(buffer.file, path, image);
    else
        encode_netpbm(buffer.file, path, image, ends_in(path, ".pbm"));
    buffer_write(&buffer, path);
}
