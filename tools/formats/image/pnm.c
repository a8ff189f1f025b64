#include "tools/formats/image/pnm.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PLAIN_PBM = 1,
    PLAIN_PPM = 3,
    RAW_PBM,
    RAW_PPM = 6,
    PAM,
    MAX_HEADER_BYTES = 64 /* of those written here */
};

typedef struct {
    int format;
    size_t cols, rows, channels, white;
} PnmHeader;

bool is_pnm(Input *input)
{
    for (int format = PLAIN_PBM; format <= PAM; format++)
        if (input_shows(input, 0, (char[]){'P', (char)('0' + format)}, 2))
            return true;
    return false;
}

static void skip_line(Input *input)
{
    for (int c = 0; c != '\n' && c != '\r' && c != EOF;)
        c = input_byte(input);
}

bool pnm_has_more(Input *input)
{
    for (int c; (c = input_peek(input)) == '#' || isspace(c) || c == 0 || c == DOS_END_OF_FILE;)
        if (input_byte(input) == '#')
            skip_line(input);
    return input_peek(input) != EOF;
}

static size_t read_number(Input *input, int most_digits)
{
    if (!pnm_has_more(input) || !isdigit(input_peek(input)))
        input_refuse(input, "damaged or cut short: a number is missing");
    size_t number = 0;
    while (most_digits-- && isdigit(input_peek(input)))
        number = 10 * number + (size_t)(input_byte(input) - '0');
    return number;
}

static void read_pam_header(Input *input, PnmHeader *h)
{
    for (char word[16] = ""; strcmp(word, "ENDHDR") != 0 && !has_failed(input->messages);) {
        size_t length = 0;
        for (pnm_has_more(input); length + 1 < sizeof word && isupper(input_peek(input));)
            word[length++] = (char)input_byte(input);
        word[length] = '\0';
        size_t *value = strcmp(word, "WIDTH") == 0    ? &h->cols
                        : strcmp(word, "HEIGHT") == 0 ? &h->rows
                        : strcmp(word, "DEPTH") == 0  ? &h->channels
                        : strcmp(word, "MAXVAL") == 0 ? &h->white
                                                      : NULL;
        if (length == 0)
            input_refuse(input, "damaged or cut short: the header has no end");
        if (value)
            *value = read_number(input, 18);
        skip_line(input);
    }
}

static PnmHeader read_header(Input *input)
{
    const unsigned char *start = input_take(input, 2);
    PnmHeader h = {.format = start && start[0] == 'P' ? start[1] - '0' : 0};
    if (h.format < PLAIN_PBM || h.format > PAM)
        input_refuse(input, "damaged: an image does not start with P1 to P7");
    if (h.format == PAM) {
        read_pam_header(input, &h);
    } else {
        h.cols = read_number(input, 18);
        h.rows = read_number(input, 18);
        h.channels = h.format == PLAIN_PPM || h.format == RAW_PPM ? 3 : 1;
        h.white = h.format == PLAIN_PBM || h.format == RAW_PBM ? 1 : read_number(input, 18);
        if (input_byte(input) == '#')
            skip_line(input);
    }
    if (h.white < 1 || h.white > UINT16_MAX)
        input_refuse(input, "damaged: the maximum level is %zu", h.white);
    if (h.channels < 1 || h.channels > 4)
        input_refuse(input, "%zu channels are neither grey nor colour", h.channels);
    return h;
}

/* Reads one sample from `row`, or from the input in the text formats, where `row` is NULL. */
static unsigned read_sample(Input *input, const PnmHeader *h, const unsigned char *row,
                            size_t index)
{
    const size_t sample = !row ? read_number(input, h->format == PLAIN_PBM ? 1 : 18)
                          : h->format == RAW_PBM ? row[index / 8] >> (7 - index % 8) & 1u
                          : h->white > UINT8_MAX ? (size_t)row[2 * index] << 8 | row[2 * index + 1]
                                                 : row[index];
    if (sample > h->white)
        input_refuse(input, "damaged: a level of %zu is above the maximum of %zu", sample,
                     h->white);
    return (unsigned)(h->format == PLAIN_PBM || h->format == RAW_PBM ? 1 - sample : sample);
}

void pnm_decode(Input *input, Raster *raster)
{
    const PnmHeader h = read_header(input);
    if (has_failed(input->messages) || !raster_start(raster, h.rows, h.cols))
        return;
    const size_t row_bytes = h.format == RAW_PBM
                                 ? (h.cols + 7) / 8
                                 : h.cols * h.channels * (h.white > UINT8_MAX ? 2 : 1);
    const size_t colour = h.channels >= 3;
    for (size_t i = 0; i < h.rows && !has_failed(input->messages); i++) {
        const unsigned char *row = h.format >= RAW_PBM ? input_take(input, row_bytes) : NULL;
        for (size_t j = 0; j < h.cols && !has_failed(input->messages); j++) {
            unsigned s[4] = {0};
            for (size_t c = 0; c < h.channels; c++)
                s[c] = read_sample(input, &h, row, j * h.channels + c);
            const unsigned alpha = h.channels % 2 ? (unsigned)h.white : s[h.channels - 1];
            raster_paint(raster, i, j, (double[]){s[0], s[colour], s[2 * colour], alpha},
                         (double)h.white);
        }
    }
}

unsigned char *pnm_encode(const cenn_plane *image, int depth, size_t *size)
{
    const size_t row_bytes = (image->cols * (size_t)depth + 7) / 8;
    const unsigned white = (1u << depth) - 1;
    unsigned char *bytes = calloc(MAX_HEADER_BYTES + image->rows * row_bytes, 1), *row = bytes;
    if (!bytes)
        return NULL;
    row +=
        snprintf((char *)row, MAX_HEADER_BYTES, depth == 1 ? "P4\n%zu %zu\n" : "P5\n%zu %zu\n%u\n",
                 image->cols, image->rows, white);
    for (size_t i = 0; i < image->rows; i++, row += row_bytes) {
        for (size_t j = 0; j < image->cols; j++) {
            const double value = get_cell(image, i, j);
            const unsigned level = level_of_cell(value, white);
            if (depth == 1)
                row[j / 8] |= (unsigned char)((value > 0) << (7 - j % 8));
            else if (depth == 8)
                row[j] = (unsigned char)level;
            else
                memcpy(row + 2 * j,
                       (unsigned char[]){(unsigned char)(level >> 8), (unsigned char)level}, 2);
        }
    }
    *size = (size_t)(row - bytes);
    return bytes;
}
