#include "solvers/batch/stack.h"

#include "solvers/batch/sheets.h"

/* One layer's operands, or the places for their gradients. An absent one is NULL. */
typedef struct {
    void *inputs[LAYER_INPUTS], *weights[LAYER_PIECES];
} LayerOperands;

static LayerOperands layer_at(const Stack *stack, int t)
{
    LayerOperands layer = {
        .inputs = {t > 0 ? stack_output(stack, t - 1) : (void *)stack->start, (void *)stack->u}};
    for (int piece = 0; piece < LAYER_PIECES; piece++) {
        const int index = t - first_layer_with(stack_order(stack), piece);
        if (index >= 0)
            layer.weights[piece] = (char *)stack->weights[piece] + index * stack->steps[piece];
    }
    return layer;
}

bool cenn_stack_is_finite(const Stack *stack)
{
    bool finite = true;
    for (int t = 0; t < stack->layers; t++) {
        const LayerOperands layer = layer_at(stack, t);
        for (int input = 0; input < LAYER_INPUTS; input++) {
            const cenn_plane taps = {layer.weights[input], stack->ghosts->strips->type, 1,
                                     (size_t)piece_length(stack_order(stack), input), 0};
            finite &= !taps.data || is_finite_plane(&taps);
        }
    }
    return finite;
}

static cenn_plane square_at(const Stack *stack, void *taps)
{
    const size_t k = (size_t)stack->k;
    return (cenn_plane){taps, stack->ghosts->strips->type, k, k, stack->k};
}

static cenn_layer as_plain(const Stack *stack, const LayerOperands *layer)
{
    const cenn_plane bias = square_at(stack, layer->weights[PIECE_BIAS]);
    return (cenn_layer){square_at(stack, layer->weights[PIECE_A]),
                        square_at(stack, layer->weights[PIECE_B]),
                        value_at(&bias, 0, 0),
                        {CENN_ACTIVATION_PWL, stack->slope},
                        stack->ghosts->boundaries.ends};
}

static void forward_plain(const Stack *stack, const LayerOperands *layer, void *output)
{
    const Strips *g = stack->ghosts->strips;
    const cenn_layer plain = as_plain(stack, layer);
    const cenn_plane y = numbers_of(g, layer->inputs[PIECE_A]),
                     u = numbers_of(g, layer->inputs[PIECE_B]), y_next = numbers_of(g, output);
    g->kernels->layer_forward(&plain, &plain.boundary, &y, &u, &y_next);
}

static LayerInput input_of(const Stack *stack, const LayerOperands *layer, int input)
{
    return (LayerInput){layer->weights[input], layer->inputs[input],
                        stack_order(stack).input_channels[input]};
}

/* Returns the settings that all packed layers of this stack share. */
static PackedLayer packed_layer_of(const Stack *stack)
{
    const Strips *g = stack->ghosts->strips;
    const cenn_boundary boundary = stack->ghosts->boundaries.ends;
    return (PackedLayer){g->shape,
                         stack->k,
                         .channels = stack->channels,
                         .pitch = g->sheets * g->pitch,
                         .per_lane = stack->per_lane,
                         .slope = stack->slope,
                         .zero_ghosts =
                             stack->finite && strip_count(g) == 1 && is_zero_boundary(boundary)};
}

static void refresh_channels(const Stack *stack, const void *grids, ptrdiff_t channels)
{
    for (ptrdiff_t c = 0; c < channels; c++)
        ghosts_refresh(stack->ghosts, grids_after(stack->ghosts->strips, grids, c));
}

static void forward_packed(const Stack *stack, const LayerOperands *layer, void *output)
{
    const Strips *g = stack->ghosts->strips;
    PackedLayer packed = packed_layer_of(stack);
    packed.inputs[0] = input_of(stack, layer, PIECE_B);
    packed.inputs[1] = input_of(stack, layer, PIECE_A);
    packed.bias = layer->weights[PIECE_BIAS];
    packed.result = LAYER_OUTPUT;
    cenn_sheets_layer(g, stack->pool, &packed, output);
    refresh_channels(stack, output, stack->channels);
}

const void *cenn_stack_forward(const Stack *stack)
{
    refresh_channels(stack, stack->u, stack->in_channels);
    for (int t = 0; t < stack->layers; t++) {
        const LayerOperands layer = layer_at(stack, t);
        (stack->ghosts->strips->lanes > 1 ? forward_packed : forward_plain)(stack, &layer,
                                                                            stack_output(stack, t));
    }
    return stack_output(stack, stack->layers - 1);
}

/* Goes back through layer t on plain planes. `grad` holds the gradient of the layer's output. */
static void backward_plain(const Stack *stack, int t, void *grad, const LayerOperands *to)
{
    const Strips *g = stack->ghosts->strips;
    const LayerOperands layer = layer_at(stack, t);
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

/* Multiplies the gradient of layer t's output by σ', which turns it into δ. */
static void apply_slopes(const Stack *stack, int t, void *grad)
{
    const Strips *g = stack->ghosts->strips;
    for (ptrdiff_t p = 0; p < stack->channels * g->sheets; p++) {
        const cenn_plane own = numbers_of(g, planes_after(g, grad, p)),
                         output = numbers_of(g, planes_after(g, stack_output(stack, t), p));
        g->kernels->activate_backward((cenn_activation){CENN_ACTIVATION_PWL, stack->slope}, &own,
                                      &output, &own);
        if (stack->folds) /* the adjoint has written into the ghost cells */
            cenn_ghosts_set_all(g, 0, own.data);
    }
}

/*
 * Applies the adjoint of one input's templates to layer t's δ, which gives that input's gradient.
 */
static void send_back(const Stack *stack, int t, int input, const void *delta, void *out)
{
    const Strips *g = stack->ghosts->strips;
    const LayerOperands layer = layer_at(stack, t);
    const ptrdiff_t beyond = stack->folds ? stack->k / 2 : 0;
    PackedLayer adjoint = packed_layer_of(stack);
    adjoint.shape.rows += 2 * beyond;
    adjoint.shape.cols += 2 * beyond;
    adjoint.inputs[0] =
        (LayerInput){layer.weights[input], packed_at(g, delta, -beyond, -beyond), stack->channels};
    adjoint.channels = stack_order(stack).input_channels[input];
    adjoint.adjoint = true;
    /* Every layer reads the same u, so the layers' gradients of u are added up. */
    adjoint.result = input == PIECE_B ? (t < stack->layers - 1 ? LAYER_ADD : LAYER_SUM)
                     : stack->folds   ? LAYER_SUM
                                      : LAYER_DELTA;
    adjoint.outputs = layer.inputs[PIECE_A];
    cenn_sheets_layer(g, stack->pool, &adjoint, packed_at(g, out, -beyond, -beyond));
    for (ptrdiff_t c = 0; beyond && (input == PIECE_A || t == 0) && c < adjoint.channels; c++)
        cenn_ghosts_fold(g, (Reach){beyond, beyond}, grids_after(g, out, c));
}

/*
 * Goes back through layer t on packed planes. The adjoint of the layer after it has usually
 * multiplied by σ' already, so that `delta` holds δ. For the last layer, or where the edges are
 * folded, it holds the gradient of the output instead.
 */
static void backward_packed(const Stack *stack, int t, void *delta, const LayerOperands *to)
{
    const Strips *g = stack->ghosts->strips;
    const LayerOperands layer = layer_at(stack, t);
    if (t == stack->layers - 1 || stack->folds)
        apply_slopes(stack, t, delta);
    refresh_channels(stack, delta, stack->channels);
    for (int input = 0; input < LAYER_INPUTS; input++)
        if (to->inputs[input])
            send_back(stack, t, input, delta, to->inputs[input]);
    for (ptrdiff_t c = 0; c < stack->channels; c++)
        cenn_ghosts_clear_overlaps(stack->ghosts, grids_after(g, delta, c));
    for (int input = LAYER_INPUTS; input-- > 0 && layer.weights[input];) {
        const TapSums job = {g->shape,
                             stack->k,
                             delta,
                             layer.inputs[input],
                             stack->channels,
                             stack_order(stack).input_channels[input],
                             g->sheets * g->pitch,
                             to->weights[input],
                             input == PIECE_B ? to->weights[PIECE_BIAS] : NULL};
        cenn_sheets_tap_sums(g, stack->pool, &job, stack_length(stack_order(stack), stack->layers));
    }
}

void cenn_stack_backward(const Stack *stack, void *grad, void *weights, void *of_u)
{
    const Strips *g = stack->ghosts->strips;
    const StackOrder order = stack_order(stack);
    for (int t = stack->layers - 1, turn = 0; t >= 0; t--, turn ^= 1) {
        LayerOperands to = {
            .inputs = {t > 0 ? grids_after(g, grad, !turn * stack->channels) : NULL, of_u}};
        for (int piece = 0; piece < LAYER_PIECES; piece++)
            if (t >= first_layer_with(order, piece))
                to.weights[piece] = vectors_after(g, weights, stack_offset(order, t, piece));
        (g->lanes > 1 ? backward_packed : backward_plain)(
            stack, t, grids_after(g, grad, turn * stack->channels), &to);
    }
}
