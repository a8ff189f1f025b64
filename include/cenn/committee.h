/*
 * Committee machines, and the MadaTron algorithm of Nossek, Nachbar and Schuler.
 *
 * A committee has k hidden units. For a pattern ξ, unit i outputs the sign of its field Wᵢ·ξ, with
 * no threshold, and a Boolean function of the k signs is the committee's output. A prime vector
 * (prime implicant) is a minimal set of the units' signs that forces a given output.
 *
 * Weights   The weights are a k×n plane, with a row for each unit.
 * Patterns  The patterns are the rows of a p×n plane of the same type. Labels are p ints, ±1 each.
 * Table     The Boolean function is a table of 2^k outputs, ±1 each, where bit i of the index is
 *           set if unit i is +1. A NULL table means the majority, which needs an odd k.
 * Zero      A field of exactly 0 has neither sign, so it counts as wrong wherever it matters.
 *
 * The rules of <cenn/kernels.h> on types, overlap and results hold. Every call runs on the calling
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
    /* The other rules need the majority function. */
    CENN_RULE_MADALINE,             /* Madaline I with the Adaline rule */
    CENN_RULE_LINEAR_LEAST_ACTION,  /* adds ±ξ to the wrong unit whose field is nearest to 0 */
    CENN_RULE_ADAPTIVE_LEAST_ACTION /* moves that unit until its field is 1 */
} cenn_rule;

typedef struct cenn_committee_options {
    size_t size;
    const int *table;
    double q; /* a step minimises Σ ‖ΔWᵢ‖^q; above 0 and at most CENN_MAX_Q */
    /* The search tries this many prime vectors for each pattern, cheapest first. 0 means all. */
    int width;
    uint64_t max_nodes; /* after this many nodes, the search takes the best change found so far */
    /* AdaTron stops when no constraint is off by more than `tolerance`, or after `max_sweeps`. */
    double tolerance;
    int max_sweeps;

    /* cenn_madatron_step ignores the fields below, except for the callback. */
    cenn_rule rule;
    int batch; /* r, the number of wrong patterns that a step draws, or all if there are fewer */
    uint64_t max_steps;
    uint64_t patience; /* restarts after this many steps with no new best; 0 means never */
    /*
     * Every 1024 steps the weights grow by this fraction, from 0 to 1. The margin of 1 that a step
     * aims for then shrinks relative to the weights, and so do the steps.
     */
    double cooling;
    uint64_t seed;
    int warm_start; /* begin with the weights given, not with small random ones */
    cenn_progress *progress;
    void *user;
    int cyclic; /* Least Action takes the wrong patterns in turn, not at random */
} cenn_committee_options;

/* These defaults suit training. For an exact step, pass NULL options to cenn_madatron_step. */
// clang-format off
#define CENN_COMMITTEE_OPTIONS_INIT \
    {sizeof(cenn_committee_options), NULL, 2, 10, 10000, 1e-2, 50, CENN_RULE_MADATRON, 5, \
     200000, 0, 0, 1, 0, NULL, NULL, 0}
// clang-format on

typedef struct cenn_committee_outcome {
    uint64_t steps;
    uint64_t nodes; /* prime vectors that the searches tried */
    uint64_t restarts;
    size_t errors; /* patterns that the returned weights get wrong; 0 if all were learned */
} cenn_committee_outcome;

/*
 * Trains until every pattern is right or `max_steps` is reached. `weights` gets the weights that
 * had the fewest errors, even after CENN_ERROR_CANCELLED. Failing to learn is not an error, so
 * check outcome->errors. `options` and `outcome` may be NULL. It allocates 2·p·n + (k + r)·p
 * numbers, and the p×p Gram matrix if that fits in 16 MiB.
 */
CENN_API cenn_status cenn_committee_train(const cenn_committee_options *options,
                                          const cenn_plane *patterns, const int *labels,
                                          const cenn_plane *weights,
                                          cenn_committee_outcome *outcome);

/* Computes the committee's output for each pattern: +1, −1, or 0 if fields of 0 leave it open. */
CENN_API cenn_status cenn_committee_predict(const int *table, const cenn_plane *weights,
                                            const cenn_plane *patterns, int *outputs);

typedef enum cenn_backprop_rule {
    CENN_BACKPROP_SQUARED, /* the squared error, with momentum */
    CENN_BACKPROP_FOURTH,  /* the error's fourth power, with the output weights fixed at 1 */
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
 * Like cenn_committee_train, but by full-batch gradient descent on the smooth network tanh(Σ
 * vᵢ·tanh(Wᵢ·ξ / ‖ξ‖)). `output_weights` gets the k numbers v. It needs f32 and SLEEF.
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
 * Computes one MadaTron step: the smallest change ΔW that gives every pattern ξ, scaled to length
 * 1, a prime vector φ of its label with
 *
 *     φᵢ·(Wᵢ + ΔWᵢ)·ξ ≥ d(φᵢ·Wᵢ·ξ),    d(x) = x if 0 < x ≤ 1, else 1
 *
 * for each unit i that φ constrains. Among equal costs the first found wins, and the search takes
 * lower units first. There may be up to CENN_MAX_BATCH patterns. With NULL options the search is
 * exact, up to 10⁸ nodes, with a tolerance of 10⁻¹⁰ and 10⁶ sweeps. `outcome` may be NULL. Progress
 * is counted in nodes. CENN_ERROR_INFEASIBLE means that no change was found, as with conflicting
 * labels. After any error, nothing has been written to `change`.
 */
CENN_API cenn_status cenn_madatron_step(const cenn_committee_options *options,
                                        const cenn_plane *patterns, const int *labels,
                                        const cenn_plane *weights, const cenn_plane *change,
                                        cenn_step_outcome *outcome);

/*
 * Unit i must be +1 if bit i of `positive` is set, −1 if that of `negative` is, and else is free.
 */
typedef struct cenn_prime {
    uint64_t positive, negative;
} cenn_prime;

/*
 * Lists the prime vectors that give `output` under a table, which must not be NULL here. It sets
 * *count to their number, and stores as many as `capacity` allows.
 */
CENN_API cenn_status cenn_prime_vectors(const int *table, int hidden, int output,
                                        cenn_prime *primes, size_t capacity, size_t *count);

typedef struct cenn_adatron_options {
    size_t size;
    double tolerance; /* the error allowed in each field; the smallest field should be 1 */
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
 * Trains the maximum-margin perceptron: the shortest 1×n `weights` with label·w·ξ ≥ 1 for every
 * pattern. If the patterns cannot be separated, it uses all its sweeps and returns the weights
 * whose margin was largest. `options` and `outcome` may be NULL.
 */
CENN_API cenn_status cenn_adatron(const cenn_adatron_options *options, const cenn_plane *patterns,
                                  const int *labels, const cenn_plane *weights,
                                  cenn_adatron_outcome *outcome);

/*
 * Draws standard normal patterns, and labels that are +1 or −1 with equal probability. `labels` may
 * be NULL. For a given seed, the first rows do not depend on how many follow. It needs SLEEF.
 */
CENN_API cenn_status cenn_gaussian_patterns(uint64_t seed, const cenn_plane *patterns, int *labels);

#endif
