/* The operands of the packed layer. A lane is an image of a batch, or a network of a team. */
#ifndef CENN_KERNELS_PACKED_LAYER_H
#define CENN_KERNELS_PACKED_LAYER_H

#include <stdbool.h>

#include "kernels/packed/layout.h"

/* What becomes of a cell's sum, x = bias + b ⋆ u + a ⋆ y. σ is piecewise linear. */
typedef enum {
    LAYER_SUM,    /* out = x */
    LAYER_ADD,    /* out += x */
    LAYER_OUTPUT, /* out = σ(x) */
    LAYER_DELTA   /* out = x · σ', where σ' is found from `outputs` */
} LayerResult;

/* y and u need K/2 ghost cells all around, and neither may be the result. */
typedef struct {
    Shape shape;
    ptrdiff_t k;
    const void *a, *b, *bias; /* K×K, K×K and one, row by row; any may be NULL */
    bool per_lane;            /* each of those weights is a cell, not one number for all lanes */
    bool adjoint;             /* the templates are turned by 180° */
    const void *y, *u;
    LayerResult result;
    double slope;
    const void *outputs;
    bool zero_ghosts; /* so that the taps which see them may be skipped */
} PackedLayer;

#endif
