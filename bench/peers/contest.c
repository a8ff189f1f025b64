#include "bench/peers/contest.h"

#include <cenn/machine.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/harness/harness.h"
#include "bench/harness/pinning.h"
#include "dispatch/runtime/os.h"
#include "solvers/views.h"

static const Peer *const peers[] = {
#ifdef PEER_GCC
    &peer_plain_gcc,
    &peer_plain_gcc_backward,
#endif
#ifdef PEER_CLANG
    &peer_plain_clang,
    &peer_plain_clang_backward,
#endif
#ifdef PEER_ONEDNN
    &peer_onednn,
    &peer_onednn_backward,
    &peer_depthwise,
    &peer_depthwise_backward,
#endif
#ifdef PEER_OPENCV
    &peer_opencv,
#endif
#ifdef PEER_HALIDE
    &peer_halide,
#endif
    NULL};

enum {
    PADDED_Y,
    PADDED_U,
    PADDED_SPARE,
    DELTA,
    OUT,
    PLANES
};

typedef struct {
    const Peer *peer;
    const Case *what;
    Problem problem;
} Row;

typedef struct {
    PeerProblem problem;
    cenn_plane planes[PLANES];
    float gradients[2][CENN_MAX_K * CENN_MAX_K];
    float *memory;
} Copies;

const Peer *peer_at(size_t index)
{
    return peers[index];
}

const char *peer_kernel(const Peer *peer)
{
    return peer->backward ? "layer_backward" : "layer_forward";
}

void describe_peer(const Peer *peer)
{
    char key[64];
    (void)snprintf(key, sizeof key, "peer:%s/%s", peer_kernel(peer), peer->name);
    harness_context(key, peer->version());
}

static bool create_copies(Copies *c, const Operands *o, bool backward)
{
    const size_t rows = o->y.rows, cols = o->y.cols, margin = PEER_MARGIN, huge_page = 2 << 20;
    const size_t stride = (size_t)round_up((ptrdiff_t)cols, PEER_MARGIN) + margin;
    const size_t spacing = (rows + 2 * margin + 1) * stride;
    const size_t bytes =
        (size_t)round_up((ptrdiff_t)(PLANES * spacing * sizeof(float)), (ptrdiff_t)huge_page);
    c->memory = aligned_alloc(huge_page, bytes);
    if (!c->memory)
        return false;
    cenn_os_prefer_huge_pages(c->memory, bytes);
    memset(c->memory, 0, bytes);
    cenn_plane *planes = c->planes;
    for (size_t p = 0; p < PLANES; p++)
        planes[p] = cenn_plane_f32(c->memory + p * spacing + margin * stride + margin, rows, cols,
                                   (ptrdiff_t)(p < DELTA ? stride : cols));
    copy_cells(&planes[PADDED_Y], &o->y, 0, 0);
    copy_cells(&planes[PADDED_U], &o->u, 0, 0);
    if (backward)
        o->kernels->activate_backward(o->layer.activation, &o->grad, &o->y_next, &planes[DELTA]);
    c->problem = (PeerProblem){(int)o->layer.a.rows,
                               (int)rows,
                               (int)cols,
                               (int)stride,
                               o->layer.a.data,
                               o->layer.b.data,
                               (float)o->layer.bias,
                               (float)o->layer.activation.slope,
                               o->y.data,
                               o->u.data,
                               planes[PADDED_Y].data,
                               planes[PADDED_U].data,
                               o->grad.data,
                               o->y_next.data,
                               planes[DELTA].data,
                               planes[PADDED_SPARE].data,
                               planes[OUT].data,
                               c->gradients[0],
                               c->gradients[1]};
    return true;
}

/* Peers add in other orders, so the last digits differ. Overwrites `theirs`. */
static bool is_near(const Kernels *kernels, const cenn_plane *ours, float *theirs, double tolerance)
{
    const cenn_plane difference =
        cenn_plane_f32(theirs, ours->rows, ours->cols, (ptrdiff_t)ours->cols);
    kernels->update(1, ours, &difference, &difference);
    return kernels->largest(&difference) <= tolerance * kernels->largest(ours);
}

static bool agrees(const Peer *peer, const Operands *o, Copies *c)
{
    if (peer->omits_output)
        o->kernels->activate(o->layer.activation, &c->planes[OUT], &c->planes[OUT]);
    return is_near(o->kernels, &o->out, c->problem.out, 1e-5) &&
           (!peer->backward || (is_near(o->kernels, &o->gradients.a, c->problem.grad_a, 1e-2) &&
                                is_near(o->kernels, &o->gradients.b, c->problem.grad_b, 1e-2)));
}

static void measure(HarnessState *state, const void *context)
{
    const Row *row = context;
    const Peer *peer = row->peer;
    Operands operands;
    Copies copies = {0};
    void *self = NULL;
    cenn_isa_select(row->problem.variant->name);
    pin_thread(0);
    if (operands_create(&operands, &row->problem, true) &&
        create_copies(&copies, &operands, peer->backward))
        self = peer->create(&copies.problem);
    if (self) {
        double seconds[2];
        harness_time(state, 2, (Work[]){{peer->run, self}, {row->what->run, &operands}}, seconds);
        peer->finish(self);
        const double cells = (double)(row->problem.rows * row->problem.cols) * peer->layers;
        const double taps = (double)(row->problem.k * row->problem.k);
        harness_counter(state, "GFLOP/s",
                        cells * taps * row->what->flops_per_tap / seconds[0] / 1e9);
        harness_counter(state, "cells/s", cells / seconds[0]);
        harness_counter(state, "x_cenn", seconds[1] * peer->layers / seconds[0]);
    }
    if (!self || !agrees(peer, &operands, &copies))
        harness_fail(state, self ? "the peer's results differ from cenn's"
                                 : "the peer could not be set up");
    free(copies.memory);
}

const char *register_contest(const char *name, const Peer *peer, const Case *what, Problem problem)
{
    if (problem.type != CENN_F32 || (problem.k != 3 && problem.k != 5) || problem.has_boundary ||
        problem.gap || problem.batch || problem.threads > 1)
        return "a peer takes f32, a K of 3 or 5, and nothing after the size";
    harness_register(name, measure, &(Row){peer, what, problem}, sizeof(Row));
    return NULL;
}
