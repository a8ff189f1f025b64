/*
 * The one order of a layer's weights. A layer is a list of inputs: the last output y, and then u.
 * Its weights are a template for each input, and then the bias. A stack's layers follow each other,
 * and where the stack starts from y = 0, its first layer needs no A:
 *
 *     B bias | A B bias | A B bias
 */
#ifndef CENN_SOLVERS_WEIGHTS_H
#define CENN_SOLVERS_WEIGHTS_H

#include <stdbool.h>
#include <stddef.h>

/* The pieces of a layer's weights. An input has the number of its template. */
enum {
    PIECE_A,
    PIECE_B,
    PIECE_BIAS,
    LAYER_PIECES,
    LAYER_INPUTS = PIECE_BIAS
};

/* These count weights, where a template has `taps` of them. */
static inline ptrdiff_t piece_length(ptrdiff_t taps, int piece)
{
    return piece == PIECE_BIAS ? 1 : taps;
}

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
} StackOrder;

/* The first layer that has this piece. */
static inline int first_layer_with(StackOrder order, int piece)
{
    return piece == PIECE_A && !order.has_first_a;
}

static inline ptrdiff_t stack_offset(StackOrder order, int layer, int piece)
{
    return layer * layer_length(order.taps) + piece_offset(order.taps, piece) -
           (order.has_first_a ? 0 : order.taps);
}

static inline ptrdiff_t stack_length(StackOrder order, int layers)
{
    return stack_offset(order, layers, 0);
}

#endif
