/* NumPy's .npy files and MNIST's IDX files: a header, and then the bytes of an array. */
#ifndef CENN_TOOLS_FORMATS_ARRAY_H
#define CENN_TOOLS_FORMATS_ARRAY_H

#include <cenn/plane.h>
#include <stdint.h>

#include "tools/formats/input.h"

enum {
    MAX_ARRAY_AXES = 4,
    MAX_ITEM_BYTES = 1024
};

typedef struct {
    char kind;    /* as in NumPy: b, u, i or f for numbers, and S or U for text */
    size_t width; /* of an item, in bytes */
    bool big_endian, column_major;
    size_t axes, sizes[MAX_ARRAY_AXES]; /* 1 beyond the last axis; each below 2³² */
    size_t strides[MAX_ARRAY_AXES];     /* in items */
    const unsigned char *bytes;         /* they belong to the input */
} Array;

static inline bool is_host_big_endian(void)
{
    return !*(const unsigned char *)&(uint16_t){1};
}

static inline uint64_t bits_at(const unsigned char *bytes, size_t width, bool big_endian)
{
    uint64_t bits = 0;
    for (size_t b = 0; b < width; b++)
        bits = bits << 8 | bytes[big_endian ? b : width - 1 - b];
    return bits;
}

/* These only peek at the input. is_array accepts both .npy and IDX. */
bool is_npy(Input *input);
bool is_array(Input *input);

/* Reads only the header, so that the caller can refuse its sizes before any memory is taken. */
bool array_open(Array *array, Input *input);

/* Reads the items, and fails if anything follows them. */
bool array_load(Array *array, Input *input);

/* Drops an axis of size 1. */
void array_squeeze(Array *array, size_t axis);

static inline bool array_has_text(const Array *array)
{
    return array->kind == 'S' || array->kind == 'U';
}

double array_number(const Array *array, size_t i, size_t j, size_t k);

/* Formats item i of the first axis as text, whether it is a number or a string. */
void array_text(const Array *array, size_t i, char text[MAX_ITEM_BYTES + 1]);

bool npy_write(const char *path, const cenn_plane *plane, Messages *messages);

#endif
