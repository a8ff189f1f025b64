/* The forward and backward passes of a part's networks over one image. */
#ifndef CENN_SOLVERS_CLASSIFIER_NETWORK_H
#define CENN_SOLVERS_CLASSIFIER_NETWORK_H

#include <stdbool.h>

#include "kernels/table.h"
#include "solvers/classifier/layout.h"

/* One thread's planes, padded so that the forward pass meets no edge. */
typedef struct {
    const cenn_classifier_spec *spec;
    const Kernels *kernels;
    cenn_plane input;
    cenn_plane grad; /* for the caller to fill: the gradient of a network's last output */
    size_t plane_cells;
    bool training;
    void *memory;
} Workspace;

/* False if out of memory. Only a workspace for `training` keeps every layer's output. */
bool cenn_workspace_init(Workspace *workspace, const cenn_classifier_spec *spec, bool training);

void cenn_workspace_release(Workspace *workspace);

/* Maps an image's background to 0 and its foreground to 1. */
void cenn_network_load(const Workspace *workspace, const float *image, const cenn_plane *target);

cenn_plane cenn_network_output(const Workspace *workspace, size_t network, int layer);

/* Returns the last output for the workspace's input. `weights` are the part's. */
cenn_plane cenn_network_forward(const Workspace *workspace, size_t network, const float *weights);

/* Uses `grad` up. The gradient is laid out as one network's weights are. */
void cenn_network_backward(const Workspace *workspace, size_t network, const float *weights,
                           float *gradient);

#endif
