/*
 * The 8-bit layer beside a peer. No peer can add two correlations before it narrows them, so both
 * sides take one template, and each does all the work from bytes to bytes.
 */
#include <cenn/machine.h>
#include <stdlib.h>

#include "bench/harness/pinning.h"
#include "bench/kernels/fixed.h"
#include "bench/peers/contest.h"

typedef struct {
    const Peer *peer;
    Problem problem;
} Row;

/* The peers round to the nearest level where cenn rounds down, so theirs may be one higher. */
static bool agrees(const FixedOperands *o, const uint8_t *theirs, size_t cells)
{
    const uint8_t *own = o->out.data, flip = o->out.type == CENN_FIXED_I8 ? 0x80 : 0;
    for (size_t c = 0; c < cells; c++) {
        const int excess = (theirs[c] ^ flip) - (own[c] ^ flip);
        if (excess != 0 && excess != 1)
            return false;
    }
    return true;
}

static void compete(HarnessState *state, const Row *row, void *self, FixedOperands *o,
                    const uint8_t *theirs)
{
    const size_t cells = o->out.count * o->out.rows * o->out.cols;
    run_fixed_layer(o, 1);
    row->peer->run(self, 1);
    harness_label(state, row->peer->store(self));
    if (!agrees(o, theirs, cells)) {
        harness_fail(state, "wrong results: a cell differs by more than its rounding");
        return;
    }
    double seconds[2];
    harness_time(state, 2, (Work[]){{row->peer->run, self}, {run_fixed_layer, o}}, seconds);
    count_contest(state, &row->problem, (double)cells, 2, seconds);
}

static void measure(HarnessState *state, const void *context)
{
    const Row *row = context;
    const Problem problem = in_strips(row->problem, (size_t)row->peer->layers);
    const cenn_fixed_type type = row->peer->cells == PEER_INT8 ? CENN_FIXED_I8 : CENN_FIXED_U8;
    FixedOperands own;
    Operands spare = {0}; /* for the peer's results, on huge pages like cenn's */
    void *self = NULL;
    cenn_isa_select(problem.variant->name);
    pin_thread(0);
    if (fixed_operands_create(&own, &problem, type) && operands_create(&spare, &problem, false)) {
        const PeerProblem task = {(int)problem.k, (int)problem.rows, (int)problem.cols,
                                  .bytes = {own.settings.a, own.settings.bias, own.settings.shift,
                                            own.y.data, spare.out.data}};
        self = row->peer->create(&task);
    }
    if (self) {
        compete(state, row, self, &own, spare.out.data);
        row->peer->destroy(self);
    } else {
        harness_fail(state, "the peer could not be set up");
    }
    operands_destroy(&spare);
    fixed_operands_destroy(&own);
}

const char *register_fixed_contest(const char *name, const Peer *peer, Problem problem)
{
    if (!problem.is_fixed || problem.k < 3 || problem.k > 7 || problem.has_boundary ||
        problem.gap || problem.batch || problem.threads > 1)
        return "this peer takes i8, a K of 3, 5 or 7, and nothing after the size";
    harness_register(name, measure, &(Row){peer, problem}, sizeof(Row));
    return NULL;
}
