#include "bench/solvers/rows.h"

#include <cenn/cenn.h>
#include <stdlib.h>

#include "bench/harness/pinning.h"
#include "bench/roofline/roofline.h"
#include "solvers/random.h"
#include "solvers/views.h"

enum {
    LAYERS = 10,
    LAYERS_WITH_CHANNELS = 4, /* as each takes so much longer */
    IMAGES = 64
};

typedef enum {
    FORWARD,
    BOTH_PASSES
} Passes;

typedef struct {
    Problem problem;
    Passes passes;
    int layers;
    cenn_plane numbers; /* u, y, the output, the weights and their gradients */
    cenn_batch u, y, output;
    cenn_network network;
    cenn_network_gradients gradients;
    void *workspace;
    size_t bytes;
    cenn_status status;
} Row;

static void run(void *context, size_t calls)
{
    Row *r = context;
    while (calls-- && !r->status) {
        r->status = cenn_network_forward(&r->network, &r->u, &r->output, r->workspace, r->bytes);
        if (r->passes == BOTH_PASSES && !r->status)
            r->status =
                cenn_network_backward(&r->network, &r->y, &r->gradients, r->workspace, r->bytes);
    }
}

static cenn_status prepare(Row *r)
{
    const Problem *p = &r->problem;
    const size_t planes = p->batch * p->channels;
    const ptrdiff_t cells = round_up((ptrdiff_t)(planes * p->rows * p->cols), MAX_LANES),
                    taps = (ptrdiff_t)((size_t)r->layers * p->channels * p->channels * p->k * p->k);
    const size_t count = (size_t)round_up(3 * cells + 6 * taps, MAX_LANES);
    r->numbers = (cenn_plane){aligned_alloc(MAX_VECTOR_BYTES, count * cell_bytes(p->type)), p->type,
                              1, count, 0};
    if (!r->numbers.data)
        return CENN_ERROR_MEMORY;
    Random random = {0};
    for (size_t n = 0; n < count; n++)
        set_value(&r->numbers, 0, n,
                  random_signed(&random) /
                      (n < 3 * (size_t)cells ? 1 : (double)p->k * sqrt((double)p->channels)));
    cenn_batch *const batches[] = {&r->u, &r->y, &r->output};
    void *sets[6];
    for (ptrdiff_t b = 0; b < 3; b++)
        *batches[b] = cenn_batch_of((cenn_plane){bytes_at(&r->numbers, 0, b * cells), p->type,
                                                 p->rows, p->cols, (ptrdiff_t)p->cols},
                                    planes);
    for (ptrdiff_t s = 0; s < 6; s++)
        sets[s] = bytes_at(&r->numbers, 0, 3 * cells + s * taps);
    r->network = (cenn_network){sizeof r->network,
                                r->layers,
                                (int)p->k,
                                sets[0],
                                sets[1],
                                sets[2],
                                0.01,
                                p->boundary,
                                .keep = r->passes == BOTH_PASSES,
                                .channels = (int)p->channels,
                                .in_channels = (int)p->channels};
    r->gradients = (cenn_network_gradients){sizeof r->gradients, sets[3], sets[4], .bias = sets[5]};
    cenn_status status = p->threads > 1 ? cenn_pool_open(p->threads, &r->network.pool) : CENN_OK;
    if (status)
        return status;
    status = cenn_network_workspace(&r->network, &r->u, &r->bytes);
    r->workspace = status ? NULL : malloc(r->bytes);
    return status || r->workspace ? status : CENN_ERROR_MEMORY;
}

static void measure(HarnessState *state, const void *context)
{
    Row r = *(const Row *)context;
    /* The first layer has no A, and passes no gradient back. */
    const double flops_per_tap[] = {4 * r.layers - 2, 10 * r.layers - 6};
    const Problem *p = &r.problem;
    cenn_isa_select(p->variant->name);
    pin_unless_shared(p->threads);
    r.status = prepare(&r);
    if (!r.status) {
        const Timing timing = time_beside_limits(state, p, (Work){run, &r}, (Work){0}, NULL);
        const double taps = (double)(p->batch * p->rows * p->cols) *
                            (double)(p->channels * p->channels * p->k * p->k);
        count_flops(state, p, timing, flops_per_tap[r.passes] * taps);
        harness_counter(state, "images/s", (double)p->batch / timing.own);
        harness_counter(state, "cells/s", (double)(p->batch * p->rows * p->cols) / timing.own);
    }
    if (r.status)
        harness_fail(state, cenn_status_message(r.status));
    cenn_pool_close(r.network.pool);
    free(r.numbers.data);
    free(r.workspace);
}

static const char *register_passes(const char *name, Problem problem, Passes passes)
{
    const char *fault = stencil_fault(&problem, true);
    if (fault || problem.gap)
        return fault ? fault : "a batch call's rows take no gap";
    if (!problem.batch)
        problem.batch = IMAGES;
    const int layers = problem.channels > 1 ? LAYERS_WITH_CHANNELS : LAYERS;
    if (!problem.channels)
        problem.channels = 1;
    harness_register(name, measure, &(Row){problem, passes, .layers = layers}, sizeof(Row));
    return NULL;
}

const char *register_network_forward(const char *name, Problem problem)
{
    return register_passes(name, problem, FORWARD);
}

const char *register_network_both(const char *name, Problem problem)
{
    return register_passes(name, problem, BOTH_PASSES);
}
