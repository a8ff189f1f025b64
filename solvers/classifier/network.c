#include "solvers/classifier/network.h"

#include <stdlib.h>
#include <string.h>

#include "dispatch/cpu/variants.h"

enum {
    LINE = PADDED_MIN_COLS /* floats; one leads each plane, as the padding of its first row */
};

/* The planes are the input, two for outputs or gradients in passing, and the outputs kept. */
static cenn_plane plane_at(const Workspace *workspace, size_t index)
{
    cenn_plane plane = workspace->input;
    plane.data = (float *)plane.data + index * workspace->plane_cells;
    return plane;
}

bool cenn_workspace_init(Workspace *workspace, const cenn_classifier_spec *spec, bool training)
{
    const size_t stride = padded_stride(spec->cols, (size_t)spec->k);
    const size_t cells = LINE + spec->rows * stride;
    const size_t planes = 3 + (training ? networks_per_part(spec) * (size_t)spec->layers : 0);
    float *memory = aligned_alloc(LINE * sizeof(float), planes * cells * sizeof(float));
    *workspace = (Workspace){spec, cenn_kernels(CENN_F32), .plane_cells = cells,
                             .training = training, .memory = memory};
    if (!memory)
        return false;
    memset(memory, 0, planes * cells * sizeof(float));
    workspace->input = cenn_plane_f32(memory + LINE, spec->rows, spec->cols, (ptrdiff_t)stride);
    workspace->grad = plane_at(workspace, 1);
    return true;
}

void cenn_workspace_release(Workspace *workspace)
{
    free(workspace->memory);
}

void cenn_network_load(const Workspace *workspace, const float *image, const cenn_plane *target)
{
    const cenn_classifier_spec *spec = workspace->spec;
    const cenn_plane pixels = cenn_plane_f32(image, spec->rows, spec->cols, (ptrdiff_t)spec->cols);
    const double scale = 1 / ((double)spec->foreground - spec->background);
    workspace->kernels->rescale(scale, -spec->background * scale, &pixels, target);
}

cenn_plane cenn_network_output(const Workspace *workspace, size_t network, int layer)
{
    const size_t kept = network * (size_t)workspace->spec->layers + (size_t)layer;
    return plane_at(workspace, workspace->training ? 3 + kept : 1 + kept % 2);
}

static cenn_layer empty_layer(const cenn_classifier_spec *spec)
{
    const cenn_plane square = cenn_plane_f32(NULL, (size_t)spec->k, (size_t)spec->k, spec->k);
    return (cenn_layer){.a = square, .b = square, .activation.slope = spec->slope};
}

/* Points two templates at layer t's, whose B is at `weights`, and returns its bias. */
static float *find_layer(cenn_plane *a, cenn_plane *b, const float *weights, int t)
{
    const size_t taps = b->rows * b->cols;
    a->data = t > 0 ? (float *)weights - taps : NULL;
    b->data = (float *)weights;
    return (float *)weights + taps;
}

cenn_plane cenn_network_forward(const Workspace *workspace, size_t network, const float *weights)
{
    const cenn_classifier_spec *spec = workspace->spec;
    cenn_layer layer = empty_layer(spec);
    cenn_plane y[2] = {0};
    weights += network * weights_per_network(spec);
    for (int t = 0; t < spec->layers; t++) {
        layer.bias = *find_layer(&layer.a, &layer.b, weights + layer_offset(spec, t), t);
        y[t % 2] = cenn_network_output(workspace, network, t);
        workspace->kernels->layer_forward_padded(&layer, &y[1 - t % 2], &workspace->input,
                                                 &y[t % 2]);
    }
    return y[1 - spec->layers % 2];
}

void cenn_network_backward(const Workspace *workspace, size_t network, const float *weights,
                           float *gradient)
{
    const cenn_classifier_spec *spec = workspace->spec;
    const size_t count = weights_per_network(spec), taps = (size_t)spec->k * (size_t)spec->k;
    float share[2 * CENN_MAX_K * CENN_MAX_K + 1]; /* one layer's, of a stationary gradient */
    if (spec->stationary)
        memset(gradient, 0, count * sizeof *gradient);
    weights += network * count;

    cenn_layer layer = empty_layer(spec);
    cenn_gradients gradients = {.a = layer.a, .b = layer.b};
    for (int t = spec->layers - 1, turn = 0; t >= 0; t--, turn ^= 1) {
        const size_t offset = layer_offset(spec, t);
        find_layer(&layer.a, &layer.b, weights + offset, t);
        float *bias = find_layer(&gradients.a, &gradients.b,
                                 (spec->stationary ? share : gradient) + offset, t);
        const cenn_plane grad = plane_at(workspace, 1 + (size_t)turn),
                         y_next = cenn_network_output(workspace, network, t),
                         y = cenn_network_output(workspace, network, t > 0 ? t - 1 : 0);
        gradients.y = t > 0 ? plane_at(workspace, 2 - (size_t)turn) : (cenn_plane){0};
        workspace->kernels->layer_backward(&layer, &grad, &y_next, &y, &workspace->input,
                                           &gradients);
        *bias = (float)gradients.bias;
        for (size_t w = t > 0 ? 0 : taps; spec->stationary && w < count; w++)
            gradient[w] += share[w];
    }
}
