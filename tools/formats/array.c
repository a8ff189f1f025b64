#include "tools/formats/array.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/formats/output.h"

#define NPY_SIGNATURE "\x93NUMPY"

enum {
    MAX_NPY_HEADER_BYTES = 4096,
    NPY_DATA_OFFSET = 128 /* in the files written here */
};

bool is_npy(Input *input)
{
    return input_shows(input, 0, NPY_SIGNATURE, strlen(NPY_SIGNATURE));
}

bool is_array(Input *input)
{
    return input_peek(input) == 0 || is_npy(input);
}

/* Reads an unsigned integer of `width` bytes. Returns 0 if the file is cut short. */
static uint64_t read_bits(Input *input, size_t width, bool big_endian)
{
    const unsigned char *bytes = input_take(input, width);
    return bytes ? bits_at(bytes, width, big_endian) : 0;
}

/* An IDX header has two zero bytes, a type, the number of axes, and their sizes. */
static bool read_idx_header(Array *array, Input *input)
{
    static const char types[UINT8_MAX + 1][2] = {
        [0x08] = {'u', 1}, [0x09] = {'i', 1}, [0x0b] = {'i', 2},
        [0x0c] = {'i', 4}, [0x0d] = {'f', 4}, [0x0e] = {'f', 8}};
    const unsigned char *start = input_take(input, 4);
    if (!start)
        return false;
    *array = (Array){types[start[2]][0], (size_t)types[start[2]][1], true, .axes = start[3]};
    if (start[1] || !array->kind || array->axes < 1 || array->axes > MAX_ARRAY_AXES)
        return input_refuse(input, "neither UTF-8 text nor an IDX file of images or labels");
    for (size_t axis = 0; axis < array->axes; axis++)
        array->sizes[axis] = read_bits(input, 4, true);
    return !has_failed(input->messages);
}

/* Returns the header's text after `key`. If the key is missing, it fails and returns "". */
static const char *value_for(const char *key, const char *header, const Input *input)
{
    const char *place = strstr(header, key);
    if (!place)
        input_refuse(input, "damaged: the header has no %s", key);
    place = place ? place + strlen(key) : "";
    return place + strspn(place, " :");
}

/* Parses a NumPy type such as '<f4'. With '=', or no sign at all, the byte order is the host's. */
static void parse_npy_type(Array *array, const char *type, const Input *input)
{
    if (*type++ == '\'') {
        array->big_endian = *type == '>' || (*type != '<' && is_host_big_endian());
        type += strspn(type, "<>|=");
        array->kind = *type;
        array->width =
            *type ? (size_t)(uint32_t)strtoul(type + 1, NULL, 10) * (*type == 'U' ? 4 : 1) : 0;
    }
    const size_t width = array->width;
    const bool is_word_size = width == 1 || width == 2 || width == 4 || width == 8;
    if (array_has_text(array) ? width < 1 || width > MAX_ITEM_BYTES
                              : !is_word_size || !strchr(width == 1 ? "bui" : "uif", array->kind))
        input_refuse(input, "holds %s; convert it with astype(float), or astype(str) for labels",
                     array->kind == 'O' ? "Python objects"
                                        : "neither real numbers nor short words");
}

/* The header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (9, 28), }. */
static bool read_npy_header(Array *array, Input *input)
{
    const size_t version = read_bits(input, 8, true) >> 8 & 0xff; /* after the signature */
    const size_t length = read_bits(input, version == 1 ? 2 : 4, false);
    char header[MAX_NPY_HEADER_BYTES + 1] = "";
    if (length == 0 || length > MAX_NPY_HEADER_BYTES)
        return input_refuse(input, "damaged, or not a plain array: its header has %zu bytes",
                            length);
    const unsigned char *bytes = input_take(input, length);
    if (!bytes)
        return false;
    for (size_t n = 0; n < length; n++) /* Python has two kinds of quote, and several of space */
        header[n] = (char)(bytes[n] == '"' ? '\'' : bytes[n] < ' ' ? ' ' : bytes[n]);
    *array = (Array){.column_major = *value_for("'fortran_order'", header, input) == 'T'};
    parse_npy_type(array, value_for("'descr'", header, input), input);
    const char *next = value_for("'shape'", header, input);
    for (char *end; *(next += strspn(next, "(L, ")) != ')' || array->axes == 0; next = end) {
        const unsigned long long size = strtoull(next, &end, 10);
        if (end == next || array->axes == MAX_ARRAY_AXES || size > UINT32_MAX)
            return input_refuse(input,
                                "the shape is damaged, or past the limit of 1 to %d axes of 2^32",
                                MAX_ARRAY_AXES);
        array->sizes[array->axes++] = size;
    }
    return !has_failed(input->messages);
}

bool array_open(Array *array, Input *input)
{
    *array = (Array){0};
    if (!(is_npy(input) ? read_npy_header : read_idx_header)(array, input))
        return false;
    for (size_t axis = 0; axis < MAX_ARRAY_AXES; axis++) {
        if (axis >= array->axes)
            array->sizes[axis] = 1;
        if (array->sizes[axis] == 0)
            return input_refuse(input, "the file holds no values");
    }
    return true;
}

void array_squeeze(Array *array, size_t axis)
{
    memmove(array->sizes + axis, array->sizes + axis + 1,
            (MAX_ARRAY_AXES - 1 - axis) * sizeof *array->sizes);
    array->sizes[MAX_ARRAY_AXES - 1] = 1;
    array->axes--;
}

bool array_load(Array *array, Input *input)
{
    size_t count = 1;
    for (size_t step = 0; step < MAX_ARRAY_AXES; step++) {
        const size_t axis = array->column_major ? step : MAX_ARRAY_AXES - 1 - step;
        array->strides[axis] = count;
        count *= array->sizes[axis];
    }
    array->bytes = input_take(input, count * array->width);
    if (input_peek(input) != EOF)
        input_refuse(input, "there is more in the file than its header says");
    return !has_failed(input->messages);
}

static double half_of(uint64_t bits)
{
    const int exponent = (int)(bits >> 10 & 31);
    const double fraction = (double)(bits & 1023);
    const double size = exponent == 31 ? (fraction > 0 ? NAN : INFINITY)
                        : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                       : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

static uint64_t item_at(const Array *array, size_t index)
{
    const uint64_t bits =
        bits_at(array->bytes + index * array->width, array->width, array->big_endian);
    const uint64_t sign = array->kind == 'i' ? (uint64_t)1 << (8 * array->width - 1) % 64 : 0;
    return (bits ^ sign) - sign;
}

double array_number(const Array *array, size_t i, size_t j, size_t k)
{
    const uint64_t bits =
        item_at(array, i * array->strides[0] + j * array->strides[1] + k * array->strides[2]);
    const union {
        uint64_t bits;
        double value;
    } wide = {bits};
    const union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)bits};
    if (array->kind != 'f')
        return array->kind == 'i' ? (double)(int64_t)bits : (double)bits;
    return array->width == 8 ? wide.value : array->width == 4 ? narrow.value : half_of(bits);
}

/* Encodes a code point, and returns the end of its bytes. An invalid one gives invalid UTF-8. */
static char *put_utf8(char *text, uint64_t code)
{
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *text++ = (char)(code >> 21 ? 0xff : leads[more] | code >> 6 * more);
    for (int rest = more - 1; rest >= 0; rest--)
        *text++ = (char)(0x80 | (code >> 6 * rest & 0x3f));
    return text;
}

void array_text(const Array *array, size_t i, char text[MAX_ITEM_BYTES + 1])
{
    const unsigned char *item = array->bytes + i * array->width;
    if (array->kind == 'U') {
        for (size_t b = 0; b < array->width; b += 4)
            text = put_utf8(text, bits_at(item + b, 4, array->big_endian));
        *text = '\0';
    } else if (array->kind == 'S') {
        memcpy(text, item, array->width);
        text[array->width] = '\0';
    } else if (array->kind == 'f') {
        (void)snprintf(text, MAX_ITEM_BYTES, "%.17g", array_number(array, i, 0, 0));
    } else {
        (void)snprintf(text, MAX_ITEM_BYTES, array->kind == 'i' ? "%lld" : "%llu",
                       (long long)item_at(array, i));
    }
}

bool npy_write(const char *path, const cenn_plane *plane, Messages *messages)
{
    const size_t width = plane->type == CENN_F32 ? sizeof(float) : sizeof(double);
    const size_t row_bytes = plane->cols * width, size = NPY_DATA_OFFSET + plane->rows * row_bytes;
    char *bytes = obtain(messages, size, 1);
    if (!bytes)
        return false;
    const int length = snprintf(
        bytes, NPY_DATA_OFFSET,
        NPY_SIGNATURE "\1%c%c%c{'descr': '%cf%zu', 'fortran_order': False, 'shape': (%zu, %zu), }",
        0, NPY_DATA_OFFSET - 10, 0, is_host_big_endian() ? '>' : '<', width, plane->rows,
        plane->cols);
    memset(bytes + length, ' ', (size_t)(NPY_DATA_OFFSET - length));
    bytes[NPY_DATA_OFFSET - 1] = '\n';
    for (size_t i = 0; i < plane->rows; i++)
        memcpy(bytes + NPY_DATA_OFFSET + i * row_bytes,
               (const char *)plane->data + (ptrdiff_t)i * plane->stride * (ptrdiff_t)width,
               row_bytes);
    const bool done = output_write(path, bytes, size, messages);
    free(bytes);
    return done;
}
