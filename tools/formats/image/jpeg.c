/* JPEG through TurboJPEG, which returns its errors where libjpeg would jump out of the caller. */
#include <stdlib.h>
#include <string.h>
#include <turbojpeg.h>

#include "tools/formats/array.h"
#include "tools/formats/image/codecs.h"

enum {
    START_OF_SCAN = 0xda,
    APP1 = 0xe1
};

/* After the signature, each segment has 0xff, a marker, and a length that counts its own bytes. */
static int orientation_of(const unsigned char *bytes, size_t size)
{
    static const char name[] = "Exif\0";
    for (size_t at = 2; at + 4 <= size && bytes[at] == 0xff && bytes[at + 1] != START_OF_SCAN;) {
        const bool is_padding = bytes[at + 1] == 0xff;
        const size_t start = at + 4 + sizeof name;
        const size_t end = is_padding ? at + 1 : at + 2 + bits_at(bytes + at + 2, 2, true);
        if (bytes[at + 1] == APP1 && start <= end && end <= size &&
            memcmp(bytes + at + 4, name, sizeof name) == 0)
            return exif_orientation(bytes + start, end - start);
        at = end;
    }
    return 0;
}

/* CMYK is stored inverted, as Adobe writes it, so each sample is the light that its ink leaves. */
static void paint(Raster *raster, const unsigned char *p, size_t rows, size_t cols)
{
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < cols; j++, p += 4)
            raster_paint(raster, i, j, (double[]){p[0] * p[3], p[1] * p[3], p[2] * p[3], 255 * 255},
                         255 * 255);
}

static void decode(tjhandle jpeg, const unsigned char *bytes, size_t size, Raster *raster)
{
    int width = 0, height = 0, subsampling, colours = TJCS_RGB;
    /* This also fails for rare kinds of subsampling, but has then found all that is needed. */
    if (tjDecompressHeader3(jpeg, bytes, size, &width, &height, &subsampling, &colours) &&
        !height) {
        raster_damaged(raster, tjGetErrorStr2(jpeg));
        return;
    }
    const size_t rows = (size_t)height, cols = (size_t)width;
    unsigned char *pixels =
        raster_start(raster, rows, cols) ? obtain(raster->messages, rows * cols, 4) : NULL;
    const bool is_cmyk = colours == TJCS_CMYK || colours == TJCS_YCCK;
    if (pixels && tjDecompress2(jpeg, bytes, size, pixels, width, 0, height,
                                is_cmyk ? TJPF_CMYK : TJPF_RGBA, 0)) {
        /*
         * The library invents what it cannot decode, and only warns. If the last pixel's alpha is
         * still 0, it stopped before the end.
         */
        const char *reason = tjGetErrorStr2(jpeg);
        if (tjGetErrorCode(jpeg) != TJERR_WARNING || strstr(reason, "remature end") ||
            (!is_cmyk && !pixels[4 * rows * cols - 1]))
            raster_damaged(raster, reason);
        caution(raster->messages, "%s: may be damaged: %s", raster->path, reason);
    }
    if (pixels && !has_failed(raster->messages))
        paint(raster, pixels, rows, cols);
    free(pixels);
}

bool jpeg_decode(const unsigned char *bytes, size_t size, Raster *raster)
{
    tjhandle jpeg = obtained(raster->messages, tjInitDecompress());
    if (!jpeg)
        return false;
    raster->orientation = orientation_of(bytes, size);
    decode(jpeg, bytes, size, raster);
    tjDestroy(jpeg);
    return !has_failed(raster->messages);
}
