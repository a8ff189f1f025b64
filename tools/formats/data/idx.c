#include "tools/formats/data/idx.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/formats/error.h"

enum {
    UNSIGNED_BYTE = 0x08,
    FLOAT = 0x0d,
    DOUBLE = 0x0e,
    MAX_DIMENSIONS = 4
};

/* By type. The others are signed whole numbers. */
static const unsigned char widths[UINT8_MAX + 1] = {
    [UNSIGNED_BYTE] = 1, [0x09] = 1, [0x0b] = 2, [0x0c] = 4, [FLOAT] = 4, [DOUBLE] = 8};

typedef struct {
    int type, dimensions;
    size_t width, sizes[MAX_DIMENSIONS];
} Header;

bool is_idx(Input *input)
{
    return input_peek(input) == 0;
}

static void take(Input *input, void *bytes, size_t size)
{
    if (input_read(input, bytes, size) != size)
        fail("%s: the file is cut short", input->path);
}

static uint64_t big_endian(const unsigned char *bytes, size_t width)
{
    uint64_t bits = 0;
    for (size_t b = 0; b < width; b++)
        bits = bits << 8 | bytes[b];
    return bits;
}

static double value_of(const Header *header, const unsigned char *bytes)
{
    const uint64_t bits = big_endian(bytes, header->width);
    const union {
        uint64_t bits;
        double value;
    } wide = {bits};
    const union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)bits};
    if (header->type == FLOAT || header->type == DOUBLE)
        return header->type == FLOAT ? narrow.value : wide.value;
    const bool negative = header->type != UNSIGNED_BYTE && bytes[0] > INT8_MAX;
    return (double)bits - (negative ? ldexp(1, 8 * (int)header->width) : 0);
}

static Header read_header(Input *input)
{
    unsigned char word[4];
    take(input, word, sizeof word);
    Header header = {word[2], word[3], widths[word[2]], {1, 1, 1, 1}};
    if (word[1] || !header.width || header.dimensions < 1 || header.dimensions > MAX_DIMENSIONS)
        fail("%s: neither UTF-8 text nor an IDX file of images or labels", input->path);
    for (int d = 0; d < header.dimensions; d++) {
        take(input, word, sizeof word);
        header.sizes[d] = big_endian(word, sizeof word);
        if (header.sizes[d] == 0)
            fail("%s: the file holds no values", input->path);
    }
    check_data_size(input->path, 1, header.sizes[0], header.sizes[1] * header.sizes[2]);
    return header;
}

static void check_end(Input *input)
{
    if (input_peek(input) != EOF)
        fail("%s: there is more in the file than its header says", input->path);
}

static void take_shape(Collector *collector, const Header *header)
{
    Dataset *d = &collector->dataset;
    const size_t *wanted = collector->layout.shape;
    if (header->dimensions == 1 || header->sizes[3] != 1)
        fail("%s: holds %s, not grey images", d->path,
             header->dimensions == 1 ? "labels" : "several channels");
    d->cells = header->sizes[1] * header->sizes[2];
    if (header->dimensions > 2)
        memcpy(d->shape, header->sizes + 1, sizeof d->shape);
    if ((wanted[0] && d->cells != collector->wanted_cells) ||
        (wanted[0] > 1 && d->shape[0] && d->shape[0] != wanted[0]))
        fail("%s: the images are %zux%zu, but expected %zux%zu", d->path, header->sizes[1],
             header->sizes[2], wanted[0], wanted[1]);
    if (d->labels && !collector->layout.labels_path)
        fail("%s: an IDX file has no labels; give their file with --labels or --test-labels",
             d->path);
}

void idx_read_images(Collector *collector, Input *input)
{
    const Header header = read_header(input);
    take_shape(collector, &header);
    const size_t cells = collector->dataset.cells;
    unsigned char *bytes = allocate(cells, header.width);
    for (size_t number = 1; number <= header.sizes[0]; number++) {
        take(input, bytes, cells * header.width);
        float *image = collect_image(collector, number);
        for (size_t c = 0; c < cells; c++) {
            const double value = value_of(&header, bytes + c * header.width);
            if (!(fabs(value) <= FLT_MAX))
                fail("%s:%zu: a pixel is %g, not a finite float", input->path, number, value);
            image[c] = (float)value;
        }
    }
    free(bytes);
    check_end(input);
}

void idx_read_labels(Collector *collector, Input *input)
{
    const Header header = read_header(input);
    if (header.sizes[1] != 1 || header.sizes[2] != 1 || header.sizes[3] != 1)
        fail("%s: holds images, not labels", input->path);
    for (size_t number = 1; number <= header.sizes[0]; number++) {
        unsigned char bytes[sizeof(double)] = {0};
        char text[32];
        take(input, bytes, header.width);
        (void)snprintf(text, sizeof text, "%.17g", value_of(&header, bytes));
        collect_label(collector, text, input->path, number);
    }
    check_end(input);
}
