/*
 * The operands of the packed layer. A lane holds an image of a batch, a strip of one image, or a
 * network of a team. The channels of an input or a result are planes that lie `pitch` vectors
 * apart.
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
    /* K×K templates, indexed [result's channel][input's channel]. NULL leaves the input out. */
    const void *weights;
    /* They need K/2 ghost cells all around, and must not overlap the result. */
    const void *planes;
    ptrdiff_t channels; /* at most CENN_MAX_CHANNELS */
} LayerInput;

typedef struct {
    Shape shape;
    ptrdiff_t k;
    LayerInput inputs[LAYER_INPUTS]; /* summed in this order, and each channel by channel */
    const void *bias;                /* for each channel of the result, or NULL */
    ptrdiff_t channels, pitch;
    /* Each weight is a vector, not one number for all lanes. This needs a single channel. */
    bool per_lane;
    /* The templates are turned by 180°, and indexed [input's channel][result's channel]. */
    bool adjoint;
    LayerResult result;
    double slope;
    const void *outputs;
    bool zero_ghosts; /* the ghost cells are 0, so the taps that see them may be skipped */
} PackedLayer;

/* The templates' gradient: sums[o, c, l, m] = Σ delta[o, i, j] · input[c, i + l, j + m]. */
typedef struct {
    Shape shape;
    ptrdiff_t k;
    const void *delta, *input;
    ptrdiff_t channels, input_channels, pitch;
    void *sums; /* one vector for each tap, with no gaps */
    /* NULL, or one vector for each channel o, which gets Σ delta[o, i, j]. */
    void *totals;
} TapSums;

/* The index of the template that leads from the input's channel `from` to the result's `to`. */
static inline ptrdiff_t template_index(const PackedLayer *layer, const LayerInput *input,
                                       ptrdiff_t to, ptrdiff_t from)
{
    return layer->adjoint ? from * layer->channels + to : to * input->channels + from;
}

#endif
