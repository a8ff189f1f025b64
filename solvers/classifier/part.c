#include "solvers/classifier/part.h"

/*
 * The grids that follow the input in a part's planes. Two passing grids take turns to hold outputs
 * or gradients. In training, the outputs kept for the backward pass come after them.
 */
enum {
    PASSING,
    KEPT = PASSING + 2
};

static void *input_of(const Part *part)
{
    return first_plane(&part->group, part->planes.data);
}

static void *grid_at(const Part *part, size_t index)
{
    return grids_after(&part->group, input_of(part),
                       1 + (ptrdiff_t)index * channels_of(part->spec));
}

/* Whether each lane holds a network of a team, and not an image. */
static bool has_network_lanes(const Part *part)
{
    return part->training && part->group.lanes > 1 && !part->spec->mixed;
}

/* A gradient has separate entries for every layer, even if the layers share their weights. */
static StackOrder gradient_order(const cenn_classifier_spec *spec)
{
    return (StackOrder){stored_order(spec).taps, false, channels_of(spec), {channels_of(spec), 1}};
}

static Strips choose_layout(const cenn_classifier_spec *spec, size_t images)
{
    const bool training = images == FOR_TRAINING;
    const cenn_plane grid = cenn_plane_f32(NULL, spec->rows, spec->cols, 0);
    const size_t count = training ? networks_per_part(spec) : images;
    Strips group = group_layout(
        &grid, spec->k, spec->mixed || cenn_prefers_lanes(&grid, (size_t)spec->k, count, 1));
    if (spec->mixed && training)
        group.sheets = MIXED_BATCH / group.lanes;
    return group;
}

void cenn_part_init(Part *part, Arena *arena, const cenn_classifier_spec *spec, size_t images)
{
    const bool training = images == FOR_TRAINING;
    const size_t networks = networks_per_part(spec), channels = (size_t)channels_of(spec);
    const Strips group = choose_layout(spec, images);
    *part = (Part){spec, training, group,
                   .groups = spec->mixed ? 1
                             : training  ? groups_for(&group, networks)
                                         : networks};
    cenn_ghosts_plan(&part->ghosts, &part->group, group.margin, (cenn_boundary){0});
    const size_t lanes = (size_t)(group.lanes * group.sheets), capacity = part_capacity(part),
                 grids = KEPT + (training ? part->groups * (size_t)spec->layers : 0),
                 weights = weights_per_network(spec) * (spec->mixed ? channels : lanes);
    part->images = allocate_matrix(arena, capacity * spec->rows, spec->cols);
    part->planes = allocate_matrix(arena, 1 + grids * channels, (size_t)group.pitch * lanes);
    part->networks =
        allocate_matrix(arena, has_network_lanes(part) || spec->mixed ? part->groups : 0, weights);
    part->gradient = allocate_matrix(
        arena, training, (size_t)stack_length(gradient_order(spec), spec->layers) * lanes);
    part->stationary_gradient = allocate_matrix(arena, training && spec->stationary, weights);
    part->decisions = allocate_matrix(arena, capacity, decisions_per_part(spec));
    part->features = allocate_matrix(arena, capacity, feature_count(spec));
    part->feature_grads = allocate_matrix(arena, training ? capacity : 0, feature_count(spec));
    if (spec->team)
        cenn_zones_init(&part->zones, arena, &part->group, (size_t)spec->zones);
    if (spec->mixed && training) {
        const size_t readout = weights_per_part(spec) - weights;
        part->image_gradients = allocate_matrix(arena, MIXED_BATCH, weights);
        part->readout_gradient = allocate_matrix(arena, 1, readout);
        part->of_networks.means = allocate_matrix(arena, 2, weights);
        part->of_readout.means = allocate_matrix(arena, 2, readout);
    }
}

void cenn_part_rescale(const Part *part, const float *pixels, const cenn_plane *target)
{
    const cenn_classifier_spec *spec = part->spec;
    const cenn_plane source =
        cenn_plane_f32(pixels, target->rows, spec->cols, (ptrdiff_t)spec->cols);
    const double scale = 1 / ((double)spec->foreground - spec->background);
    part->group.kernels->rescale(scale, -spec->background * scale, &source, target);
}

static cenn_batch loaded_images(const Part *part)
{
    cenn_plane first = part->images;
    first.rows = part->spec->rows;
    return cenn_batch_of(first, part->count);
}

/* Rounds to `state_bits`. Adding 1.5 · 2²³ rounds a small float to a whole number, ties to even. */
static void round_states(const Part *part, const void *plane)
{
    const Kernels *kernels = part->group.kernels;
    const cenn_plane states = numbers_of(&part->group, plane);
    const double levels = (1 << (part->state_bits - 1)) - 1, rounder = 0x1.8p23;
    kernels->activate((cenn_activation){CENN_ACTIVATION_PWL, 0}, &states, &states);
    kernels->rescale(levels, rounder, &states, &states);
    kernels->rescale(1, -rounder, &states, &states);
    kernels->rescale(1 / levels, 0, &states, &states);
}

void cenn_part_load(Part *part, size_t count)
{
    part->count = count;
    const cenn_batch images = loaded_images(part);
    for (size_t first = 0; first < count; first += (size_t)part->group.lanes)
        cenn_group_load(
            &part->group, &images, first,
            planes_after(&part->group, input_of(part), (ptrdiff_t)first / part->group.lanes));
    if (part->state_bits)
        round_states(part, input_of(part));
}

/* Views `count` consecutive rows of `length` numbers as a batch. */
static cenn_batch rows_at(const float *numbers, size_t count, size_t length)
{
    return cenn_batch_of(cenn_plane_f32(numbers, 1, length, (ptrdiff_t)length), count);
}

void cenn_part_take_networks(const Part *part, const float *weights)
{
    const cenn_batch rows =
        rows_at(weights, networks_per_part(part->spec), weights_per_network(part->spec));
    if (part->spec->mixed)
        cenn_mixed_gather(part->spec, weights, part->networks.data);
    for (size_t g = 0; has_network_lanes(part) && g < part->groups; g++)
        cenn_group_pack(&part->group, &rows, g * (size_t)part->group.lanes,
                        row_of(&part->networks, g).data, rows.pitch);
}

void cenn_part_return_networks(const Part *part, float *weights)
{
    const cenn_batch rows =
        rows_at(weights, networks_per_part(part->spec), weights_per_network(part->spec));
    if (part->spec->mixed)
        cenn_mixed_scatter(part->spec, part->networks.data, weights);
    for (size_t g = 0; has_network_lanes(part) && g < part->groups; g++)
        cenn_group_unpack(&part->group, row_of(&part->networks, g).data, rows.pitch, &rows,
                          g * (size_t)part->group.lanes);
}

static float *weights_of(const Part *part, size_t group, const float *weights)
{
    return part->networks.rows ? row_of(&part->networks, group).data
                               : (float *)weights + group * weights_per_network(part->spec);
}

Stack cenn_part_stack(const Part *part, size_t group, const float *weights)
{
    const cenn_classifier_spec *spec = part->spec;
    /* Each weight of a single network corresponds to `width` numbers in the group's weights. */
    const size_t width = (size_t)(has_network_lanes(part) ? part->group.lanes : channels_of(spec));
    const float *own = weights_of(part, group, weights);
    Stack stack = {
        &part->ghosts,
        spec->layers,
        spec->k,
        spec->slope,
        .channels = channels_of(spec),
        .in_channels = 1,
        .per_lane = has_network_lanes(part),
        .finite = true,
        .u = input_of(part),
        .outputs = grid_at(part, part->training ? KEPT + group * (size_t)spec->layers : PASSING),
        .keep = part->training};
    for (int piece = 0; piece < LAYER_PIECES; piece++) {
        const int t = first_layer_with(gradient_order(spec), piece);
        const size_t first = weight_offset(spec, t, piece),
                     next = weight_offset(spec, t + 1, piece);
        stack.weights[piece] = own + first * width;
        stack.steps[piece] = (ptrdiff_t)((next - first) * width * sizeof(float));
    }
    return stack;
}

/* Runs the layers one at a time, to round each output before the next layer reads it. */
static const void *forward_rounded(const Part *part, const Stack *stack)
{
    Stack one = *stack;
    one.layers = 1;
    for (int t = 0; t < stack->layers; t++) {
        one.outputs = stack_output(stack, t);
        one.start = cenn_stack_forward(&one);
        for (ptrdiff_t c = 0; c < stack->channels; c++)
            round_states(part, grids_after(&part->group, one.start, c));
        for (int piece = 0; piece < LAYER_PIECES; piece++)
            if (t >= first_layer_with(stack_order(stack), piece) && t + 1 < stack->layers)
                one.weights[piece] = (const char *)one.weights[piece] + one.steps[piece];
    }
    return one.start;
}

/* The paper's decision is the mean output. Lanes are unpacked first, to keep the order of sums. */
static void decide_by_mean(const Part *part, const void *output)
{
    const Strips *group = &part->group;
    cenn_batch outputs = {numbers_of(group, output), 1, 0};
    if (group->lanes > 1) {
        outputs = loaded_images(part);
        cenn_group_store(group, output, &outputs, 0);
    }
    for (size_t i = 0; i < part->count; i++) {
        const cenn_plane own = image_of(&outputs, i);
        set_value(&part->decisions, i, 0, group->kernels->mean(&own));
    }
}

/*
 * Returns the entries of `features` that belong to one plane of a group's output. They form a batch
 * with a row of Z² for each lane, be that a network or an image. Only a mixed team's output has
 * several planes, ordered by channel and then by sheet.
 */
static cenn_batch features_of(const Part *part, const cenn_plane *features, size_t group,
                              ptrdiff_t plane)
{
    const ptrdiff_t length = (ptrdiff_t)part->spec->zones * part->spec->zones,
                    lanes = part->group.lanes,
                    network = (ptrdiff_t)group * (has_network_lanes(part) ? lanes : 1) +
                              plane / part->group.sheets;
    const cenn_batch rows =
        rows_at((float *)bytes_at(features, plane % part->group.sheets * lanes, network * length),
                (size_t)(part->spec->team - network), (size_t)length);
    return has_network_lanes(part) ? rows
                                   : (cenn_batch){rows.first, (size_t)lanes, features->stride};
}

static ptrdiff_t output_planes(const Part *part)
{
    return channels_of(part->spec) * part->group.sheets;
}

static cenn_plane readout_of(const cenn_classifier_spec *spec, const float *weights)
{
    return cenn_plane_f32(weights + readout_offset(spec), (size_t)spec->classes,
                          feature_count(spec), (ptrdiff_t)feature_count(spec));
}

/*
 * Reshapes a row for a dot product. That kernel adds up its lanes after each tile, and one long row
 * makes many more tiles than a block of the same numbers.
 */
static cenn_plane for_dot(const Part *part, cenn_plane row)
{
    const size_t team = (size_t)part->spec->team;
    return has_network_lanes(part)
               ? cenn_plane_f32(row.data, row.cols / team, team, (ptrdiff_t)team)
               : row;
}

void cenn_part_decide(const Part *part, const float *weights)
{
    if (!part->training)
        cenn_part_take_networks(part, weights);
    for (size_t g = 0; g < part->groups; g++) {
        const Stack stack = cenn_part_stack(part, g, weights);
        const void *output =
            part->state_bits ? forward_rounded(part, &stack) : cenn_stack_forward(&stack);
        if (!part->spec->team) {
            decide_by_mean(part, output);
            return;
        }
        for (ptrdiff_t p = 0; p < output_planes(part); p++) {
            const cenn_batch features = features_of(part, &part->features, g, p);
            cenn_zones_gather(&part->zones, planes_after(&part->group, output, p), &features);
        }
    }
    const cenn_plane readout = readout_of(part->spec, weights);
    for (size_t i = 0; i < part->count; i++) {
        for (size_t c = 0; c < readout.rows; c++) {
            const cenn_plane row = for_dot(part, row_of(&readout, c)),
                             features = for_dot(part, row_of(&part->features, i));
            set_value(&part->decisions, i, c, part->group.kernels->dot(&row, &features));
        }
    }
}

/* Adds up a stationary network's gradients over its layers, last first. Layer 0 has no A. */
static const cenn_plane *sum_layers(const Part *part)
{
    const cenn_plane *total = &part->stationary_gradient;
    const StackOrder order = gradient_order(part->spec);
    const ptrdiff_t lanes = part->group.lanes;
    memset(total->data, 0, total->cols * sizeof(float));
    for (int t = part->spec->layers - 1; t >= 0; t--) {
        const Range own = {piece_offset(order.taps, t > 0 ? PIECE_A : PIECE_B) * lanes,
                           (ptrdiff_t)total->cols},
                    place = shifted(own, stack_offset(order, t, PIECE_A) * lanes);
        const cenn_plane layer = view_of(&part->gradient, (Box){{0, 1}, place}),
                         sum = view_of(total, (Box){{0, 1}, own});
        add_plane(part->group.kernels, &layer, &sum);
    }
    return total;
}

/*
 * Returns the factor by which to subtract a vector of squared length `square`, where the gradient
 * is `slope` times that vector. A gradient longer than `step.clip` is shortened to that.
 */
static double clipped_rate(Step step, double slope, double square)
{
    const double length = fabs(slope) * sqrt(square);
    return step.rate * slope * (step.clip && length > step.clip ? step.clip / length : 1);
}

/*
 * Takes a clipped step for each lane's network. With K=1, the packed kernels can find each lane's
 * squared gradient, and then scale each lane by its own rate.
 */
static void update_lanes(const Strips *group, const cenn_plane *gradient, Step step, float *weights)
{
    const ptrdiff_t count = (ptrdiff_t)gradient->cols / group->lanes;
    const Shape row = {1, count, count};
    _Alignas(MAX_VECTOR_BYTES) float vector[MAX_LANES];
    group->kernels->packed_tap_sums(
        &(TapSums){row, 1, gradient->data, gradient->data, 1, 1, .sums = vector});
    for (ptrdiff_t t = 0; t < group->lanes; t++)
        vector[t] = (float)-clipped_rate(step, 1, vector[t]);
    const PackedLayer descent = {row,
                                 1,
                                 {{vector, gradient->data, 1}},
                                 .channels = 1,
                                 .per_lane = true,
                                 .result = LAYER_ADD};
    group->kernels->packed_layer(&descent, weights);
}

/*
 * Takes a step for one group. The gradient of its output is `slope` times the first passing grid.
 */
static void descend_networks(const Part *part, size_t group, double slope, Step step,
                             float *weights)
{
    const Kernels *kernels = part->group.kernels;
    const Stack stack = cenn_part_stack(part, group, weights);
    cenn_stack_backward(&stack, grid_at(part, PASSING), part->gradient.data, NULL);
    const cenn_plane *gradient = part->spec->stationary ? sum_layers(part) : &part->gradient;
    const cenn_plane own = cenn_plane_f32(weights_of(part, group, weights), 1, gradient->cols, 0);
    if (has_network_lanes(part))
        update_lanes(&part->group, gradient, step, own.data);
    else
        kernels->update(clipped_rate(step, slope, step.clip ? kernels->dot(gradient, gradient) : 0),
                        gradient, &own, &own);
}

/* Sets the features' gradients, and subtracts `rate` times the readout's gradient from `target`. */
static void descend_readout(const Part *part, const LossGradient loss_gradients[], double rate,
                            const float *weights, float *target)
{
    const Kernels *kernels = part->group.kernels;
    const cenn_plane readout = readout_of(part->spec, weights), *grads = &part->feature_grads;
    memset(grads->data, 0, grads->rows * grads->cols * sizeof(float));
    for (size_t i = 0; i < part->count; i++) {
        const LossGradient *own = &loss_gradients[i];
        const cenn_plane of_features = row_of(grads, i), features = row_of(&part->features, i);
        kernels->add_rows(&readout, own->count, own->which, own->slopes, &of_features);
        for (size_t c = 0; c < own->count; c++) {
            const cenn_plane row =
                cenn_plane_f32(target + own->which[c] * readout.cols, 1, readout.cols, 0);
            kernels->update(rate * own->slopes[c], &features, &row, &row);
        }
    }
}

/* Leaves the gradient of a group's output in the first passing grid. */
static void spread_features(const Part *part, size_t group)
{
    for (ptrdiff_t p = 0; p < output_planes(part); p++) {
        const cenn_batch grads = features_of(part, &part->feature_grads, group, p);
        cenn_zones_spread(&part->zones, &grads,
                          planes_after(&part->group, grid_at(part, PASSING), p));
    }
}

/* The images' gradients are added in order, so the sum does not depend on the number of sheets. */
static void descend_mixed(Part *part, const LossGradient loss_gradients[], Step step,
                          float *weights)
{
    const Strips *group = &part->group;
    const Stack stack = cenn_part_stack(part, 0, weights);
    const cenn_batch rows = {row_of(&part->image_gradients, 0), MIXED_BATCH,
                             part->image_gradients.stride};
    float *of_readout = part->readout_gradient.data;
    memset(of_readout, 0, part->readout_gradient.cols * sizeof(float));
    descend_readout(part, loss_gradients, -1, weights, of_readout);
    spread_features(part, 0);
    cenn_stack_backward(&stack, grid_at(part, PASSING), part->gradient.data, NULL);
    for (ptrdiff_t sheet = 0; sheet < group->sheets; sheet++)
        cenn_group_unpack(group, vectors_after(group, part->gradient.data, sheet * rows.pitch),
                          rows.pitch, &rows, (size_t)(sheet * group->lanes));
    add_images(group->kernels, &(cenn_batch){rows.first, part->count, rows.pitch});
    cenn_adam_step(&part->of_networks, step.rate, rows.first.data, part->networks.data);
    cenn_adam_step(&part->of_readout, step.readout_rate, of_readout,
                   weights + readout_offset(part->spec));
}

void cenn_part_descend(Part *part, const LossGradient loss_gradients[], Step step, float *weights)
{
    const cenn_classifier_spec *spec = part->spec;
    if (spec->mixed) {
        descend_mixed(part, loss_gradients, step, weights);
    } else if (spec->team) {
        descend_readout(part, loss_gradients, step.readout_rate / (double)feature_count(spec),
                        weights, weights + readout_offset(spec));
        for (size_t g = 0; g < part->groups; g++) {
            spread_features(part, g);
            descend_networks(part, g, 1, step, weights);
        }
    } else {
        const cenn_plane grad = numbers_of(&part->group, grid_at(part, PASSING));
        part->group.kernels->rescale(0, 1 / (double)(spec->rows * spec->cols), &part->images,
                                     &grad);
        descend_networks(part, 0, loss_gradients->slopes[0], step, weights);
    }
}
