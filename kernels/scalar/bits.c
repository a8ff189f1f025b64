/* The definition of the kernels for settled pictures. */
#include <string.h>

#include "kernels/variant.h"

Magnitudes KERNEL(to_bits)(const cenn_picture *picture, uint64_t *bits, ptrdiff_t pitch)
{
    Magnitudes seen = {INFINITY, holds_bytes(picture) ? 1 : 0};
    for (ptrdiff_t i = 0; i < (ptrdiff_t)picture->rows; i++) {
        const void *row = picture_row(picture, i);
        uint64_t *words = memset(bits + i * pitch, 0, (picture->cols + 63) / 64 * sizeof *bits);
        for (size_t j = 0; j < picture->cols; j++) {
            bool black;
            double magnitude;
            if (holds_bytes(picture)) {
                const int level = ((const uint8_t *)row)[j];
                black = 2 * level < white_level(picture);
                magnitude = level == 0 || level >= white_level(picture);
            } else {
                const real cell = ((const real *)row)[j];
                black = cell > 0;
                magnitude = isfinite(cell) ? fabs((double)cell) : INFINITY;
            }
            words[j / 64] |= (uint64_t)black << j % 64;
            seen.least = magnitude < seen.least ? magnitude : seen.least;
            seen.most = magnitude > seen.most ? magnitude : seen.most;
        }
    }
    return (Magnitudes){isfinite(seen.most) ? seen.least : 0, seen.most};
}

void KERNEL(from_bits)(const uint64_t *bits, ptrdiff_t pitch, const cenn_picture *picture)
{
    for (ptrdiff_t i = 0; i < (ptrdiff_t)picture->rows; i++) {
        void *row = picture_row(picture, i);
        for (size_t j = 0; j < picture->cols; j++) {
            const bool black = (bits + i * pitch)[j / 64] >> j % 64 & 1;
            if (holds_bytes(picture))
                ((uint8_t *)row)[j] = black ? 0 : white_level(picture);
            else
                ((real *)row)[j] = black ? 1 : -1;
        }
    }
}

void KERNEL(bit_rule)(const BitRule *rule, ptrdiff_t words, uint64_t *out)
{
    for (ptrdiff_t w = 0; w < words; w++)
        out[w] = rule_bits(rule, w);
}

void KERNEL(from_levels)(const cenn_picture *levels, const cenn_plane *out)
{
    const int white = white_level(levels);
    for (ptrdiff_t i = 0; i < (ptrdiff_t)out->rows; i++) {
        const uint8_t *from = picture_row(levels, i);
        real *to = (real *)out->data + i * out->stride;
        for (size_t j = 0; j < out->cols; j++)
            to[j] = (real)(white - 2 * from[j]) / (real)white;
    }
}

void KERNEL(to_levels)(const cenn_plane *cells, const cenn_picture *levels)
{
    const real half = (real)white_level(levels) / 2;
    for (ptrdiff_t i = 0; i < (ptrdiff_t)cells->rows; i++) {
        const real *from = (const real *)cells->data + i * cells->stride;
        uint8_t *to = picture_row(levels, i);
        for (size_t j = 0; j < cells->cols; j++)
            to[j] = (uint8_t)(int32_t)((1 - from[j]) * half + (real)0.5);
    }
}

void KERNEL(order_statistic)(const void *const *rows, int count, int rank, const cenn_plane *out)
{
    real sorted[MAX_RANKED] = {0};
    for (size_t j = 0; j < out->cols; j++) {
        for (int r = 0; r < count; r++) {
            const real value = ((const real *)rows[r])[j];
            int place = r;
            for (; place > 0 && sorted[place - 1] > value; place--)
                sorted[place] = sorted[place - 1];
            sorted[place] = value;
        }
        ((real *)out->data)[j] = sorted[rank];
    }
}
