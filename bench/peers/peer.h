/* Another library's way to do a layer: f32, one thread, a boundary of 0. */
#ifndef CENN_BENCH_PEERS_PEER_H
#define CENN_BENCH_PEERS_PEER_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    PEER_MARGIN = 16 /* a cache line, so that padded rows stay aligned */
};

/* Grids are contiguous. Their padded copies have PEER_MARGIN zeros on every side. */
typedef struct {
    int k, rows, cols, padded_stride;
    const float *a, *b;
    float bias, slope;
    const float *y, *u, *padded_y, *padded_u;
    const float *grad, *y_next, *delta; /* of the backward layer */
    float *padded_spare;
    float *out; /* y_next, or the gradient of y */
    float *grad_a, *grad_b;
} PeerProblem;

/* Only `run` is timed: a peer may lay its data out as it likes, and finish its results later. */
typedef struct {
    const char *name;
    bool backward;
    bool omits_output; /* `out` still needs σ */
    int layers;        /* that one call does */
    const char *(*version)(void);
    void *(*create)(const PeerProblem *problem); /* NULL on failure */
    void (*run)(void *self, size_t calls);
    void (*finish)(void *self); /* stores the results, and frees `self` */
} Peer;

extern const Peer peer_plain_gcc, peer_plain_gcc_backward, peer_plain_clang,
    peer_plain_clang_backward, peer_onednn, peer_onednn_backward, peer_depthwise,
    peer_depthwise_backward, peer_opencv, peer_halide;

#ifdef __cplusplus
}

#include <exception>
#include <memory>

/* From a class with version(), a constructor, run() and finish(). */
template <class Self> constexpr Peer peer_of(const char *name, bool backward, int layers) noexcept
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
            [](void *self) { std::unique_ptr<Self>(static_cast<Self *>(self))->finish(); }};
}
#endif

#endif
