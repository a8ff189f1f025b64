/*
 * The forward layer on 8-bit cells, in integers:
 *
 *     y_next = clip(floor((a ⋆ y + b ⋆ u + bias) / 2^shift))
 *
 * The clip is to the range of the cells' type, and is the piecewise-linear output. Nothing else
 * rounds or saturates, so every variant gives this exact result, and it can serve as the reference
 * for a design in hardware. The rules of <cenn/kernels.h> and <cenn/batch.h> hold for templates,
 * overlap, errors and threads. A call allocates nothing.
 */
#ifndef CENN_FIXED_H
#define CENN_FIXED_H

#include <stdint.h>

#include "batch.h"

#define CENN_FIXED_MAX_SHIFT 31

typedef enum cenn_fixed_type {
    CENN_FIXED_I8, /* int8_t */
    CENN_FIXED_U8  /* uint8_t */
} cenn_fixed_type;

/*
 * `count` grids of bytes. Cell (i, j) of grid n is data[n * pitch + i * stride + j], with the
 * freedoms of a cenn_plane and a cenn_batch. Start from one of the two functions below.
 */
typedef struct cenn_fixed_cells {
    size_t size;
    void *data;
    cenn_fixed_type type;
    size_t rows, cols;
    ptrdiff_t stride;
    size_t count;
    ptrdiff_t pitch;
} cenn_fixed_cells;

/* One grid. For a batch whose grids follow each other with no gap, then set `count`. */
CENN_ONLY_POINTS static inline cenn_fixed_cells cenn_fixed_i8(const int8_t *data, size_t rows,
                                                              size_t cols, ptrdiff_t stride)
{
    const ptrdiff_t pitch = (ptrdiff_t)(rows * (size_t)stride);
    cenn_fixed_cells cells = {sizeof cells, (void *)data, CENN_FIXED_I8, rows, cols, stride, 1,
                              pitch};
    return cells;
}

CENN_ONLY_POINTS static inline cenn_fixed_cells cenn_fixed_u8(const uint8_t *data, size_t rows,
                                                              size_t cols, ptrdiff_t stride)
{
    cenn_fixed_cells cells = cenn_fixed_i8((const int8_t *)data, rows, cols, stride);
    cells.type = CENN_FIXED_U8;
    return cells;
}

/* Start from CENN_FIXED_SETTINGS_INIT. One template may be left out. */
typedef struct cenn_fixed_settings {
    size_t size;
    const int8_t *a;   /* feedback; NULL for none, and y is then ignored */
    const int8_t *b;   /* control; NULL for none, and u is then ignored */
    size_t rows, cols; /* of both templates: odd, and at most CENN_MAX_K */
    int32_t bias;
    int shift;                  /* from 0 to CENN_FIXED_MAX_SHIFT */
    cenn_boundary boundary;     /* a fixed value must be a whole number that a cell can hold */
    const cenn_boundary *sides; /* west and east, corners included; NULL for `boundary` there too */
} cenn_fixed_settings;

// clang-format off
#define CENN_FIXED_SETTINGS_INIT \
    {sizeof(cenn_fixed_settings), NULL, NULL, 3, 3, 0, 0, {CENN_BOUNDARY_FIXED, 0}, NULL}
// clang-format on

/* The cells are all of one type, size and count. `pool` may be NULL. */
CENN_API cenn_status cenn_fixed_layer(cenn_pool *pool, const cenn_fixed_settings *settings,
                                      const cenn_fixed_cells *y, const cenn_fixed_cells *u,
                                      const cenn_fixed_cells *y_next);

/*
 * Turns a float layer into settings whose weights are signed numbers of `bits` bits, from 2 to 8.
 * The layer's output must be the classic one, piecewise linear with a slope of 0.
 *
 * An int8 cell n stands for n / 127. A uint8 cell is a level of a picture, as in <cenn/settle.h>,
 * and stands for (255 − 2n) / 255: black is 0 and +1.
 *
 * `a` and `b` receive the weights and `settings` points to them. Each needs room for a template,
 * unless the layer lacks it. The shift is the largest at which the weights fit, and the bias makes
 * the result round to the nearest level. `*error`, unless NULL, bounds the difference between the
 * values that the two layers give for any cells of this type.
 *
 * CENN_ERROR_ARGUMENT also means that a weight or the bias is too large even with no shift, or that
 * a fixed boundary lies outside ±1.
 */
CENN_API cenn_status cenn_fixed_quantise(const cenn_layer *layer, cenn_fixed_type type, int bits,
                                         int8_t *a, int8_t *b, cenn_fixed_settings *settings,
                                         double *error);

/*
 * The instructions that the layer uses under the variant in use: "scalar", "avx2", "avx2-vnni",
 * "avx512", "avx512-vnni", "neon" or "neon-sdot". It takes the CPU's 8-bit dot product, VNNI or
 * sdot, unless the environment variable CENN_DOT_PRODUCT is 0 when the library is first used.
 */
CENN_API const char *cenn_fixed_isa(void);

#endif
