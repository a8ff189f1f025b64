/* The Boolean function that the hidden units feed. */
#ifndef CENN_SOLVERS_COMMITTEE_LOGIC_H
#define CENN_SOLVERS_COMMITTEE_LOGIC_H

#include <cenn/committee.h>

#include "solvers/arena.h"

/*
 * A prime is a minimal set of the units' signs that forces an output. Patterns are multiplied by
 * their labels, so the primes of −1 are stored with their signs exchanged. The majority then treats
 * both labels alike, and needs no list of primes.
 */
typedef struct {
    int hidden;
    int quorum;            /* the votes that make a majority, or 0 for a truth table */
    cenn_prime *primes[2]; /* indexed by whether the label is +1 */
    size_t prime_counts[2];
} Logic;

Logic cenn_logic_of(Arena *arena, const int *table, size_t hidden);

/* The signs of the fields of 64 patterns, one bit each. Unit i's are in word i · stride. */
typedef struct {
    const uint64_t *positive, *negative;
    size_t stride;
} Signs;

/*
 * Counts the votes for 64 patterns at once, with a word for each binary digit. The counters start
 * at −quorum, so the vote that completes the quorum carries out of them.
 */
static inline uint64_t count_votes(const Logic *logic, Signs signs, int digit_count)
{
    uint64_t digits[5], met = 0;
    for (int d = 0; d < digit_count; d++)
        digits[d] = 0 - (uint64_t)(-(unsigned)logic->quorum >> d & 1);
    for (size_t unit = 0; unit < (size_t)logic->hidden; unit++) {
        uint64_t carry = signs.positive[unit * signs.stride];
        for (int d = 0; d < digit_count; d++) {
            digits[d] ^= carry;
            carry &= ~digits[d];
        }
        met |= carry;
    }
    return met;
}

static inline uint64_t majority_met(const Logic *logic, Signs signs)
{
    return logic->quorum <= 4 ? count_votes(logic, signs, 2) : count_votes(logic, signs, 5);
}

/* Returns a bit for each pattern whose signs match some prime of the label. */
uint64_t cenn_logic_met(const Logic *logic, bool label, Signs signs);

#endif
