/* Another library's way to do a layer: one thread, a boundary of 0. */
#ifndef CENN_BENCH_PEERS_PEER_H
#define CENN_BENCH_PEERS_PEER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    PEER_CHANNELS = 16,      /* layers a call of a depthwise convolution */
    PEER_BYTE_CHANNELS = 64, /* likewise a cache line of them */
    PEER_MARGIN = 16         /* a cache line, so that padded rows stay aligned */
};

/*
 * Grids are contiguous, and those of further layers follow. The padded copies, which are only for
 * peers of one layer, have PEER_MARGIN zeros on every side.
 */
typedef struct {
    int k, rows, cols, padded_stride;
    const float *a, *b;
    float bias, slope;
    const float *y, *u, *padded_y, *padded_u;
    const float *grad, *y_next, *delta; /* of the backward layer */
    float *padded_spare;
    float *out;             /* y_next, or the gradient of y */
    float *grad_a, *grad_b; /* of the first layer */
    struct { /* of an 8-bit peer: out = (weights ⋆ cells + bias) / 2^shift, rounded and clipped */
        const int8_t *weights;
        int32_t bias;
        int shift;
        const uint8_t *cells;
        uint8_t *out;
    } bytes;
} PeerProblem;

typedef enum {
    PEER_FLOATS,
    PEER_INT8,
    PEER_UINT8
} PeerCells;

/* Only `run` is timed: a peer may lay its data out as it likes, and store its results later. */
typedef struct {
    const char *name;
    bool backward;
    bool omits_output; /* `out` still needs σ */
    int layers;        /* that one call does */
    const char *(*version)(void);
    void *(*create)(const PeerProblem *problem); /* NULL on failure */
    void (*run)(void *self, size_t calls);
    /* Writes out the results, and returns the implementation chosen or "". NULL if `run` does. */
    const char *(*store)(void *self);
    void (*destroy)(void *self);
    PeerCells cells;
} Peer;

extern const Peer peer_plain_gcc, peer_plain_gcc_backward, peer_plain_clang,
    peer_plain_clang_backward, peer_onednn, peer_onednn_backward, peer_depthwise,
    peer_depthwise_backward, peer_opencv, peer_halide, peer_xnnpack, peer_xnnpack_depthwise,
    peer_depthwise_bytes, peer_opencv_bytes, peer_xnnpack_bytes;

#ifdef __cplusplus
}

#include <exception>

/* From a class with version(), a constructor, run() and store(). */
template <class Self>
constexpr Peer peer_of(const char *name, bool backward, int layers,
                       PeerCells cells = PEER_FLOATS) noexcept
{
    return {name,
            backward,
            !backward,
            layers,
            Self::version,
            [](const PeerProblem *problem) -> void * {
                try {
                    return new Self(*problem);
                } catch (const std::exception &) {
                    return nullptr;
                }
            },
            [](void *self, size_t calls) {
                while (calls--)
                    static_cast<Self *>(self)->run();
            },
            [](void *self) -> const char * { return static_cast<Self *>(self)->store(); },
            [](void *self) { delete static_cast<Self *>(self); },
            cells};
}
#endif

#endif
