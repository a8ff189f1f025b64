#include "bench/solvers/learning.h"

#include <cenn/cenn.h>
#include <stdio.h>

#include "bench/harness/harness.h"
#include "bench/harness/pinning.h"
#include "bench/peers/plain/committee.h"

enum {
    LOAD = 4, /* α: too high to be learned, so that every run takes all of its steps */
    PATTERN_STEPS = 50000
};

typedef struct {
    const Variant *variant;
    int hidden, batch;
} Row;

typedef struct {
    Row row;
    int count, steps, plain_errors;
    float patterns[PLAIN_MAX_PATTERNS][PLAIN_INPUTS], weights[PLAIN_MAX_HIDDEN][PLAIN_INPUTS];
    int labels[PLAIN_MAX_PATTERNS];
    cenn_committee_outcome outcome;
} Run;

static cenn_plane patterns_of(const Run *run)
{
    return cenn_plane_f32(*run->patterns, (size_t)run->count, PLAIN_INPUTS, PLAIN_INPUTS);
}

static void run_solver(void *context, size_t calls)
{
    Run *run = context;
    const cenn_plane patterns = patterns_of(run);
    const cenn_plane weights =
        cenn_plane_f32(*run->weights, (size_t)run->row.hidden, PLAIN_INPUTS, PLAIN_INPUTS);
    cenn_committee_options options = CENN_COMMITTEE_OPTIONS_INIT;
    options.rule = run->row.batch == 1 ? CENN_RULE_MADALINE : CENN_RULE_MADATRON;
    options.batch = run->row.batch;
    options.max_steps = (uint64_t)run->steps;
    while (calls--)
        cenn_committee_train(&options, &patterns, run->labels, &weights, &run->outcome);
}

static void run_plain(void *context, size_t calls)
{
#if CENN_HAVE_PEERS
    Run *run = context;
    while (calls--)
        run->plain_errors = plain_committee(*run->patterns, run->labels, run->count,
                                            run->row.hidden, run->row.batch, run->steps);
#else
    (void)context, (void)calls;
#endif
}

/* Of a search that tries every prime vector of every pattern. */
static double whole_tree(Row row)
{
    double primes = 1, level = 1, nodes = 0;
    for (int chosen = 0; chosen <= row.hidden / 2; chosen++)
        primes = primes * (row.hidden - chosen) / (chosen + 1);
    for (int depth = 0; depth < row.batch; depth++)
        nodes += level *= primes;
    return nodes;
}

static void measure(HarnessState *state, const void *context)
{
    static Run run;
    run = (Run){.row = *(const Row *)context};
    run.count = LOAD * PLAIN_INPUTS * run.row.hidden;
    run.steps = PATTERN_STEPS / run.row.batch;
    const cenn_plane patterns = patterns_of(&run);
    if (cenn_isa_select(run.row.variant->name) ||
        cenn_gaussian_patterns(1, &patterns, run.labels)) {
        harness_fail(state, cenn_status_message(CENN_ERROR_NEEDS_SLEEF));
        return;
    }
    double seconds[2];
    pin_thread(0);
    harness_time(state, 1 + CENN_HAVE_PEERS, (Work[]){{run_solver, &run}, {run_plain, &run}},
                 seconds);
    harness_counter(state, "steps/s", run.steps / seconds[0]);
    if (CENN_HAVE_PEERS)
        harness_counter(state, "x_plain_C", seconds[1] / seconds[0]);
    if (run.row.batch > 1) {
        harness_counter(state, "nodes/step", (double)run.outcome.nodes / run.steps);
        harness_counter(state, "whole_tree", whole_tree(run.row));
    }
    /* Random weights get half of the patterns wrong. */
    if (run.outcome.steps != (uint64_t)run.steps || run.plain_errors > run.count * 2 / 5)
        harness_fail(state, "a run ended early, or learned nothing");
}

void register_learning(const Variant *variant)
{
    for (int batch = 1; batch <= 5; batch += 4) {
        for (int hidden = 3; hidden <= PLAIN_MAX_HIDDEN; hidden += 2) {
            char name[96];
            (void)snprintf(name, sizeof name, "%s/%s/f32/hidden:%d/batch:%d",
                           batch == 1 ? "madaline" : "madatron", variant->name, hidden, batch);
            harness_register(name, measure, &(Row){variant, hidden, batch}, sizeof(Row));
        }
    }
}
