/* The kernels that take planes as matrices. */
#include "kernels/plane/core/block.h"

enum {
    PRODUCT_ROWS = 4,
    PRODUCT_VECS = REGISTERS / 8,
    ROW_VECS = 4
};

INLINE void multiply_block(PlaneBlock block, const cenn_plane *a, const cenn_plane *b,
                           const cenn_plane *out)
{
    vec sums[MAX_BLOCK_VECS], inputs[MAX_BLOCK_VECS];
    fill_block(block, vec_splat(0), sums);
    for (ptrdiff_t t = 0; t < rows_of(b); t++) {
        load_block((PlaneBlock){1, block.vecs, t, block.j, block.lanes}, b, inputs);
        UNROLL
        for (int row = 0; row < block.rows; row++) {
            const vec factor = vec_splat(*cell(a, block.i + row, t));
            UNROLL
            for (int v = 0; v < block.vecs; v++)
                sums[row * block.vecs + v] =
                    vec_accumulate(sums[row * block.vecs + v], factor, inputs[v]);
        }
    }
    store_block(block, out, sums);
}

/* A strip of b stays in the cache while every row of a passes over it. */
INLINE void multiply_strip(const cenn_plane *a, const cenn_plane *b, const cenn_plane *out,
                           ptrdiff_t j, int vecs, ptrdiff_t lanes)
{
    ptrdiff_t i = 0;
    for (; i + PRODUCT_ROWS <= rows_of(out); i += PRODUCT_ROWS)
        multiply_block((PlaneBlock){PRODUCT_ROWS, vecs, i, j, lanes}, a, b, out);
    for (; i < rows_of(out); i++)
        multiply_block((PlaneBlock){1, vecs, i, j, lanes}, a, b, out);
}

void KERNEL(product)(const cenn_plane *a, const cenn_plane *b, const cenn_plane *out)
{
    const cenn_plane left = *a, right = *b, target = *out; /* no store can alias these copies */
    const ptrdiff_t cols = cols_of(out), width = (ptrdiff_t)PRODUCT_VECS * LANES;
    ptrdiff_t j = 0;
    for (; j + width <= cols; j += width)
        multiply_strip(&left, &right, &target, j, PRODUCT_VECS, LANES);
    for (; j < cols; j += LANES)
        multiply_strip(&left, &right, &target, j, 1, cols - j);
}

INLINE void add_rows_to_block(PlaneBlock block, const cenn_plane *matrix, size_t count,
                              const size_t *rows, const double *factors, const cenn_plane *out)
{
    vec sums[ROW_VECS], inputs[ROW_VECS];
    load_block(block, out, sums);
    for (size_t c = 0; c < count; c++) {
        load_block((PlaneBlock){1, block.vecs, (ptrdiff_t)rows[c], block.j, block.lanes}, matrix,
                   inputs);
        UNROLL
        for (int v = 0; v < block.vecs; v++)
            sums[v] = vec_fma(vec_splat((real)factors[c]), inputs[v], sums[v]);
    }
    store_block(block, out, sums);
}

void KERNEL(add_rows)(const cenn_plane *matrix, size_t count, const size_t *rows,
                      const double *factors, const cenn_plane *out)
{
    const cenn_plane source = *matrix, target = *out;
    const ptrdiff_t cols = cols_of(out), width = (ptrdiff_t)ROW_VECS * LANES;
    ptrdiff_t j = 0;
    for (; j + width <= cols; j += width)
        add_rows_to_block((PlaneBlock){1, ROW_VECS, 0, j, LANES}, &source, count, rows, factors,
                          &target);
    for (; j < cols; j += LANES)
        add_rows_to_block((PlaneBlock){1, 1, 0, j, cols - j}, &source, count, rows, factors,
                          &target);
}

INLINE uint64_t sign_word(const real *cells, ptrdiff_t count, vec sign)
{
    uint64_t word = 0;
    UNROLL
    for (int j = 0; j < 64; j += LANES)
        if (j < count)
            word |= (uint64_t)vec_positive_bits(vec_mul(sign, vec_load_some(cells + j, count - j)))
                    << j;
    return word;
}

void KERNEL(sign_bits)(const cenn_plane *row, int sign, uint64_t *bits)
{
    const real *cells = row->data;
    const vec factor = vec_splat((real)sign);
    ptrdiff_t left = cols_of(row);
    for (; left >= 64; left -= 64, cells += 64)
        *bits++ = sign_word(cells, 64, factor);
    if (left)
        *bits = sign_word(cells, left, factor);
}
