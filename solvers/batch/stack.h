/* Runs a stack of layers forward and backward on a group's grids, be they packed or plain. */
#ifndef CENN_SOLVERS_BATCH_STACK_H
#define CENN_SOLVERS_BATCH_STACK_H

#include "solvers/batch/group.h"
#include "solvers/weights.h"

/* Wherever a grid is mentioned here, there is one for each channel, one after another. */
typedef struct {
    /* The group's layout and boundary. A packed backward pass has the adjoint boundary here. */
    const Ghosts *ghosts;
    int layers;
    ptrdiff_t k;
    double slope;
    ptrdiff_t channels, in_channels;   /* of y and of u; both are 1 on plain planes */
    const void *weights[LAYER_PIECES]; /* each piece, in the first layer that has it */
    ptrdiff_t steps[LAYER_PIECES];     /* bytes from one layer's piece to the next layer's */
    bool per_lane;                     /* each weight is a vector, with a value for each lane */
    /* All taps are finite, so a tap on a ghost cell of 0 adds nothing and may be skipped. */
    bool finite;
    const void *u;
    const void *start; /* the first layer's y, or NULL if that layer has no A */
    void *outputs;     /* a grid for each layer if `keep`, and otherwise two that take turns */
    bool keep;
    /*
     * Set under a zero-flux boundary. A packed backward pass then computes the adjoint beyond the
     * edges too, and adds those cells to the edge. That needs margins of twice the templates'
     * reach.
     */
    bool folds;
    cenn_pool *pool; /* its threads share each packed layer; it may be NULL */
} Stack;

/* Whether every tap of A and B is finite. The weights must not be `per_lane`. */
bool cenn_stack_is_finite(const Stack *stack);

/* Refreshes u's ghost cells, runs the layers, and returns the last output. */
const void *cenn_stack_forward(const Stack *stack);

/*
 * `grad` holds the gradient of the last output. It and the grid after it are overwritten, and their
 * margins must hold 0. `weights` receives a vector for each weight, in the order of weights.h,
 * sheet after sheet. `of_u` receives u's gradient, and needs one spare plane after it. It may be
 * NULL.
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
