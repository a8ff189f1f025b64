/*
 * Converts pictures between floats, grey levels and bits. The loops work on whole words or vectors,
 * so the end of a row is first copied to a buffer of that size.
 */
#include "kernels/isa/words.h"

typedef struct {
    vec least, most;
} Extremes;

INLINE uint64_t word_of_reals(const real *cells, Extremes *seen)
{
    uint64_t word = 0;
    UNROLL
    for (int j = 0; j < 64; j += LANES) {
        const vec x = vec_load(cells + j), magnitude = vec_abs(x);
        seen->least = vec_min(seen->least, magnitude);
        seen->most = vec_max_bits(seen->most, magnitude);
        word |= (uint64_t)vec_positive_bits(x) << j;
    }
    return word;
}

static Magnitudes reals_to_bits(const cenn_picture *picture, uint64_t *bits, ptrdiff_t pitch)
{
    const size_t whole = picture->cols / 64, rest = picture->cols % 64;
    Extremes seen = {vec_splat(INFINITY), vec_splat(0)};
    for (ptrdiff_t i = 0; i < (ptrdiff_t)picture->rows; i++) {
        const real *row = picture_row(picture, i);
        uint64_t *words = bits + i * pitch;
        for (size_t w = 0; w < whole; w++)
            words[w] = word_of_reals(row + 64 * w, &seen);
        if (rest) {
            real last[64];
            for (int j = 0; j < 64; j += LANES)
                /* Padding with a cell of the picture leaves the extremes as they are. */
                vec_store(last + j, vec_splat(row[0]));
            memcpy(last, row + 64 * whole, rest * sizeof(real));
            words[whole] = word_of_reals(last, &seen) & ~(UINT64_MAX << rest);
        }
    }
    real lanes[LANES], least = INFINITY;
    vec_store(lanes, seen.least);
    for (int t = 0; t < LANES; t++)
        least = lanes[t] < least ? lanes[t] : least;
    const double most = largest_lane(seen.most);
    return (Magnitudes){isfinite(most) ? least : 0, most};
}

/* Sets bits in `grey` wherever a level is neither 0 nor 255. */
INLINE uint64_t word_of_bytes(const uint8_t *levels, bool boolean, Bytes *grey)
{
    uint64_t word = 0;
    UNROLL
    for (int j = 0; j < 64; j += BYTE_LANES) {
        Bytes level;
        memcpy(&level, levels + j, sizeof level);
        if (boolean) {
            word |= top_bits((Bytes)(level == 0)) << j;
        } else {
            *grey |= level ^ (Bytes)(level > 127);
            word |= top_bits(~level) << j;
        }
    }
    return word;
}

INLINE Magnitudes bytes_to_bits(const cenn_picture *picture, bool boolean, uint64_t *bits,
                                ptrdiff_t pitch)
{
    const size_t whole = picture->cols / 64, rest = picture->cols % 64;
    Bytes grey = {0};
    uint8_t last[64];
    memset(last, 255, sizeof last);
    for (ptrdiff_t i = 0; i < (ptrdiff_t)picture->rows; i++) {
        const uint8_t *row = picture_row(picture, i);
        uint64_t *words = bits + i * pitch;
        for (size_t w = 0; w < whole; w++)
            words[w] = word_of_bytes(row + 64 * w, boolean, &grey);
        if (rest) {
            memcpy(last, row + 64 * whole, rest);
            words[whole] = word_of_bytes(last, boolean, &grey);
        }
    }
    return (Magnitudes){top_bits((Bytes)(grey != 0)) ? 0 : 1, 1};
}

Magnitudes KERNEL(to_bits)(const cenn_picture *picture, uint64_t *bits, ptrdiff_t pitch)
{
    if (picture->type == CENN_PIXEL_BOOL)
        return bytes_to_bits(picture, true, bits, pitch);
    return holds_bytes(picture) ? bytes_to_bits(picture, false, bits, pitch)
                                : reals_to_bits(picture, bits, pitch);
}

/* Each lane shifts its own bit of the word into the sign bit, where it turns −1 into +1. */
INLINE void word_to_reals(uint64_t word, real *cells)
{
    static const RealBits numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    LaneBits lane;
    memcpy(&lane, numbers, sizeof lane);
    const LaneBits white = (LaneBits)((Reals){0} - 1), sign = white & ~(LaneBits)((Reals){0} + 1);
    UNROLL
    for (int j = 0; j < 64; j += LANES) {
        const LaneBits part = (LaneBits){0} + (RealBits)(word >> (j - j % REAL_BITS));
        const LaneBits distance = (RealBits)(REAL_BITS - 1 - j % REAL_BITS) - lane;
        const LaneBits cell = white ^ (part << distance & sign);
        memcpy(cells + j, &cell, sizeof cell);
    }
}

INLINE void word_to_bytes(uint64_t word, uint8_t white, uint8_t *levels)
{
    UNROLL
    for (int j = 0; j < 64; j += BYTE_LANES) {
        const Bytes level = bytes_where_clear((uint32_t)(word >> j)) & white;
        memcpy(levels + j, &level, sizeof level);
    }
}

INLINE void expand_bits(const uint64_t *bits, ptrdiff_t pitch, bool bytes,
                        const cenn_picture *picture)
{
    const size_t whole = picture->cols / 64, rest = picture->cols % 64;
    const size_t size = bytes ? 1 : sizeof(real);
    const uint8_t white = white_level(picture);
    for (ptrdiff_t i = 0; i < (ptrdiff_t)picture->rows; i++) {
        char *row = picture_row(picture, i);
        real last[64];
        for (size_t w = 0; w < whole + (rest > 0); w++) {
            void *cells = w < whole ? row + 64 * w * size : (void *)last;
            if (bytes)
                word_to_bytes((bits + i * pitch)[w], white, cells);
            else
                word_to_reals((bits + i * pitch)[w], cells);
        }
        if (rest)
            memcpy(row + 64 * whole * size, last, rest * size);
    }
}

void KERNEL(from_bits)(const uint64_t *bits, ptrdiff_t pitch, const cenn_picture *picture)
{
    if (holds_bytes(picture))
        expand_bits(bits, pitch, true, picture);
    else
        expand_bits(bits, pitch, false, picture);
}

INLINE void levels_to_reals(const uint8_t *levels, int white, size_t count, real *cells)
{
    uint8_t some[LANES] = {0};
    if (count < LANES)
        levels = memcpy(some, levels, count);
    const Reals cell =
        __builtin_convertvector(white - 2 * widen_bytes(levels), Reals) / (real)white;
    memcpy(cells, &cell, count * sizeof(real));
}

void KERNEL(from_levels)(const cenn_picture *levels, const cenn_plane *out)
{
    const size_t rest = out->cols % LANES, whole = out->cols - rest;
    const int white = white_level(levels);
    for (ptrdiff_t i = 0; i < (ptrdiff_t)out->rows; i++) {
        const uint8_t *from = picture_row(levels, i);
        real *to = (real *)out->data + i * out->stride;
        for (size_t j = 0; j < whole; j += LANES)
            levels_to_reals(from + j, white, LANES, to + j);
        if (rest)
            levels_to_reals(from + whole, white, rest, to + whole);
    }
}

INLINE void reals_to_levels(const real *cells, real half, size_t count, uint8_t *levels)
{
    Reals cell = {0};
    memcpy(&cell, cells, count * sizeof(real));
    const Integers nearest = __builtin_convertvector((1 - cell) * half + (real)0.5, Integers);
    const LevelVec level = narrow_to_bytes(nearest);
    memcpy(levels, &level, count);
}

void KERNEL(to_levels)(const cenn_plane *cells, const cenn_picture *levels)
{
    const size_t rest = cells->cols % LANES, whole = cells->cols - rest;
    const real half = (real)white_level(levels) / 2;
    for (ptrdiff_t i = 0; i < (ptrdiff_t)cells->rows; i++) {
        const real *from = (const real *)cells->data + i * cells->stride;
        uint8_t *to = picture_row(levels, i);
        for (size_t j = 0; j < whole; j += LANES)
            reals_to_levels(from + j, half, LANES, to + j);
        if (rest)
            reals_to_levels(from + whole, half, rest, to + whole);
    }
}
