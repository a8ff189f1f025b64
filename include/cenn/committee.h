/*
 * Committee machines, and the MadaTron algorithm of Nossek, Nachbar and Schuler.
 *
 * k hidden units, each the sign of a field W·ξ with no threshold, feed a Boolean function.
 *
 * Weights   A k×n plane: one row a unit.
 * Patterns  A p×n plane of the weights' type: one row a pattern. Labels are p ints, each +1 or −1.
 * Table     NULL is the majority, for an odd k. Otherwise 2^k outputs, each +1 or −1, and bit i of
 *           the index is set where unit i is +1.
 * Zero      A field of exactly 0 is neither sign, so it counts as wrong wherever it matters.
 *
 * The rules of <cenn/kernels.h> on types, overlap and bits hold. Every call runs on the calling
 * thread, and refuses weights or patterns that are not finite.
 */
#ifndef CENN_COMMITTEE_H
#define CENN_COMMITTEE_H

#include <stdint.h>

#include "base.h"
#include "plane.h"

#define CENN_MAX_HIDDEN 63
#define CENN_MAX_TABLE_HIDDEN 12
#define CENN_MAX_BATCH 32
#define CENN_MAX_Q 64
#define CENN_MAX_PATTERNS 1000000000

typedef enum cenn_rule {
    CENN_RULE_MADATRON,
    /* Its rivals, for the majority only. */
    CENN_RULE_MADALINE,             /* Madaline I with the Adaline rule */
    CENN_RULE_LINEAR_LEAST_ACTION,  /* the nearest wrong unit moves by the pattern */
    CENN_RULE_ADAPTIVE_LEAST_ACTION /* it moves until its field is 1 */
} cenn_rule;

typedef struct cenn_committee_options {
    size_t size;
    const int *table;
    double q; /* a step minimises Σ ‖ΔWᵢ‖^q; above 0 and at most CENN_MAX_Q */
    /* The search tries this many prime vectors of each pattern, cheapest first. 0: all. */
    int width;
    uint64_t max_nodes; /* the search then makes do with the best that it has found */
    /* AdaTron ends when no constraint is off by more, or else makes do after so many sweeps. */
    double tolerance;
    int max_sweeps;

    /* cenn_madatron_step ignores the rest, but for the callback. */
    cenn_rule rule;
    int batch; /* r: the wrong patterns that a step draws, or all if there are fewer */
    uint64_t max_steps;
    uint64_t patience; /* start afresh after this many steps with no new best. 0: never. */
    /*
     * The margin schedule: every 1024 steps the weights grow by this fraction, 0 to 1, so that the
     * margin of 1 that steps aim for shrinks beside them, and the steps with it.
     */
    double cooling;
    uint64_t seed;
    int warm_start; /* begin with the weights given, not with small random ones */
    cenn_progress *progress;
    void *user;
    int cyclic; /* Least Action takes the wrong patterns in turn, not at random */
} cenn_committee_options;

/* For training. */
// clang-format off
#define CENN_COMMITTEE_OPTIONS_INIT \
    {sizeof(cenn_committee_options), NULL, 2, 10, 10000, 1e-2, 50, CENN_RULE_MADATRON, 5, \
     200000, 0, 0, 1, 0, NULL, NULL, 0}
// clang-format on

typedef struct cenn_committee_outcome {
    uint64_t steps;
    uint64_t nodes; /* prime vectors that the searches tried */
    uint64_t restarts;
    size_t errors; /* of the weights returned; 0 if the patterns were learned */
} cenn_committee_outcome;

/*
 * Steps until every pattern is right or the budget is spent, and leaves the weights that had the
 * fewest errors, also after CENN_ERROR_CANCELLED. Failing to learn is no error: see `errors`.
 * `options` and `outcome` may be NULL. It allocates 2·p·n + (k + r)·p cells, and up to 16 MiB for
 * the p×p Gram matrix where that fits.
 */
CENN_API cenn_status cenn_committee_train(const cenn_committee_options *options,
                                          const cenn_plane *patterns, const int *labels,
                                          const cenn_plane *weights,
                                          cenn_committee_outcome *outcome);

/* Each output is +1 or −1, or 0 where fields of 0 leave it open. */
CENN_API cenn_status cenn_committee_predict(const int *table, const cenn_plane *weights,
                                            const cenn_plane *patterns, int *outputs);

typedef enum cenn_backprop_rule {
    CENN_BACKPROP_SQUARED, /* the squared error, with momentum */
    CENN_BACKPROP_FOURTH,  /* its fourth power, and output weights that stay 1 */
    CENN_BACKPROP_QUICK    /* Fahlman's Quickprop */
} cenn_backprop_rule;

typedef struct cenn_backprop_options {
    size_t size;
    cenn_backprop_rule rule;
    double rate;
    double target; /* outputs aim for ± this, which is above 0 and at most 1 */
    uint64_t max_steps, seed;
    cenn_progress *progress;
    void *user;
} cenn_backprop_options;

// clang-format off
#define CENN_BACKPROP_OPTIONS_INIT \
    {sizeof(cenn_backprop_options), CENN_BACKPROP_SQUARED, 1, 0.5, 10000, 1, NULL, NULL}
// clang-format on

/*
 * As cenn_committee_train, by whole-batch gradient descent on the smooth machine
 * tanh(Σ vᵢ·tanh(Wᵢ·ξ / ‖ξ‖)). `output_weights` gets the k numbers v. For f32 only; needs SLEEF.
 */
CENN_API cenn_status cenn_backprop(const cenn_backprop_options *options, const cenn_plane *patterns,
                                   const int *labels, const cenn_plane *weights,
                                   float *output_weights, cenn_committee_outcome *outcome);

typedef struct cenn_step_outcome {
    double cost;    /* Σ ‖ΔWᵢ‖^q */
    uint64_t nodes; /* prime vectors tried */
    int exact;      /* no limit on the width, the nodes or the sweeps cut the search short */
} cenn_step_outcome;

/*
 * The least change that gives every pattern, scaled to length 1, a prime vector φ of its label with
 *
 *     φᵢ·(Wᵢ + ΔWᵢ)·ξ ≥ d(φᵢ·Wᵢ·ξ),    d(x) = x if 0 < x ≤ 1, else 1
 *
 * for each unit that φ cares about. Among equal costs the first found wins, and the search takes
 * lower units first. There are at most CENN_MAX_BATCH patterns. NULL options search exactly, up to
 * 10⁸ nodes, with a tolerance of 10⁻¹⁰ and 10⁶ sweeps. `outcome` may be NULL. Progress is
 * counted in nodes. CENN_ERROR_INFEASIBLE means that no change was found, as with conflicting
 * labels. After any error `change` is as it was.
 */
CENN_API cenn_status cenn_madatron_step(const cenn_committee_options *options,
                                        const cenn_plane *patterns, const int *labels,
                                        const cenn_plane *weights, const cenn_plane *change,
                                        cenn_step_outcome *outcome);

/* Bit i of `positive`: unit i must be +1. Bit i of `negative`: −1. Neither: don't care. */
typedef struct cenn_prime {
    uint64_t positive, negative;
} cenn_prime;

/*
 * The prime vectors that give `output` under a table, which may not be NULL here. Sets *count to
 * their number, and stores as many as `capacity` allows.
 */
CENN_API cenn_status cenn_prime_vectors(const int *table, int hidden, int output,
                                        cenn_prime *primes, size_t capacity, size_t *count);

typedef struct cenn_adatron_options {
    size_t size;
    double tolerance; /* on each field, of which the least is 1 */
    uint64_t max_sweeps;
    cenn_progress *progress;
    void *user;
} cenn_adatron_options;

// clang-format off
#define CENN_ADATRON_OPTIONS_INIT {sizeof(cenn_adatron_options), 1e-4, 100000, NULL, NULL}
// clang-format on

typedef struct cenn_adatron_outcome {
    double margin; /* the least label·w·ξ / ‖w‖; positive if the patterns are separated */
    uint64_t sweeps;
    int converged;
} cenn_adatron_outcome;

/*
 * The maximum-margin perceptron: the shortest 1×n `weights` with label·w·ξ ≥ 1 for every pattern.
 * Patterns that cannot be separated use up the sweeps, and leave the weights whose margin was
 * largest. `options` and `outcome` may be NULL.
 */
CENN_API cenn_status cenn_adatron(const cenn_adatron_options *options, const cenn_plane *patterns,
                                  const int *labels, const cenn_plane *weights,
                                  cenn_adatron_outcome *outcome);

/*
 * Standard normal patterns, and labels that are +1 or −1 with equal odds; `labels` may be NULL. A
 * seed's first rows do not depend on how many follow. Needs SLEEF.
 */
CENN_API cenn_status cenn_gaussian_patterns(uint64_t seed, const cenn_plane *patterns, int *labels);

#endif
