/* Decodes BMP, which has no library of its own: palettes, bit fields, and 4- and 8-bit RLE. */
#include <stdlib.h>

#include "tools/formats/array.h"
#include "tools/formats/image/codecs.h"

enum {
    FILE_HEADER_BYTES = 14,
    OS2_HEADER_BYTES = 12,
    WINDOWS_HEADER_BYTES = 40,
    ALPHA_HEADER_BYTES = 56 /* the shortest that has a mask for alpha */
};

enum {
    PLAIN,
    RUNS_OF_8,
    RUNS_OF_4,
    BIT_FIELDS,
    BIT_FIELDS_WITH_ALPHA = 6
};

/* The codes that may follow a count of 0 in RLE. A higher code is a number of literal pixels. */
enum {
    END_OF_ROW,
    END_OF_PICTURE,
    JUMP
};

typedef struct {
    const unsigned char *bytes;
    size_t size, rows, cols, depth, compression;
    size_t pixels, palette, entry_bytes; /* two offsets, and the size of one colour */
    uint32_t masks[4];                   /* red, green, blue and alpha */
} Bitmap;

/* Reads a little-endian integer. Beyond the end of the file it gives 0. */
static uint32_t field(const Bitmap *b, size_t offset, size_t width)
{
    return offset + width <= b->size ? (uint32_t)bits_at(b->bytes + offset, width, false) : 0;
}

static void read_header(Bitmap *b, Raster *raster)
{
    const size_t header = field(b, 14, 4);
    const bool is_os2 = header == OS2_HEADER_BYTES;
    const int64_t height = is_os2 ? (int64_t)field(b, 20, 2) : (int32_t)field(b, 22, 4);
    raster->orientation = height < 0 ? 0 : UPSIDE_DOWN;
    b->rows = (size_t)llabs(height);
    b->cols = field(b, 18, is_os2 ? 2 : 4);
    b->depth = field(b, is_os2 ? 24 : 28, 2);
    b->compression = header >= 20 ? field(b, 30, 4) : PLAIN;
    b->pixels = field(b, 10, 4);
    b->palette = FILE_HEADER_BYTES + header;
    b->entry_bytes = is_os2 ? 3 : 4;
    const bool has_masks = b->compression >= BIT_FIELDS;
    const size_t bits = b->depth == 16 ? 5 : 8;
    for (size_t c = 0; c < 3; c++)
        b->masks[c] = has_masks ? field(b, 54 + 4 * c, 4) : ((1u << bits) - 1) << (2 - c) * bits;
    /* Without a mask for it, the fourth byte of a pixel is not alpha, but unused. */
    if (has_masks && (header >= ALPHA_HEADER_BYTES || b->compression == BIT_FIELDS_WITH_ALPHA))
        b->masks[3] = field(b, 66, 4);
}

/* Pixel `index` of a row. Those that share a byte start from its high bits. */
static uint32_t pixel_at(const Bitmap *b, size_t row, size_t index)
{
    if (b->depth >= 8)
        return field(b, row + index * b->depth / 8, b->depth / 8);
    const size_t bit = index * b->depth;
    return field(b, row + bit / 8, 1) >> (8 - b->depth - bit % 8) & ((1u << b->depth) - 1);
}

static void paint(const Bitmap *b, Raster *raster, size_t i, size_t j, uint32_t pixel)
{
    const size_t entry = b->palette + pixel * b->entry_bytes;
    if (b->depth <= 8)
        pixel = entry + 3 <= b->pixels ? field(b, entry, 3) : 0;
    double rgba[4] = {0, 0, 0, UINT8_MAX};
    for (size_t c = 0; c < 4; c++)
        if (b->masks[c])
            rgba[c] = (double)(pixel & b->masks[c]) * UINT8_MAX / b->masks[c];
    if (i < b->rows && j < b->cols)
        raster_paint(raster, i, j, rgba, UINT8_MAX);
}

/*
 * Decodes RLE: pairs of a count and a byte to repeat. Skipped pixels get the palette's first
 * colour.
 */
static bool paint_runs(const Bitmap *b, Raster *raster)
{
    for (size_t n = 0; n < b->rows * b->cols; n++)
        paint(b, raster, n / b->cols, n % b->cols, 0);
    for (size_t at = b->pixels, i = 0, j = 0; i < b->rows && (i + 1 < b->rows || j < b->cols);) {
        if (at + 2 > b->size)
            return raster_damaged(raster, "its runs end too soon");
        const size_t count = field(b, at, 1), code = field(b, at + 1, 1);
        at += 2;
        if (count) {
            for (size_t n = 0; n < count; n++)
                paint(b, raster, i, j++, pixel_at(b, at - 1, b->depth == 4 ? n % 2 : 0));
        } else if (code == END_OF_ROW) {
            i++, j = 0;
        } else if (code == END_OF_PICTURE) {
            break;
        } else if (code == JUMP) {
            j += field(b, at++, 1);
            i += field(b, at++, 1);
        } else {
            for (size_t n = 0; n < code; n++)
                paint(b, raster, i, j++, pixel_at(b, at, n));
            at += (code * b->depth + 15) / 16 * 2;
            if (at > b->size)
                return raster_damaged(raster, "its runs end too soon");
        }
    }
    return true;
}

bool bmp_decode(const unsigned char *bytes, size_t size, Raster *raster)
{
    Bitmap b = {bytes, .size = size};
    read_header(&b, raster);
    const bool has_fields = b.depth == 16 || b.depth == 32;
    const bool is_plain =
        b.compression == PLAIN
            ? has_fields || b.depth == 24 || (b.depth && 8 % b.depth == 0)
            : has_fields && (b.compression == BIT_FIELDS || b.compression == BIT_FIELDS_WITH_ALPHA);
    const size_t row_bits = b.cols * b.depth, stride = (row_bits + 31) / 32 * 4;
    if (b.pixels < b.palette || b.pixels > size)
        return raster_damaged(raster, "its header points at no pixels");
    if ((b.compression == RUNS_OF_8 && b.depth == 8) ||
        (b.compression == RUNS_OF_4 && b.depth == 4))
        return raster_start(raster, b.rows, b.cols) && paint_runs(&b, raster);
    if (!is_plain)
        return refuse(raster->messages, "%s: a BMP of %zu bits with compression %zu is not read",
                      raster->path, b.depth, b.compression);
    const size_t padding = stride - (row_bits + 7) / 8; /* which the last row may lack */
    if (stride && (size - b.pixels + padding) / stride < b.rows)
        return raster_damaged(raster, "it has too few rows");
    if (!raster_start(raster, b.rows, b.cols))
        return false;
    for (size_t i = 0; i < b.rows; i++)
        for (size_t j = 0; j < b.cols; j++)
            paint(&b, raster, i, j, pixel_at(&b, b.pixels + i * stride, j));
    return true;
}
