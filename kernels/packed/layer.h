/*
 * The operands of the packed layer. A lane is an image of a batch, a strip of one image, or a
 * network of a team. The channels of an input or a result are planes that lie `pitch` cells apart.
 */
#ifndef CENN_KERNELS_PACKED_LAYER_H
#define CENN_KERNELS_PACKED_LAYER_H

#include <cenn/network.h>
#include <stdbool.h>

#include "kernels/packed/layout.h"

enum {
    LAYER_INPUTS = 2
};

/* What becomes of a cell's sum, x = bias + Σ template ⋆ input. σ is piecewise linear. */
typedef enum {
    LAYER_SUM,    /* out = x */
    LAYER_ADD,    /* out += x */
    LAYER_OUTPUT, /* out = σ(x) */
    LAYER_DELTA   /* out = x · σ', where σ' is found from `outputs` */
} LayerResult;

typedef struct {
    /* K×K templates, by the result's channel and then the input's. NULL leaves the input out. */
    const void *weights;
    const void *planes; /* with K/2 ghost cells all around, and apart from the result */
    ptrdiff_t channels; /* at most CENN_MAX_CHANNELS */
} LayerInput;

typedef struct {
    Shape shape;
    ptrdiff_t k;
    LayerInput inputs[LAYER_INPUTS]; /* summed in this order, and each channel by channel */
    const void *bias;                /* for each channel of the result, or NULL */
    ptrdiff_t channels, pitch;
    bool per_lane; /* each weight is a cell, not one number for all lanes; needs one channel */
    bool adjoint;  /* the templates are turned by 180°, and go by the input's channel first */
    LayerResult result;
    double slope;
    const void *outputs;
    bool zero_ghosts; /* so that the taps which see them may be skipped */
} PackedLayer;

/* The templates' gradient: sums[o, c, l, m] = Σ delta[o, i, j] · input[c, i + l, j + m]. */
typedef struct {
    Shape shape;
    ptrdiff_t k;
    const void *delta, *input;
    ptrdiff_t channels, input_channels, pitch;
    void *sums;   /* a cell for each, with no gaps */
    void *totals; /* Σ delta[o, i, j], a cell for each channel; or NULL */
} TapSums;

/* Where the template that leads from an input's channel to the result's lies among its weights. */
static inline ptrdiff_t template_index(const PackedLayer *layer, const LayerInput *input,
                                       ptrdiff_t to, ptrdiff_t from)
{
    return layer->adjoint ? from * layer->channels + to : to * input->channels + from;
}

#endif
