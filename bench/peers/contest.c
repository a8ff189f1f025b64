#include "bench/peers/contest.h"

#include <cenn/machine.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/harness/check.h"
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
    &peer_depthwise_bytes,
#endif
#ifdef PEER_OPENCV
    &peer_opencv,
    &peer_opencv_bytes,
#endif
#ifdef PEER_XNNPACK
    &peer_xnnpack,
    &peer_xnnpack_depthwise,
    &peer_xnnpack_bytes,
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

enum {
    LEAST_STRIP_ROWS = 16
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
    if (peer->cells != PEER_FLOATS)
        return "correlate";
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
    const cenn_plane y = whole_batch(o, o->y), u = whole_batch(o, o->u),
                     grad = whole_batch(o, o->grad), y_next = whole_batch(o, o->y_next);
    const size_t rows = y.rows, cols = o->y.cols, margin = PEER_MARGIN, huge_page = 2 << 20;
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
    copy_cells(&planes[PADDED_Y], &y, 0, 0);
    copy_cells(&planes[PADDED_U], &u, 0, 0);
    if (backward)
        o->kernels->activate_backward(o->layer.activation, &grad, &y_next, &planes[DELTA]);
    c->problem = (PeerProblem){(int)o->layer.a.rows,
                               (int)o->y.rows,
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
                               .grad_b = c->gradients[1]};
    return true;
}

static bool agrees(HarnessState *state, const Peer *peer, const Operands *o, Copies *c)
{
    const size_t k = o->layer.a.rows;
    const cenn_plane out = whole_batch(o, o->out);
    if (peer->omits_output)
        o->kernels->activate(o->layer.activation, &c->planes[OUT], &c->planes[OUT]);
    bool sound = check_error(state, largest_error(&out, &c->planes[OUT]), CENN_F32, 2 * k * k);
    for (size_t t = 0; t < 2 && peer->backward && sound; t++) {
        const cenn_plane got = cenn_plane_f32(c->gradients[t], k, k, (ptrdiff_t)k);
        sound = check_error(state, largest_error(t ? &o->gradients.b : &o->gradients.a, &got),
                            CENN_F32, o->y.rows * o->y.cols);
    }
    return sound;
}

void count_contest(HarnessState *state, const Problem *problem, double cells, int flops_per_tap,
                   const double seconds[2])
{
    const double rate = cells / seconds[0], taps = (double)(problem->k * problem->k);
    harness_counter(state, "s/call", (double)(problem->rows * problem->cols) / rate);
    harness_counter(state, "GFLOP/s", rate * taps * flops_per_tap / 1e9);
    harness_counter(state, "cells/s", rate);
    harness_counter(state, "x_cenn", seconds[1] / seconds[0]);
}

static void compete(HarnessState *state, const Row *row, void *self, Operands *o, Copies *copies)
{
    const Peer *peer = row->peer;
    run_batch(&(GridByGrid){row->what->run, o}, 1); /* which leaves the first layer's gradients */
    peer->run(self, 1);
    harness_label(state, peer->store ? peer->store(self) : "");
    if (!agrees(state, peer, o, copies))
        return;
    double seconds[2];
    harness_time(
        state, 2,
        (Work[]){{peer->run, self}, {o->batch > 1 ? row->what->batched : row->what->run, o}},
        seconds);
    count_contest(state, &row->problem, (double)(o->batch * o->y.rows * o->y.cols),
                  row->what->flops_per_tap, seconds);
}

Problem in_strips(Problem p, size_t count)
{
    const size_t least = p.rows < LEAST_STRIP_ROWS ? p.rows : LEAST_STRIP_ROWS;
    p.batch = count;
    p.rows = p.rows / count > least ? p.rows / count : least;
    return p;
}

static void measure(HarnessState *state, const void *context)
{
    const Row *row = context;
    const Problem problem = in_strips(row->problem, (size_t)row->peer->layers);
    Operands operands;
    Copies copies = {0};
    void *self = NULL;
    cenn_isa_select(problem.variant->name);
    pin_thread(0);
    if (operands_create(&operands, &problem, true) &&
        create_copies(&copies, &operands, row->peer->backward))
        self = row->peer->create(&copies.problem);
    if (self) {
        compete(state, row, self, &operands, &copies);
        row->peer->destroy(self);
    } else {
        harness_fail(state, "the peer could not be set up");
    }
    free(copies.memory);
}

const char *register_contest(const char *name, const Peer *peer, const Case *what, Problem problem)
{
    if (problem.type != CENN_F32 || problem.is_fixed || (problem.k != 3 && problem.k != 5) ||
        problem.has_boundary || problem.gap || problem.batch || problem.threads > 1)
        return "a peer takes f32, a K of 3 or 5, and nothing after the size";
    harness_register(name, measure, &(Row){peer, what, problem}, sizeof(Row));
    return NULL;
}
