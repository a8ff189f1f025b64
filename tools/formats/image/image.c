#include "tools/formats/image/image.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tools/formats/array.h"
#include "tools/formats/error.h"
#include "tools/formats/image/magick.h"
#include "tools/formats/image/pnm.h"

enum {
    MAX_PICTURE_MIB = 2047 /* of a file that is decoded as a whole */
};

typedef struct {
    const char *ending;
    const char *format; /* the library's name, or NULL for PNM */
    int most_bits;      /* 0 if it is not written */
} Ending;

static const Ending endings[] = {{".pgm", NULL, 16},   {".pnm", NULL, 16},    {".pbm", NULL, 1},
                                 {".ppm", NULL, 0},    {".pam", NULL, 0},     {".png", "PNG", 16},
                                 {".tif", "TIFF", 16}, {".tiff", "TIFF", 16}, {".bmp", "BMP", 0},
                                 {".jpg", "JPEG", 0},  {".jpeg", "JPEG", 0}};

static bool ends_in(const char *path, const char *ending)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ending) == 0;
}

static const Ending *ending_of(const char *path)
{
    for (size_t e = 0; e < sizeof endings / sizeof *endings; e++)
        if (ends_in(path, endings[e].ending))
            return &endings[e];
    return NULL;
}

static const char *format_shown(Input *input)
{
    if (input_shows(input, 0, "\x89PNG", 4))
        return "PNG";
    if (input_shows(input, 0, "\xff\xd8\xff", 3))
        return "JPEG";
    if (input_shows(input, 0, "II*\0", 4) || input_shows(input, 0, "MM\0*", 4) ||
        input_shows(input, 0, "II+\0", 4) || input_shows(input, 0, "MM\0+", 4))
        return "TIFF";
    return input_shows(input, 0, "BM", 2) && input_shows(input, 15, "\0\0\0", 3) ? "BMP" : NULL;
}

bool is_picture(Input *input)
{
    return ending_of(input->path) || format_shown(input) ||
           (is_pnm(input) && (input_shows(input, 2, "\n", 1) || input_shows(input, 2, "\r", 1)));
}

/* Floats are cells, and unsigned numbers are levels. */
static void decode_npy(Input *input, Raster *raster)
{
    Array array = array_open(input);
    const bool has_levels = array.kind == 'u' && array.width <= 2;
    if (array.axes != 2 || (array.kind != 'f' && !has_levels))
        fail("%s: an image has two axes, of floats or of uint8 or uint16 levels", input->path);
    raster_start(raster, array.sizes[0], array.sizes[1]);
    array_load(&array, input);
    const double white = array.width == 1 ? UINT8_MAX : UINT16_MAX;
    for (size_t i = 0; i < array.sizes[0]; i++) {
        for (size_t j = 0; j < array.sizes[1]; j++) {
            const double value = array_number(&array, i, j, 0);
            set_value(&raster->image, i, j, has_levels ? 2 * (white - value) / white - 1 : value);
            if (!isfinite(value_at(&raster->image, i, j)))
                fail("%s: cell [%zu, %zu] is %g, not a finite float", input->path, i, j, value);
        }
    }
}

static void release(void *resource)
{
    const Raster *raster = resource;
    free(raster->image.data);
    free(raster->on_black.data);
}

cenn_plane image_next(Input *input, cenn_type type, bool any_backdrop)
{
    Raster raster = {.path = input->path, .type = type, .any_backdrop = any_backdrop};
    const char *format = format_shown(input);
    guard(&raster, release);
    if (format) {
        const unsigned char *bytes;
        input->byte_limit = (size_t)MAX_PICTURE_MIB << 20;
        const size_t size = input_hold(input, SIZE_MAX, &bytes);
        magick_decode(format, bytes, size, &raster);
    } else if (is_npy(input)) {
        decode_npy(input, &raster);
    } else if (input_peek(input) == 'P') {
        input->byte_limit = SIZE_MAX; /* a film has no end */
        pnm_decode(input, &raster);
    } else {
        fail("%s: not a PNG, JPEG, TIFF, BMP, PNM or .npy image, or a damaged one", input->path);
    }
    unguard(&raster);
    return raster_finish(&raster);
}

bool image_follows(Input *input)
{
    if (pnm_has_more(input) && input_peek(input) != 'P')
        fail("%s: damaged: what follows an image is not another", input->path);
    return input_peek(input) != EOF;
}

cenn_plane image_read(const char *path, cenn_type type)
{
    Input input;
    input_open(&input, path);
    const cenn_plane image = image_next(&input, type, false);
    guard(image.data, free);
    if (image_follows(&input))
        warn("%s: only its first image was read", input.path);
    unguard(image.data);
    input_close(&input);
    return image;
}

bool image_is_raw(const char *path)
{
    return ends_in(path, ".npy");
}

static const Ending *ending_to_write(const char *path, int depth)
{
    const Ending *ending = ending_of(path);
    if (!ending && output_is_stream(path))
        return &endings[0];
    if (!ending || !ending->most_bits)
        fail_usage(
            "%s: the name of an image to write must end in .png, .pgm or .pbm, or in .tif or .npy",
            path);
    if (depth > 8 && depth > ending->most_bits)
        fail_usage("%s: only PNG, PGM and TIFF hold 16 bits", path);
    return ending;
}

void image_check_depth(const char *path, int depth)
{
    if (!image_is_raw(path))
        ending_to_write(path, depth);
}

void image_check_output(const char *path)
{
    image_check_depth(path, 8);
    output_check(path);
}

bool image_can_append(const char *path)
{
    return !image_is_raw(path) && !ending_to_write(path, 8)->format;
}

static void put(const char *path, const Output *output, const cenn_plane *image, int depth)
{
    const Ending *ending = ending_to_write(path, depth);
    unsigned char *bytes;
    const size_t size = pnm_encode(image, ending->most_bits == 1 ? 1 : depth, &bytes);
    guard(bytes, free);
    if (output)
        output_append(output, bytes, size);
    else if (ending->format)
        magick_write(ending->format, bytes, size, depth, path);
    else
        output_write(path, bytes, size);
    unguard(bytes);
    free(bytes);
}

void image_append(const Output *output, const cenn_plane *image, int depth)
{
    put(output->path, output, image, depth);
}

void image_write_at_depth(const char *path, const cenn_plane *image, int depth)
{
    if (image_is_raw(path))
        npy_write(path, image);
    else
        put(path, NULL, image, depth);
}

void image_write(const char *path, const cenn_plane *image)
{
    image_write_at_depth(path, image, 8);
}
