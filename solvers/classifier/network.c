#include "solvers/classifier/network.h"

#include <stdlib.h>
#include <string.h>

#include "dispatch/variants.h"

enum {
    LINE = PADDED_MIN_COLS /* floats; one leads each plane, as the padding of its first row */
};

bool cenn_workspace_init(Workspace *workspace, const cenn_classifier_spec *spec, bool training)
{
    const size_t stride = padded_stride(spec->cols, (size_t)spec->k);
    const size_t cells = LINE + spec->rows * stride;
    const size_t outputs = training ? (size_t)spec->layers : 2,
                 planes = outputs + (training ? 3 : 1);
    float *memory = aligned_alloc(LINE * sizeof(float), planes * cells * sizeof(float));
    workspace->memory = memory;
    if (!memory)
        return false;
    memset(memory, 0, planes * cells * sizeof(float));

    workspace->spec = spec;
    workspace->kernels = cenn_kernels(CENN_F32);
    workspace->input = cenn_plane_f32(memory + LINE, spec->rows, spec->cols, (ptrdiff_t)stride);
    for (size_t t = 0; t < (size_t)spec->layers; t++) {
        workspace->outputs[t] = workspace->input;
        workspace->outputs[t].data = memory + LINE + (1 + t % outputs) * cells;
    }
    for (size_t g = 0; g < 2 && training; g++) {
        workspace->grads[g] = workspace->input;
        workspace->grads[g].data = memory + LINE + (1 + outputs + g) * cells;
    }
    return true;
}

void cenn_workspace_release(Workspace *workspace)
{
    free(workspace->memory);
}

void cenn_network_load(Workspace *workspace, const float *image)
{
    const cenn_classifier_spec *spec = workspace->spec;
    const cenn_plane pixels = cenn_plane_f32(image, spec->rows, spec->cols, (ptrdiff_t)spec->cols);
    const double scale = 1 / ((double)spec->foreground - spec->background);
    workspace->kernels->rescale(scale, -spec->background * scale, &pixels, &workspace->input);
}

static cenn_layer empty_layer(const cenn_classifier_spec *spec)
{
    const cenn_plane square = cenn_plane_f32(NULL, (size_t)spec->k, (size_t)spec->k, spec->k);
    return (cenn_layer){.a = square, .b = square, .activation.slope = spec->slope};
}

/* Points two templates at layer t's part of `weights`, and returns the index of its bias. */
static size_t find_layer(cenn_plane *a, cenn_plane *b, const float *weights, int t)
{
    const size_t taps = b->rows * b->cols, at = (size_t)t * (2 * taps + 1);
    a->data = t > 0 ? (float *)&weights[at - taps] : NULL;
    b->data = (float *)&weights[at];
    return at + taps;
}

float cenn_network_forward(Workspace *workspace, const float *weights)
{
    cenn_layer layer = empty_layer(workspace->spec);
    const cenn_plane *y = NULL;
    for (int t = 0; t < workspace->spec->layers; t++) {
        layer.bias = weights[find_layer(&layer.a, &layer.b, weights, t)];
        workspace->kernels->layer_forward_padded(&layer, y, &workspace->input,
                                                 &workspace->outputs[t]);
        y = &workspace->outputs[t];
    }
    return (float)workspace->kernels->mean(y);
}

void cenn_network_backward(Workspace *workspace, const float *weights, float *gradient)
{
    const cenn_classifier_spec *spec = workspace->spec;
    const cenn_plane *grad = &workspace->grads[spec->layers % 2];
    workspace->kernels->rescale(0, 1 / (double)(spec->rows * spec->cols), &workspace->input, grad);

    cenn_layer layer = empty_layer(spec);
    cenn_gradients gradients = {.a = layer.a, .b = layer.b};
    for (int t = spec->layers - 1; t >= 0; t--) {
        const size_t bias = find_layer(&layer.a, &layer.b, weights, t);
        find_layer(&gradients.a, &gradients.b, gradient, t);
        gradients.y = t > 0 ? workspace->grads[t % 2] : (cenn_plane){0};
        workspace->kernels->layer_backward(&layer, grad, &workspace->outputs[t],
                                           t > 0 ? &workspace->outputs[t - 1] : NULL,
                                           &workspace->input, &gradients);
        gradient[bias] = (float)gradients.bias;
        grad = &workspace->grads[t % 2];
    }
}
