/*
 * The forward layer on 8-bit cells, in integer arithmetic:
 *
 *     y_next = clip(floor((a ⋆ y + b ⋆ u + bias) / 2^shift))
 *
 * The clip to the range of the cells' type acts as the piecewise-linear output. Nothing else rounds
 * or saturates, so every variant gives exactly this result, which can serve as the reference for a
 * hardware design. The rules of <cenn/kernels.h> and <cenn/batch.h> hold for templates, overlap,
 * errors and threads. A call allocates nothing.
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
 * `count` grids of bytes. Cell (i, j) of grid n is data[n * pitch + i * stride + j]. The stride and
 * pitch follow the rules of cenn_plane and cenn_batch. Start from one of the two functions below.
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

/*
 * These describe one grid. For a batch of grids with no gap between them, set `count` afterwards.
 */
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

/* Initialise this with CENN_FIXED_SETTINGS_INIT. Either template may be left out. */
typedef struct cenn_fixed_settings {
    size_t size;
    const int8_t *a;   /* the feedback template; if it is NULL, y is ignored */
    const int8_t *b;   /* the control template; if it is NULL, u is ignored */
    size_t rows, cols; /* of both templates: odd, and at most CENN_MAX_K */
    int32_t bias;
    int shift;                  /* from 0 to CENN_FIXED_MAX_SHIFT */
    cenn_boundary boundary;     /* a fixed value must be a whole number that a cell can hold */
    const cenn_boundary *sides; /* if not NULL, replaces `boundary` west, east and at corners */
} cenn_fixed_settings;

// clang-format off
#define CENN_FIXED_SETTINGS_INIT \
    {sizeof(cenn_fixed_settings), NULL, NULL, 3, 3, 0, 0, {CENN_BOUNDARY_FIXED, 0}, NULL}
// clang-format on

/* Computes y_next. All cells must have the same type, size and count. `pool` may be NULL. */
CENN_API cenn_status cenn_fixed_layer(cenn_pool *pool, const cenn_fixed_settings *settings,
                                      const cenn_fixed_cells *y, const cenn_fixed_cells *u,
                                      const cenn_fixed_cells *y_next);

/*
 * Converts a float layer into settings whose weights are signed integers of `bits` bits, from 2 to
 * 8. The layer's output must be piecewise linear with a slope of 0.
 *
 * An int8 cell n stands for n / 127. A uint8 cell is a grey level, as in <cenn/settle.h>, and
 * stands for (255 − 2n) / 255, so level 0 is black, which is +1.
 *
 * The weights are written to `a` and `b`, and `settings` points to them. Each needs room for a
 * template, unless the layer lacks that template. The shift is the largest at which the weights
 * fit, and the bias makes the result round to the nearest level. If `error` is not NULL, it gets a
 * bound on the difference between the two layers' outputs, for any cells of this type.
 *
 * The call also returns CENN_ERROR_ARGUMENT if a weight or the bias is too large even with no
 * shift, or if a fixed boundary lies outside ±1.
 */
CENN_API cenn_status cenn_fixed_quantise(const cenn_layer *layer, cenn_fixed_type type, int bits,
                                         int8_t *a, int8_t *b, cenn_fixed_settings *settings,
                                         double *error);

/*
 * Returns the instructions that the 8-bit layer uses with the current variant: "scalar", "avx2",
 * "avx2-vnni", "avx512", "avx512-vnni", "neon" or "neon-sdot". The CPU's 8-bit dot product (VNNI or
 * sdot) is used unless the environment has CENN_DOT_PRODUCT=0 when the library is first called.
 */
CENN_API const char *cenn_fixed_isa(void);

#endif
