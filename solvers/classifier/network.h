/* One network's forward and backward passes over one image. */
#ifndef CENN_SOLVERS_CLASSIFIER_NETWORK_H
#define CENN_SOLVERS_CLASSIFIER_NETWORK_H

#include <cenn/classifier.h>
#include <stdbool.h>

#include "kernels/table.h"

/* One thread's planes, padded so that the forward pass meets no edge. */
typedef struct {
    const cenn_classifier_spec *spec;
    const Kernels *kernels;
    cenn_plane input, grads[2];
    cenn_plane outputs[CENN_MAX_LAYERS];
    void *memory;
} Workspace;

static inline size_t weights_per_network(const cenn_classifier_spec *spec)
{
    const size_t taps = (size_t)spec->k * (size_t)spec->k;
    return (size_t)spec->layers * (2 * taps + 1) - taps;
}

/* False if out of memory. Only a workspace made for `training` keeps what the backward pass needs.
 */
bool cenn_workspace_init(Workspace *workspace, const cenn_classifier_spec *spec, bool training);

void cenn_workspace_release(Workspace *workspace);

void cenn_network_load(Workspace *workspace, const float *image);

/* The decision for the image loaded last. */
float cenn_network_forward(Workspace *workspace, const float *weights);

/* The gradient of that decision, laid out as the weights are. */
void cenn_network_backward(Workspace *workspace, const float *weights, float *gradient);

#endif
