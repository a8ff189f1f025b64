/* PNG through libspng, which returns its errors where libpng would jump out of the caller. */
#include <spng.h>
#include <stdlib.h>

#include "tools/formats/image/codecs.h"
#include "tools/formats/output.h"

enum {
    MAX_CHUNK_BYTES = 1 << 28, /* of text and colour profiles, once unpacked */
    MAX_WRITTEN_SIDE = 1000000 /* libpng, which most programs use, reads no more */
};

static bool check(const Raster *raster, int error)
{
    if (error == SPNG_EMEM)
        return succeeded(raster->messages, CENN_ERROR_MEMORY);
    return !error || raster_damaged(raster, spng_strerror(error));
}

/* The EXIF data may follow the pixels, so these are all decoded before any is painted. */
static void decode(spng_ctx *png, const struct spng_ihdr *header, Raster *raster)
{
    const size_t rows = header->height, cols = header->width;
    uint16_t(*pixels)[4] = obtain(raster->messages, rows * cols, sizeof *pixels);
    const bool decoded = pixels &&
                         check(raster, spng_decode_image(png, pixels, rows * cols * sizeof *pixels,
                                                         SPNG_FMT_RGBA16, SPNG_DECODE_TRNS)) &&
                         check(raster, spng_decode_chunks(png));
    struct spng_exif exif;
    if (decoded && spng_get_exif(png, &exif) == 0)
        raster->orientation = exif_orientation((const unsigned char *)exif.data, exif.length);
    if (decoded && raster_start(raster, rows, cols)) {
        for (size_t i = 0; i < rows; i++) {
            for (size_t j = 0; j < cols; j++) {
                const uint16_t *p = pixels[i * cols + j];
                raster_paint(raster, i, j, (double[]){p[0], p[1], p[2], p[3]}, UINT16_MAX);
            }
        }
    }
    free(pixels);
}

bool png_decode(const unsigned char *bytes, size_t size, Raster *raster)
{
    spng_ctx *png = obtained(raster->messages, spng_ctx_new(0));
    struct spng_ihdr header;
    if (png && check(raster, spng_set_chunk_limits(png, MAX_CHUNK_BYTES, MAX_CHUNK_BYTES)) &&
        check(raster, spng_set_png_buffer(png, bytes, size)) &&
        check(raster, spng_get_ihdr(png, &header)) &&
        check_image_size(raster->path, header.height, header.width, raster->messages))
        decode(png, &header, raster);
    spng_ctx_free(png);
    return !has_failed(raster->messages);
}

bool png_write(const GreyImage *levels, const char *path, Messages *messages)
{
    if (levels->rows > MAX_WRITTEN_SIDE || levels->cols > MAX_WRITTEN_SIDE)
        return refuse(messages, "%s: past the limit of %d pixels a side for a PNG to write", path,
                      MAX_WRITTEN_SIDE);
    struct spng_ihdr header = {(uint32_t)levels->cols, (uint32_t)levels->rows,
                               (uint8_t)levels->depth, .color_type = SPNG_COLOR_TYPE_GRAYSCALE};
    spng_ctx *png = spng_ctx_new(SPNG_CTX_ENCODER);
    int error =
        !png || spng_set_option(png, SPNG_ENCODE_TO_BUFFER, 1) || spng_set_ihdr(png, &header) ||
        spng_encode_image(png, levels->bytes, levels->size, SPNG_FMT_RAW, SPNG_ENCODE_FINALIZE);
    size_t size = 0;
    /* With a valid header and no file to write to, only memory can be lacking. */
    void *file = obtained(messages, error ? NULL : spng_get_png_buffer(png, &size, &error));
    const bool written = file && output_write(path, file, size, messages);
    free(file);
    spng_ctx_free(png);
    return written;
}
