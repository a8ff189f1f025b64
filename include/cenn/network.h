/*
 * A whole network over a batch: from y = 0, for each layer t,
 *
 *     y ← σ(A[t] ⋆ y + B[t] ⋆ u + bias[t])
 *
 * with the piecewise-linear σ. The rules of <cenn/batch.h> hold, and nothing is allocated.
 *
 * y may have C channels and u may have Cu. Each channel of the new y then has a bias of its own,
 * and a template for every channel of y and of u. A batch holds a plane for each channel, image
 * after image: u has N · Cu planes, and the output N · C. A dense (N, C, H, W) array is such a
 * batch.
 *
 * No result depends on the variant or the threads. With one channel, an image's output has the bits
 * of cenn_layer_forward, layer by layer, and its gradient those of cenn_layer_backward's, added
 * from the last layer to the first. The weights' gradients may round otherwise than those of single
 * calls.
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
    cenn_boundary boundary; /* A[0] sees only this, and is ignored unless it is fixed and not 0 */
    int keep;               /* 0: keep nothing for a backward pass */
    cenn_pool *pool;        /* may be NULL */
    int channels, in_channels; /* C and Cu, up to CENN_MAX_CHANNELS; 0 stands for 1 */
} cenn_network;

// clang-format off
#define CENN_NETWORK_INIT \
    {sizeof(cenn_network), 0, 0, NULL, NULL, NULL, 0.01, {CENN_BOUNDARY_FIXED, 0}, 1, NULL, 1, 1}
// clang-format on

/* Laid out as the network's own, and summed over the batch. Any may be NULL, or absent. */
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
 * The size of the workspace for a batch like `u`, with the variant in use. It reads no data, and
 * those pointers may be NULL. Each thread needs 2C + Cu + 1 planes of up to 16 images. With
 * `keep`, each image also needs its planes for u and for each layer, and a copy of the weights. An
 * image with channels needs 16 copies if it is large, or the batch is small.
 */
CENN_API cenn_status cenn_network_workspace(const cenn_network *network, const cenn_batch *u,
                                            size_t *bytes);

/*
 * The workspace needs no alignment and no clearing, and may serve call after call. One that is too
 * small is CENN_ERROR_WORKSPACE.
 */
CENN_API cenn_status cenn_network_forward(const cenn_network *network, const cenn_batch *u,
                                          const cenn_batch *output, void *workspace, size_t bytes);

/*
 * Given grad = ∂loss/∂output, overwrites the gradients asked for. The weights and the workspace
 * must be as a forward call with `keep` had them, in this process and at the same address. It may
 * be called again on them, but not twice at once. A workspace that holds no such pass of a network
 * like this one is CENN_ERROR_WORKSPACE.
 */
CENN_API cenn_status cenn_network_backward(const cenn_network *network, const cenn_batch *grad,
                                           const cenn_network_gradients *gradients, void *workspace,
                                           size_t bytes);

#endif
