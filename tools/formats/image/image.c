#include "tools/formats/image/image.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tools/formats/array.h"
#include "tools/formats/image/codecs.h"
#include "tools/formats/image/pnm.h"

enum {
    MAX_PICTURE_MIB = 2047 /* of a file that is decoded as a whole */
};

typedef struct {
    const char *ending;
    Encoder *write; /* NULL for PNM */
    int most_bits;  /* 0 if it is not written */
} FileEnding;

static const FileEnding endings[] = {
    {".pgm", NULL, 16},       {".pnm", NULL, 16},        {".pbm", NULL, 1},
    {".ppm", NULL, 0},        {".pam", NULL, 0},         {".png", png_write, 16},
    {".tif", tiff_write, 16}, {".tiff", tiff_write, 16}, {".bmp", NULL, 0},
    {".jpg", NULL, 0},        {".jpeg", NULL, 0}};

static bool ends_in(const char *path, const char *ending)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ending) == 0;
}

static const FileEnding *ending_of(const char *path)
{
    for (size_t e = 0; e < sizeof endings / sizeof *endings; e++)
        if (ends_in(path, endings[e].ending))
            return &endings[e];
    return NULL;
}

static Decoder *decoder_for(Input *input)
{
    if (input_shows(input, 0, "\x89PNG", 4))
        return png_decode;
    if (input_shows(input, 0, "\xff\xd8\xff", 3))
        return jpeg_decode;
    if (input_shows(input, 0, "II*\0", 4) || input_shows(input, 0, "MM\0*", 4) ||
        input_shows(input, 0, "II+\0", 4) || input_shows(input, 0, "MM\0+", 4))
        return tiff_decode;
    return input_shows(input, 0, "BM", 2) && input_shows(input, 15, "\0\0\0", 3) ? bmp_decode
                                                                                 : NULL;
}

/*
 * The file's extension matters only for content that would otherwise be reported as a damaged
 * table.
 */
bool is_picture(Input *input)
{
    const bool is_named = ending_of(input->path);
    if (is_pnm(input))
        return is_named || input_shows(input, 2, "\n", 1) || input_shows(input, 2, "\r", 1);
    return decoder_for(input) || (is_named && !is_array(input) && !input_shows_text(input));
}

/*
 * Floats are taken as they are, with black at +1. Unsigned integers are grey levels, with black at
 * 0.
 */
static bool decode_npy(Input *input, Raster *raster)
{
    Array array;
    if (!array_open(&array, input))
        return false;
    const bool has_levels = array.kind == 'u' && array.width <= 2;
    if (array.axes != 2 || (array.kind != 'f' && !has_levels))
        return input_refuse(input, "an image has two axes, of floats or of uint8 or uint16 levels");
    if (!raster_start(raster, array.sizes[0], array.sizes[1]) || !array_load(&array, input))
        return false;
    const double white = array.width == 1 ? UINT8_MAX : UINT16_MAX;
    double highest = 0;
    for (size_t i = 0; i < array.sizes[0]; i++) {
        for (size_t j = 0; j < array.sizes[1]; j++) {
            const double value = array_number(&array, i, j, 0);
            highest = value > highest ? value : highest;
            set_cell(&raster->image, i, j, has_levels ? 2 * (white - value) / white - 1 : value);
            if (!isfinite(get_cell(&raster->image, i, j)))
                return input_refuse(input, "cell [%zu, %zu] is %g, not a finite float", i, j,
                                    value);
        }
    }
    if (has_levels && highest == 1)
        caution(input->messages,
                "%s: levels of 0 and 1 are all black; save a mask as floats, with +1 for black and "
                "-1 for white",
                input->path);
    return true;
}

cenn_plane image_next(Input *input, cenn_type type, bool any_backdrop)
{
    Raster raster = {input->path, input->messages, .type = type, .any_backdrop = any_backdrop};
    Decoder *decode = decoder_for(input);
    if (decode) {
        const unsigned char *bytes;
        input->byte_limit = (size_t)MAX_PICTURE_MIB << 20;
        const size_t size = input_hold(input, SIZE_MAX, &bytes);
        if (!has_failed(input->messages))
            decode(bytes, size, &raster);
    } else if (is_npy(input)) {
        decode_npy(input, &raster);
    } else if (input_peek(input) == 'P') {
        input->byte_limit = SIZE_MAX; /* a stream of frames may be of any length */
        pnm_decode(input, &raster);
    } else {
        input_refuse(input, "not a PNG, JPEG, TIFF, BMP, PNM or .npy image, or a damaged one");
    }
    return raster_finish(&raster);
}

bool image_follows(Input *input)
{
    if (pnm_has_more(input) && input_peek(input) != 'P')
        input_refuse(input, "damaged: what follows an image is not another");
    return input_peek(input) != EOF;
}

cenn_plane image_read(const char *path, cenn_type type, Messages *messages)
{
    Input input;
    input_open(&input, path, messages);
    const cenn_plane image = image_next(&input, type, false);
    if (image_follows(&input))
        caution(messages, "%s: only its first image was read", input.path);
    input_close(&input);
    if (!has_failed(messages))
        return image;
    free(image.data);
    return (cenn_plane){0};
}

bool image_is_raw(const char *path)
{
    return ends_in(path, ".npy");
}

/* The format to write for a file name, or NULL if its extension is not one that can be written. */
static const FileEnding *ending_to_write(const char *path)
{
    const FileEnding *ending = ending_of(path);
    if (!ending)
        return output_is_stream(path) ? &endings[0] : NULL;
    return ending->most_bits ? ending : NULL;
}

bool image_check_depth(const char *path, int depth, Messages *messages)
{
    const FileEnding *ending = ending_to_write(path);
    if (image_is_raw(path))
        return true;
    if (!*path)
        return refuse_usage(messages, "a file name is empty");
    if (!ending)
        return refuse_usage(
            messages,
            "%s: the name of an image to write must end in .png, .pgm or .pbm, or in .tif or .npy",
            path);
    if (depth > 8 && depth > ending->most_bits)
        return refuse_usage(messages, "%s: only PNG, PGM and TIFF hold 16 bits", path);
    return true;
}

bool image_check_output(const char *path, Messages *messages)
{
    return image_check_depth(path, 8, messages) && output_check(path, messages);
}

bool image_can_append(const char *path)
{
    const FileEnding *ending = ending_to_write(path);
    return !image_is_raw(path) && ending && !ending->write;
}

static bool put(const char *path, const Output *output, const cenn_plane *image, int depth,
                Messages *messages)
{
    if (!image_check_depth(path, depth, messages))
        return false;
    const FileEnding *ending = ending_to_write(path);
    size_t size;
    unsigned char *bytes = pnm_encode(image, ending->most_bits == 1 ? 1 : depth, &size);
    if (!bytes)
        return succeeded(messages, CENN_ERROR_MEMORY);
    const size_t body = image->rows * image->cols * (size_t)depth / 8;
    if (output)
        output_append(output, bytes, size);
    else if (ending->write)
        ending->write(&(GreyImage){bytes + size - body, body, image->rows, image->cols, depth},
                      path, messages);
    else
        output_write(path, bytes, size, messages);
    free(bytes);
    return !has_failed(messages);
}

bool image_append(const Output *output, const cenn_plane *image, int depth)
{
    return put(output->path, output, image, depth, output->messages);
}

bool image_write_at_depth(const char *path, const cenn_plane *image, int depth, Messages *messages)
{
    return image_is_raw(path) ? npy_write(path, image, messages)
                              : put(path, NULL, image, depth, messages);
}

bool image_write(const char *path, const cenn_plane *image, Messages *messages)
{
    return image_write_at_depth(path, image, 8, messages);
}
