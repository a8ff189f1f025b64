#include "solvers/batch/stack.h"

static PackedLayer layer_at(const Stack *stack, int t)
{
    const void *y = t > 0 ? stack_output(stack, t - 1) : stack->start;
    return (PackedLayer){stack->group->shape,
                         stack->group->k,
                         y ? (const char *)stack->a + (t - !stack->start) * stack->step : NULL,
                         (const char *)stack->b + t * stack->step,
                         (const char *)stack->bias + t * stack->bias_step,
                         stack->per_lane,
                         .y = y,
                         .u = stack->u,
                         .result = LAYER_OUTPUT,
                         .slope = stack->slope,
                         .zero_ghosts = is_zero_boundary(stack->group->boundary)};
}

static cenn_plane square_at(const Group *group, const void *taps)
{
    return (cenn_plane){(void *)taps, group->type, (size_t)group->k, (size_t)group->k, group->k};
}

static cenn_layer as_plain(const Group *group, const PackedLayer *layer)
{
    const cenn_plane bias = square_at(group, layer->bias);
    return (cenn_layer){square_at(group, layer->a),
                        square_at(group, layer->b),
                        value_at(&bias, 0, 0),
                        {CENN_ACTIVATION_PWL, layer->slope},
                        group->boundary};
}

const void *cenn_stack_forward(const Stack *stack)
{
    const Group *g = stack->group;
    for (int t = 0; t < stack->layers; t++) {
        const PackedLayer layer = layer_at(stack, t);
        void *output = stack_output(stack, t);
        if (g->lanes > 1) {
            g->kernels->packed_layer(&layer, output);
            cenn_group_copy_margins(g, output);
            continue;
        }
        const cenn_layer plain = as_plain(g, &layer);
        const cenn_plane y = numbers_of(g, layer.y), u = numbers_of(g, layer.u),
                         y_next = numbers_of(g, output);
        g->kernels->layer_forward(&plain, &plain.boundary, &y, &u, &y_next);
    }
    return stack_output(stack, stack->layers - 1);
}

/* Where one layer's gradients go. Those that are not wanted are NULL. */
typedef struct {
    void *y, *u, *a, *b, *bias;
    bool is_last;
} Targets;

/* Between layers, a plain plane holds the gradient of an output. */
static void backward_plain(const Group *g, const PackedLayer *layer, const void *output, void *grad,
                           Targets to)
{
    const bool adds = to.u && !to.is_last;
    const cenn_layer plain = as_plain(g, layer);
    const cenn_plane of_output = numbers_of(g, grad), y_next = numbers_of(g, output),
                     y = numbers_of(g, layer->y), u = numbers_of(g, layer->u),
                     of_u = numbers_of(g, to.u), of_bias = square_at(g, to.bias);
    cenn_gradients gradients = {numbers_of(g, to.y),
                                adds ? numbers_of(g, planes_after(g, to.u, 1)) : of_u,
                                square_at(g, to.a), square_at(g, to.b), 0};
    g->kernels->layer_backward(&plain, &plain.boundary, &of_output, &y_next, &y, &u, &gradients);
    set_value(&of_bias, 0, 0, gradients.bias);
    if (adds)
        add_plane(g->kernels, &gradients.u, &of_u);
}

/* A packed one holds δ instead, as the adjoint multiplies by σ' on its way out. */
static void backward_packed(const Group *g, const PackedLayer *layer, const void *output,
                            void *delta, Targets to)
{
    if (to.is_last) {
        const cenn_plane grad = numbers_of(g, delta), y_next = numbers_of(g, output);
        g->kernels->activate_backward((cenn_activation){CENN_ACTIVATION_PWL, layer->slope}, &grad,
                                      &y_next, &grad);
    }
    cenn_group_copy_margins(g, delta);
    PackedLayer adjoint = {g->shape,
                           g->k,
                           .per_lane = layer->per_lane,
                           .adjoint = true,
                           .y = delta,
                           .slope = layer->slope,
                           .outputs = layer->y,
                           .zero_ghosts = g->boundary.kind == CENN_BOUNDARY_FIXED};
    g->kernels->packed_tap_sums(g->shape, g->k, delta, layer->u, to.b, to.bias);
    if (to.u) {
        adjoint.a = layer->b;
        adjoint.result = to.is_last ? LAYER_SUM : LAYER_ADD;
        g->kernels->packed_layer(&adjoint, to.u);
    }
    if (to.a)
        g->kernels->packed_tap_sums(g->shape, g->k, delta, layer->y, to.a, NULL);
    if (to.y) {
        adjoint.a = layer->a;
        adjoint.result = LAYER_DELTA;
        g->kernels->packed_layer(&adjoint, to.y);
    }
}

void cenn_stack_backward(const Stack *stack, void *grad, void *weights, void *of_u)
{
    const Group *g = stack->group;
    const ptrdiff_t taps = g->k * g->k;
    for (int t = stack->layers - 1, turn = 0; t >= 0; t--, turn ^= 1) {
        const PackedLayer layer = layer_at(stack, t);
        void *of_b = cells_after(g, weights, t * (2 * taps + 1) + (stack->start ? taps : 0));
        const Targets targets = {t > 0 ? planes_after(g, grad, !turn) : NULL,
                                 of_u,
                                 layer.a ? cells_after(g, of_b, -taps) : NULL,
                                 of_b,
                                 cells_after(g, of_b, taps),
                                 t == stack->layers - 1};
        (g->lanes > 1 ? backward_packed : backward_plain)(g, &layer, stack_output(stack, t),
                                                          planes_after(g, grad, turn), targets);
    }
}
