#include "bench/solvers/rows.h"

#include <cenn/cenn.h>
#include <stdlib.h>

#include "bench/harness/check.h"
#include "bench/harness/pinning.h"
#include "bench/peers/plain/committee.h"
#include "solvers/views.h"

enum {
    LOAD = 4, /* α: too high to be learned, so that every run takes all of its steps */
    PATTERN_STEPS = 50000,
    CHECKED_STEPS = 16 /* later on, rounding leads the two runs apart */
};

typedef struct {
    Problem problem;
    cenn_committee_options options;
    cenn_plane patterns, weights;
    int *labels;
    cenn_committee_outcome outcome;
    cenn_status status;
    float plain_weights[PLAIN_MAX_HIDDEN * PLAIN_INPUTS];
} Training;

static void run_solver(void *context, size_t calls)
{
    Training *t = context;
    while (calls-- && !t->status)
        t->status =
            cenn_committee_train(&t->options, &t->patterns, t->labels, &t->weights, &t->outcome);
}

static void run_plain(void *context, size_t calls)
{
#if CENN_HAVE_PEERS
    Training *t = context;
    while (calls--)
        plain_committee(&t->options, t->patterns.data, t->labels, (int)t->patterns.rows,
                        (int)t->weights.rows, t->plain_weights);
#else
    (void)context, (void)calls;
#endif
}

static bool has_plain_peer(const Problem *p)
{
    return CENN_HAVE_PEERS && p->type == CENN_F32 && p->cols == PLAIN_INPUTS &&
           p->k <= PLAIN_MAX_HIDDEN && p->k % 2 && p->batch <= PLAIN_MAX_BATCH &&
           p->rows == LOAD * p->k * PLAIN_INPUTS;
}

static bool plain_agrees(HarnessState *state, Training t)
{
    const cenn_plane got = cenn_plane_f32(t.plain_weights, t.problem.k, PLAIN_INPUTS, PLAIN_INPUTS);
    t.options.max_steps = CHECKED_STEPS;
    run_solver(&t, 1);
    run_plain(&t, 1);
    return check_error(state, largest_error(&t.weights, &got), CENN_F32,
                       (size_t)CHECKED_STEPS * PLAIN_INPUTS);
}

/* The nodes of a search that would try every prime vector of every pattern. */
static double whole_tree(int hidden, int batch)
{
    double primes = 1, level = 1, nodes = 0;
    for (int chosen = 0; chosen <= hidden / 2; chosen++)
        primes = primes * (hidden - chosen) / (chosen + 1);
    for (int depth = 0; depth < batch; depth++)
        nodes += level *= primes;
    return nodes;
}

static void time_training(HarnessState *state, Training *t)
{
    const bool compared = has_plain_peer(&t->problem);
    if (compared && !plain_agrees(state, *t))
        return;
    double seconds[2];
    pin_thread(0);
    harness_time(state, 1 + compared, (Work[]){{run_solver, t}, {run_plain, t}}, seconds);
    const double steps = (double)t->outcome.steps;
    harness_counter(state, "steps/s", steps / seconds[0]);
    if (compared)
        harness_counter(state, "x_plain_C", seconds[1] / seconds[0]);
    if (t->options.rule == CENN_RULE_MADATRON && steps > 0) {
        harness_counter(state, "nodes/step", (double)t->outcome.nodes / steps);
        harness_counter(state, "whole_tree", whole_tree((int)t->problem.k, t->options.batch));
    }
}

static void measure(HarnessState *state, const void *context)
{
    Training t = *(const Training *)context;
    const Problem *p = &t.problem;
    const cenn_plane all = {calloc((p->rows + p->k) * p->cols, cell_bytes(p->type)), p->type,
                            p->rows + p->k, p->cols, (ptrdiff_t)p->cols};
    t.labels = calloc(p->rows, sizeof *t.labels);
    t.status = CENN_ERROR_MEMORY;
    if (all.data && t.labels) {
        t.weights = t.patterns = all;
        t.weights.rows = p->k;
        t.patterns.rows = p->rows;
        t.patterns.data = bytes_at(&all, (ptrdiff_t)p->k, 0);
        cenn_isa_select(p->variant->name);
        t.status = cenn_gaussian_patterns(1, &t.patterns, t.labels);
    }
    if (!t.status)
        time_training(state, &t);
    if (t.status)
        harness_fail(state, cenn_status_message(t.status));
    free(all.data);
    free(t.labels);
}

static const char *register_rule(const char *name, Problem p, cenn_rule rule)
{
    Training t = {.options = CENN_COMMITTEE_OPTIONS_INIT};
    const size_t largest_batch = rule == CENN_RULE_MADALINE ? 1 : CENN_MAX_BATCH;
    if (!p.batch)
        p.batch = rule == CENN_RULE_MADALINE ? 1 : (size_t)t.options.batch;
    if (p.k % 2 == 0 || p.k > CENN_MAX_HIDDEN || p.batch > largest_batch)
        return "it takes an odd K of hidden units, and a batch that its rule allows";
    if (p.has_boundary || p.gap || p.threads > 1)
        return "a committee takes no boundary, no gap and no threads";
    if (!p.rows) {
        p.rows = LOAD * p.k * PLAIN_INPUTS;
        p.cols = PLAIN_INPUTS;
    }
    t.problem = p;
    t.options.rule = rule;
    t.options.batch = (int)p.batch;
    t.options.max_steps = PATTERN_STEPS / p.batch;
    harness_register(name, measure, &t, sizeof t);
    return NULL;
}

const char *register_madaline(const char *name, Problem problem)
{
    return register_rule(name, problem, CENN_RULE_MADALINE);
}

const char *register_madatron(const char *name, Problem problem)
{
    return register_rule(name, problem, CENN_RULE_MADATRON);
}
