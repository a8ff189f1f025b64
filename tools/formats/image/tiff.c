/*
 * TIFF through libtiff. Each file has handlers of its own, since the library's global ones belong
 * to the host. Grey, RGB, CMYK and palettes are read at full depth, and the rest as 8-bit RGB.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <tiffio.h>

#include "tools/formats/array.h"
#include "tools/formats/image/codecs.h"
#include "tools/formats/output.h"

enum {
    MAX_CHANNELS = 5 /* CMYK and alpha */
};

typedef struct {
    const unsigned char *bytes;
    size_t size, at;
    char complaint[256];   /* libtiff's latest error or warning */
    bool has_extra_sample; /* one is undeclared, and by custom that is alpha */
} TiffSource;

typedef struct {
    uint32_t rows, cols;
    uint16_t bits, format, samples, photometric, planar, alpha; /* the last is an EXTRASAMPLE */
    size_t colours, channels;                                   /* without alpha, and with it */
    uint16_t *palette[3];
    double palette_white, black, white, lowest, highest;
} TiffPage;

static tmsize_t read_bytes(thandle_t handle, void *buffer, tmsize_t wanted)
{
    TiffSource *s = handle;
    const size_t left = s->at < s->size ? s->size - s->at : 0;
    const size_t size = (size_t)wanted < left ? (size_t)wanted : left;
    if (size)
        memcpy(buffer, s->bytes + s->at, size);
    s->at += size;
    return (tmsize_t)size;
}

static toff_t seek(thandle_t handle, toff_t offset, int from)
{
    TiffSource *s = handle;
    return s->at = offset + (from == SEEK_CUR ? s->at : from == SEEK_END ? s->size : 0);
}

static toff_t size_of(thandle_t handle)
{
    return ((const TiffSource *)handle)->size;
}

static int close_nothing(thandle_t handle)
{
    (void)handle;
    return 0;
}

/* Returning 1 keeps libtiff from calling the global handlers too. */
static int note(TIFF *tiff, void *source, const char *module, const char *format, va_list arguments)
{
    TiffSource *s = source;
    (void)tiff, (void)module;
    (void)vsnprintf(s->complaint, sizeof s->complaint, format, arguments);
    s->has_extra_sample |= strstr(format, "ExtraSamples doesn't match") != NULL;
    return 1;
}

/* Floats run from 0 to 1, and whole numbers over the range of their type. */
static void find_levels(TiffPage *p)
{
    p->black = p->format == SAMPLEFORMAT_INT ? -ldexp(1, p->bits - 1) : 0;
    p->white = p->format == SAMPLEFORMAT_IEEEFP ? 1 : p->black + ldexp(1, p->bits) - 1;
    p->lowest = INFINITY;
    p->highest = -INFINITY;
    unsigned used_bits = 0; /* some programs fill only one byte of each entry */
    for (size_t c = 0; c < 3 && p->palette[c]; c++)
        for (size_t n = 0; n < (size_t)1 << p->bits; n++)
            used_bits |= p->palette[c][n];
    p->palette_white = used_bits <= 0xff ? 0xff : used_bits & 0xff ? 0xffff : 0xff00;
}

/* Reads a page's tags. `colours` stays 0 for the kinds of image that libtiff has to convert. */
static TiffPage describe(TIFF *tiff, const TiffSource *source, Messages *messages)
{
    TiffPage p = {.photometric = PHOTOMETRIC_MINISBLACK};
    uint16_t extra_count = 0, *extras = NULL, inks = INKSET_CMYK;
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &p.rows);
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &p.cols);
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &p.photometric);
    TIFFGetField(tiff, TIFFTAG_INKSET, &inks);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &p.bits);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLEFORMAT, &p.format);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &p.samples);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_PLANARCONFIG, &p.planar);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
    if (p.photometric == PHOTOMETRIC_PALETTE && p.bits <= 16 && p.format == SAMPLEFORMAT_UINT)
        TIFFGetField(tiff, TIFFTAG_COLORMAP, &p.palette[0], &p.palette[1], &p.palette[2]);
    p.colours = p.photometric <= PHOTOMETRIC_MINISBLACK || p.palette[0]         ? 1
                : p.photometric == PHOTOMETRIC_RGB                              ? 3
                : p.photometric == PHOTOMETRIC_SEPARATED && inks == INKSET_CMYK ? 4
                                                                                : 0;
    if (extra_count && p.samples > p.colours && obtained(messages, extras))
        p.alpha = source->has_extra_sample && p.samples == 4 && p.colours == 3
                      ? EXTRASAMPLE_UNASSALPHA
                      : extras[0];
    p.channels = p.colours + (p.alpha != EXTRASAMPLE_UNSPECIFIED);
    find_levels(&p);
    return p;
}

/* libtiff gives whole bytes in the host's order, and packs other depths from the highest bit. */
static double sample_at(const TiffPage *p, const unsigned char *row, size_t index)
{
    if (p->bits % 8 == 0) {
        const char kind = (char)(p->format == SAMPLEFORMAT_IEEEFP ? 'f' : p->black < 0 ? 'i' : 'u');
        const Array array = {kind, p->bits / 8, is_host_big_endian(), .strides = {1}, .bytes = row};
        return array_number(&array, index, 0, 0);
    }
    double sample = 0;
    for (size_t bit = index * p->bits; bit < (index + 1) * p->bits; bit++)
        sample = 2 * sample + (row[bit / 8] >> (7 - bit % 8) & 1);
    return sample > p->white ? sample - ldexp(1, p->bits) : sample;
}

static void paint(TiffPage *p, Raster *raster, size_t i, size_t j, double s[MAX_CHANNELS])
{
    const double white = p->white - p->black;
    const double alpha = p->alpha ? fmin(fmax(s[p->colours] - p->black, 0), white) : white;
    for (size_t c = 0; c < p->colours; c++) {
        p->lowest = s[c] < p->lowest ? s[c] : p->lowest;
        p->highest = isnan(s[c]) ? INFINITY : s[c] > p->highest ? s[c] : p->highest;
        s[c] -= p->black;
        if (p->alpha == EXTRASAMPLE_ASSOCALPHA && alpha > 0 && !p->palette[0])
            s[c] = s[c] * white / alpha;
    }
    double rgba[4] = {[3] = alpha};
    for (size_t c = 0; c < 3; c++)
        rgba[c] = p->palette[c]     ? p->palette[c][(size_t)s[0]] * white / p->palette_white
                  : p->colours == 4 ? (white - s[c]) * (white - s[3]) / white
                  : p->colours == 3 ? s[c]
                  : p->photometric == PHOTOMETRIC_MINISWHITE ? white - s[0]
                                                             : s[0];
    raster_paint(raster, i, j, rgba, white);
}

/* A strip is a tile as wide as the picture. Its channels are interleaved, or each in a plane. */
typedef struct {
    uint32_t rows, cols;
    size_t row_bytes, plane_bytes, planes;
    unsigned char *bytes;
} TiffTile;

static bool paint_tile(TIFF *tiff, TiffPage *p, const TiffTile *t, uint32_t top, uint32_t left,
                       Raster *raster)
{
    for (size_t n = 0; n < t->planes; n++) {
        void *plane = t->bytes + n * t->plane_bytes;
        if ((TIFFIsTiled(tiff)
                 ? TIFFReadTile(tiff, plane, left, top, 0, (uint16_t)n)
                 : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, (uint16_t)n), plane,
                                        -1)) < 0)
            return false;
    }
    for (size_t i = 0; i < t->rows && top + i < p->rows; i++) {
        const unsigned char *row = t->bytes + i * t->row_bytes;
        for (size_t j = 0; j < t->cols && left + j < p->cols; j++) {
            double samples[MAX_CHANNELS] = {0};
            for (size_t c = 0; c < p->channels; c++)
                samples[c] = p->planar == PLANARCONFIG_SEPARATE
                                 ? sample_at(p, row + c * t->plane_bytes, j)
                                 : sample_at(p, row, j * p->samples + c);
            paint(p, raster, top + i, left + j, samples);
        }
    }
    return true;
}

static bool paint_tiles(TIFF *tiff, TiffPage *p, Raster *raster)
{
    TiffTile t = {p->rows, p->cols, .planes = p->planar == PLANARCONFIG_SEPARATE ? p->channels : 1};
    const bool is_tiled = TIFFIsTiled(tiff);
    TIFFGetField(tiff, is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, &t.rows);
    TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &t.cols);
    t.rows = is_tiled || t.rows < p->rows ? t.rows : p->rows;
    t.row_bytes = (size_t)(is_tiled ? TIFFTileRowSize(tiff) : TIFFScanlineSize(tiff));
    t.plane_bytes = t.rows * t.row_bytes;
    if (t.row_bytes && check_image_size(raster->path, t.rows, t.cols, raster->messages))
        t.bytes = obtain(raster->messages, t.planes, t.plane_bytes);
    bool is_read = t.bytes;
    for (uint32_t top = 0; is_read && top < p->rows; top += t.rows)
        for (uint32_t left = 0; is_read && left < p->cols; left += t.cols)
            is_read = paint_tile(tiff, p, &t, top, left, raster);
    free(t.bytes);
    return is_read;
}

/*
 * Lets libtiff convert to RGB. It is asked for the file's own orientation, since the raster
 * rotates.
 */
static bool paint_converted(TIFF *tiff, const TiffPage *p, Raster *raster)
{
    uint32_t *pixels = obtain(raster->messages, (size_t)p->rows * p->cols, sizeof *pixels);
    const bool is_read =
        pixels && TIFFReadRGBAImageOriented(tiff, p->cols, p->rows, pixels, raster->orientation, 1);
    for (size_t n = 0; is_read && n < (size_t)p->rows * p->cols; n++)
        raster_paint(
            raster, n / p->cols, n % p->cols,
            (double[]){TIFFGetR(pixels[n]), TIFFGetG(pixels[n]), TIFFGetB(pixels[n]), UINT8_MAX},
            UINT8_MAX);
    free(pixels);
    return is_read;
}

static bool check_kind(TIFF *tiff, const TiffPage *p, const Raster *raster)
{
    char reason[1024]; /* as libtiff demands */
    const bool is_known =
        p->format == SAMPLEFORMAT_IEEEFP
            ? p->bits == 16 || p->bits == 32 || p->bits == 64
            : p->format < SAMPLEFORMAT_COMPLEXINT && p->bits && (p->bits <= 32 || p->bits == 64);
    if (!is_known)
        return refuse(raster->messages, "%s: TIFF samples of format %d with %d bits are not read",
                      raster->path, p->format, p->bits);
    if (p->colours ? p->samples < p->channels : !TIFFRGBAImageOK(tiff, reason))
        return refuse(raster->messages,
                      "%s: a TIFF of photometric kind %d, with %d samples of %d bits, is not read",
                      raster->path, p->photometric, p->samples, p->bits);
    return true;
}

/* Programs disagree on the range of float, signed and 32-bit samples, so warn if it looks wrong. */
static void review_levels(const TiffPage *p, const Raster *raster)
{
    const double span = p->highest - p->lowest;
    const bool is_faint = p->format != SAMPLEFORMAT_IEEEFP && (p->black < 0 || p->bits > 16) &&
                          span > 0 && span < (p->white - p->black) / 128;
    if (!(fmax(p->highest, -p->lowest) < 1e30))
        refuse(raster->messages, "%s: a sample is not a finite number below 1e30", raster->path);
    else if (is_faint || p->lowest < p->black || p->highest > p->white)
        caution(raster->messages,
                "%s: its samples run from %g to %g, but %g is black and %g is white", raster->path,
                p->lowest, p->highest, p->black, p->white);
}

static void decode(TIFF *tiff, TiffSource *source, Raster *raster)
{
    TiffPage p = describe(tiff, source, raster->messages);
    uint16_t orientation = ORIENTATION_TOPLEFT;
    TIFFGetField(tiff, TIFFTAG_ORIENTATION, &orientation);
    raster->orientation = orientation;
    if (!check_kind(tiff, &p, raster) || !raster_start(raster, p.rows, p.cols))
        return;
    *source->complaint = '\0'; /* earlier warnings were about tags that are not used */
    if (!(p.colours ? paint_tiles(tiff, &p, raster) : paint_converted(tiff, &p, raster)))
        raster_damaged(raster, source->complaint);
    if (*source->complaint)
        caution(raster->messages, "%s: may be damaged: %s", raster->path, source->complaint);
    if (p.colours == 1 && p.samples > p.channels)
        caution(raster->messages, "%s: only the first of its %d channels was read", raster->path,
                p.samples);
    if (!TIFFLastDirectory(tiff))
        caution(raster->messages, "%s: only its first page was read", raster->path);
    review_levels(&p, raster);
}

bool tiff_decode(const unsigned char *bytes, size_t size, Raster *raster)
{
    TiffSource source = {bytes, .size = size};
    TIFFOpenOptions *options = obtained(raster->messages, TIFFOpenOptionsAlloc());
    if (!options)
        return false;
    TIFFOpenOptionsSetErrorHandlerExtR(options, note, &source);
    TIFFOpenOptionsSetWarningHandlerExtR(options, note, &source);
    /* It insists on a function for writing, but never calls it. */
    TIFF *tiff = TIFFClientOpenExt("TIFF", "rm", &source, read_bytes, read_bytes, seek,
                                   close_nothing, size_of, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    if (!tiff)
        return raster_damaged(raster, source.complaint);
    decode(tiff, &source, raster);
    TIFFClose(tiff);
    return !has_failed(raster->messages);
}

static unsigned char *put_number(unsigned char *bytes, size_t width, size_t number)
{
    while (width--)
        *bytes++ = (unsigned char)(number >> 8 * width);
    return bytes;
}

/*
 * Writes a big-endian header and one plain strip, which is simpler than making libtiff write to
 * memory.
 */
bool tiff_write(const GreyImage *levels, const char *path, Messages *messages)
{
    enum {
        TAGS = 8,
        HEADER_BYTES = 8 + 2 + 12 * TAGS + 4
    };
    const size_t tags[TAGS][3] = {{TIFFTAG_IMAGEWIDTH, TIFF_LONG, levels->cols},
                                  {TIFFTAG_IMAGELENGTH, TIFF_LONG, levels->rows},
                                  {TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, (size_t)levels->depth},
                                  {TIFFTAG_COMPRESSION, TIFF_SHORT, COMPRESSION_NONE},
                                  {TIFFTAG_PHOTOMETRIC, TIFF_SHORT, PHOTOMETRIC_MINISBLACK},
                                  {TIFFTAG_STRIPOFFSETS, TIFF_LONG, HEADER_BYTES},
                                  {TIFFTAG_ROWSPERSTRIP, TIFF_LONG, levels->rows},
                                  {TIFFTAG_STRIPBYTECOUNTS, TIFF_LONG, levels->size}};
    unsigned char header[HEADER_BYTES] = {'M', 'M', 0, '*', 0, 0, 0, 8, 0, TAGS};
    for (size_t t = 0; t < TAGS; t++) {
        unsigned char *count =
            put_number(put_number(header + 10 + 12 * t, 2, tags[t][0]), 2, tags[t][1]);
        put_number(put_number(count, 4, 1), tags[t][1] == TIFF_SHORT ? 2 : 4, tags[t][2]);
    }
    Output output;
    if (!output_open(&output, path, messages))
        return false;
    if (output_append(&output, header, sizeof header))
        output_append(&output, levels->bytes, levels->size);
    return output_close(&output);
}
