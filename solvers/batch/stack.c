#include "solvers/batch/stack.h"

/* One layer's operands, or where their gradients go. Those that are absent are NULL. */
typedef struct {
    void *inputs[LAYER_INPUTS], *weights[LAYER_PIECES];
} Operands;

static StackOrder order_of(const Stack *stack)
{
    return (StackOrder){stack->k * stack->k, stack->start != NULL};
}

static Operands layer_at(const Stack *stack, int t)
{
    Operands layer = {
        .inputs = {t > 0 ? stack_output(stack, t - 1) : (void *)stack->start, (void *)stack->u}};
    for (int piece = 0; piece < LAYER_PIECES; piece++) {
        const int index = t - first_layer_with(order_of(stack), piece);
        if (index >= 0)
            layer.weights[piece] = (char *)stack->weights[piece] + index * stack->steps[piece];
    }
    return layer;
}

static cenn_plane square_at(const Stack *stack, void *taps)
{
    const size_t k = (size_t)stack->k;
    return (cenn_plane){taps, stack->ghosts->strips->type, k, k, stack->k};
}

static cenn_layer as_plain(const Stack *stack, const Operands *layer)
{
    const cenn_plane bias = square_at(stack, layer->weights[PIECE_BIAS]);
    return (cenn_layer){square_at(stack, layer->weights[PIECE_A]),
                        square_at(stack, layer->weights[PIECE_B]),
                        value_at(&bias, 0, 0),
                        {CENN_ACTIVATION_PWL, stack->slope},
                        stack->ghosts->boundaries.ends};
}

static void forward_plain(const Stack *stack, const Operands *layer, void *output)
{
    const Strips *g = stack->ghosts->strips;
    const cenn_layer plain = as_plain(stack, layer);
    const cenn_plane y = numbers_of(g, layer->inputs[PIECE_A]),
                     u = numbers_of(g, layer->inputs[PIECE_B]), y_next = numbers_of(g, output);
    g->kernels->layer_forward(&plain, &plain.boundary, &y, &u, &y_next);
}

static void forward_packed(const Stack *stack, const Operands *layer, void *output)
{
    const Strips *g = stack->ghosts->strips;
    const PackedLayer packed = {g->shape,
                                stack->k,
                                layer->weights[PIECE_A],
                                layer->weights[PIECE_B],
                                layer->weights[PIECE_BIAS],
                                stack->per_lane,
                                .y = layer->inputs[PIECE_A],
                                .u = layer->inputs[PIECE_B],
                                .result = LAYER_OUTPUT,
                                .slope = stack->slope,
                                .zero_ghosts = is_zero_boundary(stack->ghosts->boundaries.ends)};
    g->kernels->packed_layer(&packed, output);
    ghosts_refresh(stack->ghosts, output);
}

const void *cenn_stack_forward(const Stack *stack)
{
    for (int t = 0; t < stack->layers; t++) {
        const Operands layer = layer_at(stack, t);
        (stack->ghosts->strips->lanes > 1 ? forward_packed : forward_plain)(stack, &layer,
                                                                            stack_output(stack, t));
    }
    return stack_output(stack, stack->layers - 1);
}

/* Between layers, a plain plane holds the gradient of an output. */
static void backward_plain(const Stack *stack, int t, void *grad, const Operands *to)
{
    const Strips *g = stack->ghosts->strips;
    const Operands layer = layer_at(stack, t);
    const bool adds = to->inputs[PIECE_B] && t < stack->layers - 1;
    const cenn_layer plain = as_plain(stack, &layer);
    const cenn_plane of_output = numbers_of(g, grad),
                     y_next = numbers_of(g, stack_output(stack, t)),
                     y = numbers_of(g, layer.inputs[PIECE_A]),
                     u = numbers_of(g, layer.inputs[PIECE_B]),
                     of_u = numbers_of(g, to->inputs[PIECE_B]),
                     of_bias = square_at(stack, to->weights[PIECE_BIAS]);
    cenn_gradients gradients = {numbers_of(g, to->inputs[PIECE_A]),
                                adds ? numbers_of(g, planes_after(g, of_u.data, 1)) : of_u,
                                square_at(stack, to->weights[PIECE_A]),
                                square_at(stack, to->weights[PIECE_B]), 0};
    g->kernels->layer_backward(&plain, &plain.boundary, &of_output, &y_next, &y, &u, &gradients);
    set_value(&of_bias, 0, 0, gradients.bias);
    if (adds)
        add_plane(g->kernels, &gradients.u, &of_u);
}

/* A packed one holds δ instead, as the adjoint multiplies by σ' on its way out. */
static void backward_packed(const Stack *stack, int t, void *delta, const Operands *to)
{
    const Strips *g = stack->ghosts->strips;
    const Operands layer = layer_at(stack, t);
    const bool is_last = t == stack->layers - 1;
    if (is_last) {
        const cenn_plane grad = numbers_of(g, delta),
                         y_next = numbers_of(g, stack_output(stack, t));
        g->kernels->activate_backward((cenn_activation){CENN_ACTIVATION_PWL, stack->slope}, &grad,
                                      &y_next, &grad);
    }
    ghosts_refresh(stack->ghosts, delta);
    PackedLayer adjoint = {g->shape,
                           stack->k,
                           .per_lane = stack->per_lane,
                           .adjoint = true,
                           .y = delta,
                           .slope = stack->slope,
                           .outputs = layer.inputs[PIECE_A],
                           .zero_ghosts =
                               stack->ghosts->boundaries.ends.kind == CENN_BOUNDARY_FIXED};
    /* Every layer sees the same u, so its gradient adds up. */
    const LayerResult results[LAYER_INPUTS] = {LAYER_DELTA, is_last ? LAYER_SUM : LAYER_ADD};
    for (int input = LAYER_INPUTS; input-- > 0 && layer.weights[input];) {
        g->kernels->packed_tap_sums(g->shape, stack->k, delta, layer.inputs[input],
                                    to->weights[input],
                                    input == PIECE_B ? to->weights[PIECE_BIAS] : NULL);
        adjoint.a = layer.weights[input];
        adjoint.result = results[input];
        if (to->inputs[input])
            g->kernels->packed_layer(&adjoint, to->inputs[input]);
    }
}

void cenn_stack_backward(const Stack *stack, void *grad, void *weights, void *of_u)
{
    const Strips *g = stack->ghosts->strips;
    const StackOrder order = order_of(stack);
    for (int t = stack->layers - 1, turn = 0; t >= 0; t--, turn ^= 1) {
        Operands to = {.inputs = {t > 0 ? planes_after(g, grad, !turn) : NULL, of_u}};
        for (int piece = 0; piece < LAYER_PIECES; piece++)
            if (t >= first_layer_with(order, piece))
                to.weights[piece] = cells_after(g, weights, stack_offset(order, t, piece));
        (g->lanes > 1 ? backward_packed : backward_plain)(stack, t, planes_after(g, grad, turn),
                                                          &to);
    }
}
