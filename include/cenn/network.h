/*
 * A network of several layers, applied to a batch. Starting from y = 0, each layer t computes
 *
 *     y ← σ(A[t] ⋆ y + B[t] ⋆ u + bias[t])
 *
 * with the piecewise-linear σ. The rules of <cenn/batch.h> hold, and nothing is allocated.
 *
 * y may have C channels and u may have Cu. Each channel of the new y then has its own bias, and a
 * template for every channel of y and of u. A batch holds a plane for each channel, image after
 * image, as a dense (N, C, H, W) array does. So u has N · Cu planes, and the output has N · C.
 *
 * No result depends on the variant or the threads. With one channel, the output is bit-identical to
 * that of repeated calls of cenn_layer_forward. The gradient of u is bit-identical to the sum of
 * cenn_layer_backward's, from the last layer to the first. The gradients of the weights may be
 * rounded differently from those of single calls.
 */
#ifndef CENN_NETWORK_H
#define CENN_NETWORK_H

#include "batch.h"

#define CENN_MAX_CHANNELS 64

typedef struct cenn_network {
    size_t size;
    int layers, k;
    const void *a, *b; /* layers × C × C × K × K and layers × C × Cu × K × K, of the batch's type */
    const void *bias; /* layers × C, likewise */
    double slope;
    /* A[0] sees only the boundary, so it is ignored unless the boundary is fixed and not 0. */
    cenn_boundary boundary;
    int keep;                  /* if 0, the forward pass saves nothing for a backward pass */
    cenn_pool *pool;           /* may be NULL */
    int channels, in_channels; /* C and Cu, up to CENN_MAX_CHANNELS; 0 stands for 1 */
} cenn_network;

// clang-format off
#define CENN_NETWORK_INIT \
    {sizeof(cenn_network), 0, 0, NULL, NULL, NULL, 0.01, {CENN_BOUNDARY_FIXED, 0}, 1, NULL, 1, 1}
// clang-format on

/*
 * The gradients of the weights are laid out like the network's weights, and summed over the batch.
 * Any gradient whose pointer is NULL is skipped.
 */
typedef struct cenn_network_gradients {
    size_t size;
    void *a, *b, *bias;
    cenn_batch u;
} cenn_network_gradients;

// clang-format off
#define CENN_NETWORK_GRADIENTS_INIT \
    {sizeof(cenn_network_gradients), NULL, NULL, NULL, {CENN_NO_PLANE, 0, 0}}
// clang-format on

/*
 * Computes the size of the workspace that a batch shaped like `u` needs with the variant in use. It
 * reads no cells or weights, so their pointers may be NULL.
 *
 * Each thread needs 2C + Cu + 1 planes for up to 16 images. With `keep`, each image also needs
 * planes for u and for every layer, and a copy of the weights. With channels, that becomes 16
 * copies if the image is large or the batch is small.
 */
CENN_API cenn_status cenn_network_workspace(const cenn_network *network, const cenn_batch *u,
                                            size_t *bytes);

/*
 * Runs the network on `u`. The workspace needs no alignment and no clearing, and may be reused. If
 * it is too small, the call returns CENN_ERROR_WORKSPACE.
 */
CENN_API cenn_status cenn_network_forward(const cenn_network *network, const cenn_batch *u,
                                          const cenn_batch *output, void *workspace, size_t bytes);

/*
 * Takes grad = ∂loss/∂output, and overwrites the requested gradients. The weights and the workspace
 * must be unchanged since a forward call with `keep`, in this process and at the same address. The
 * call may be repeated on one workspace, but not concurrently. It returns CENN_ERROR_WORKSPACE if
 * the workspace holds no forward pass of a network like this one.
 */
CENN_API cenn_status cenn_network_backward(const cenn_network *network, const cenn_batch *grad,
                                           const cenn_network_gradients *gradients, void *workspace,
                                           size_t bytes);

#endif
