/*
 * The order in which weights are stored. A layer has two inputs: the previous output y, and u. Its
 * weights are a template for each input, followed by the bias. The layers of a stack follow each
 * other. If the stack starts from y = 0, its first layer needs no A:
 *
 *     B bias | A B bias | A B bias
 *
 * With channels, each of these pieces is ordered by the output's channel, and then by the input's.
 */
#ifndef CENN_SOLVERS_WEIGHTS_H
#define CENN_SOLVERS_WEIGHTS_H

#include "kernels/packed/layer.h"

/* The pieces of a layer's weights. PIECE_A and PIECE_B also serve as the indices of y and u. */
enum {
    PIECE_A,
    PIECE_B,
    PIECE_BIAS,
    LAYER_PIECES
};

/* These two count the weights of a layer with one channel, whose templates have `taps` each. */
static inline ptrdiff_t piece_offset(ptrdiff_t taps, int piece)
{
    return piece * taps;
}

static inline ptrdiff_t layer_length(ptrdiff_t taps)
{
    return piece_offset(taps, PIECE_BIAS) + 1;
}

typedef struct {
    ptrdiff_t taps;
    bool has_first_a;
    ptrdiff_t channels, input_channels[LAYER_INPUTS];
} StackOrder;

static inline ptrdiff_t piece_length(StackOrder order, int piece)
{
    return order.channels * (piece == PIECE_BIAS ? 1 : order.input_channels[piece] * order.taps);
}

/* The first layer that has this piece. */
static inline int first_layer_with(StackOrder order, int piece)
{
    return piece == PIECE_A && !order.has_first_a;
}

static inline ptrdiff_t stack_offset(StackOrder order, int layer, int piece)
{
    ptrdiff_t offset = order.has_first_a ? 0 : -piece_length(order, PIECE_A);
    for (int p = 0; p < LAYER_PIECES; p++)
        offset += (layer + (p < piece)) * piece_length(order, p);
    return offset;
}

static inline ptrdiff_t stack_length(StackOrder order, int layers)
{
    return stack_offset(order, layers, 0);
}

#endif
