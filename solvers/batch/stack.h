/* A stack of layers on a group's planes, forward and backward, in either family of kernels. */
#ifndef CENN_SOLVERS_BATCH_STACK_H
#define CENN_SOLVERS_BATCH_STACK_H

#include "solvers/batch/group.h"
#include "solvers/weights.h"

typedef struct {
    const Ghosts *ghosts; /* with the group's layout and its one boundary */
    int layers;
    ptrdiff_t k;
    double slope;
    const void *weights[LAYER_PIECES]; /* of the first layer that has each */
    ptrdiff_t steps[LAYER_PIECES];     /* from one layer's to the next, in bytes */
    bool per_lane;                     /* each weight is a cell */
    const void *u;
    const void *start; /* the first layer's y. With NULL, that layer has no A */
    void *outputs;     /* a plane for each layer if `keep`, and otherwise two that take turns */
    bool keep;
} Stack;

/* Returns the last output. */
const void *cenn_stack_forward(const Stack *stack);

/*
 * Uses up `grad` and the plane after it, whose margins hold 0. `weights` gets a cell for each
 * weight, in the order of weights.h. `of_u` is NULL, or the first of two
 * planes. A group in lanes may not have a zero-flux boundary.
 */
void cenn_stack_backward(const Stack *stack, void *grad, void *weights, void *of_u);

static inline void *stack_output(const Stack *stack, int layer)
{
    return planes_after(stack->ghosts->strips, stack->outputs, stack->keep ? layer : layer % 2);
}

#endif
