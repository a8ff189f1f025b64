/* A stack of layers on a group's planes, forward and backward, in either family of kernels. */
#ifndef CENN_SOLVERS_BATCH_STACK_H
#define CENN_SOLVERS_BATCH_STACK_H

#include "solvers/batch/group.h"
#include "solvers/weights.h"

/* Where this speaks of a grid, that is a grid for each of its channels, one after another. */
typedef struct {
    const Ghosts
        *ghosts; /* the group's layout and its boundary; going back in lanes, its adjoint */
    int layers;
    ptrdiff_t k;
    double slope;
    ptrdiff_t channels, in_channels;   /* of y and of u. A plain group has one of each */
    const void *weights[LAYER_PIECES]; /* of the first layer that has each */
    ptrdiff_t steps[LAYER_PIECES];     /* from one layer's to the next, in bytes */
    bool per_lane;                     /* each weight is a cell */
    const void *u;
    const void *start; /* the first layer's y. With NULL, that layer has no A */
    void *outputs;     /* a grid for each layer if `keep`, and otherwise two that take turns */
    bool keep;
    /*
     * The boundary is zero-flux. Going back in lanes, the adjoint is then also taken beyond the
     * edges and folded in, which needs margins of twice the templates' reach.
     */
    bool folds;
    cenn_pool *pool; /* whose threads share each packed layer; or NULL */
} Stack;

/* Returns the last output. */
const void *cenn_stack_forward(const Stack *stack);

/*
 * Uses up `grad` and the grid after it, whose margins hold 0. `weights` gets a cell for each
 * weight, in the order of weights.h, sheet after sheet. `of_u` is NULL, or a grid and one more
 * plane.
 */
void cenn_stack_backward(const Stack *stack, void *grad, void *weights, void *of_u);

static inline StackOrder stack_order(const Stack *stack)
{
    return (StackOrder){stack->k * stack->k,
                        stack->start != NULL,
                        stack->channels,
                        {stack->channels, stack->in_channels}};
}

static inline void *stack_output(const Stack *stack, int layer)
{
    return grids_after(stack->ghosts->strips, stack->outputs,
                       (stack->keep ? layer : layer % 2) * stack->channels);
}

#endif
