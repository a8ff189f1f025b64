/*
 * The 8-bit family's part of a variant's table. It is compiled once for each instruction set, not
 * for each floating-point type. Sums of integers are exact, so no order of operations is laid down.
 */
#ifndef CENN_KERNELS_FIXED_TABLE_H
#define CENN_KERNELS_FIXED_TABLE_H

#include <stdint.h>

#include "kernels/boundary.h"

enum {
    /* The products add up to less than 2²⁴, so a bias up to this keeps every sum within 32 bits. */
    MAX_VECTOR_BIAS = INT32_MAX - (1 << 24)
};

typedef struct {
    const uint8_t *cells;    /* int8 cells too are passed as bytes */
    ptrdiff_t stride, pitch; /* from row to row, and from grid to grid */
    const int8_t *weights;
} FixedInput;

/* out = clip((Σ weights ⋆ input + bias) >> shift), on each grid of a batch. */
typedef struct {
    FixedInput inputs[2];
    int input_count;
    int template_rows, template_cols;
    int32_t bias;
    int shift;
    bool is_signed;
    Boundaries boundaries; /* a fixed value is one that a cell can hold */
    ptrdiff_t rows, cols;
    uint8_t *out;
    ptrdiff_t out_stride, out_pitch;
} FixedLayer;

/* What a plan must know about a build of the layer. The scalar build, with no plan, has zeros. */
typedef struct {
    int vector_bytes, block_rows, max_depth;
    bool signed_cells, has_dot, has_half_pairs; /* see isa/bytes.h */
} FixedTraits;

typedef struct FixedPlan FixedPlan;

typedef struct {
    /*
     * Writes the rows from `first` up to `end`, which count rows through all grids of the batch.
     * Only the scalar variant accepts a bias beyond MAX_VECTOR_BIAS.
     */
    void (*layer)(const FixedLayer *layer, const FixedPlan *plan, ptrdiff_t first, ptrdiff_t end);
    /* Like fma_peak in kernels/table.h, for the layer's fastest multiply-add of bytes. */
    double (*peak)(size_t rounds);
    FixedTraits traits;
} FixedKernels;

/* Each build passes -DVARIANT=avx2_vnni or the like, and defines cenn_fixed_kernels_avx2_vnni. */
#define JOIN_FIXED_KERNELS(variant) cenn_fixed_kernels_##variant
#define FIXED_KERNELS(variant) JOIN_FIXED_KERNELS(variant)

#endif
