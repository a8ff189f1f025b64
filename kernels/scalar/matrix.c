/* The definition of the kernels that take planes as matrices. */
#include "kernels/cells.h"

void KERNEL(product)(const cenn_plane *a, const cenn_plane *b, const cenn_plane *out)
{
    for (ptrdiff_t i = 0; i < rows_of(out); i++) {
        for (ptrdiff_t j = 0; j < cols_of(out); j++) {
            real sum = 0;
            for (ptrdiff_t t = 0; t < rows_of(b); t++)
                sum = multiply_add(*cell(a, i, t), *cell(b, t, j), sum);
            *cell(out, i, j) = sum;
        }
    }
}

void KERNEL(add_rows)(const cenn_plane *matrix, size_t count, const size_t *rows,
                      const double *factors, const cenn_plane *out)
{
    for (size_t c = 0; c < count; c++)
        for (ptrdiff_t j = 0; j < cols_of(out); j++)
            *cell(out, 0, j) = multiply_add((real)factors[c], *cell(matrix, (ptrdiff_t)rows[c], j),
                                            *cell(out, 0, j));
}

void KERNEL(sign_bits)(const cenn_plane *row, int sign, uint64_t *bits)
{
    for (ptrdiff_t j = 0; j < cols_of(row); j++) {
        const uint64_t bit = (real)sign * *cell(row, 0, j) > 0;
        bits[j / 64] = j % 64 ? bits[j / 64] | bit << j % 64 : bit;
    }
}
