/* The Boolean function that the hidden units feed. */
#ifndef CENN_SOLVERS_COMMITTEE_LOGIC_H
#define CENN_SOLVERS_COMMITTEE_LOGIC_H

#include <cenn/committee.h>
#include <stdbool.h>

/*
 * Patterns are multiplied by their labels, so the primes of −1 have their signs exchanged. The
 * majority then treats both labels alike, and its primes are never listed.
 */
typedef struct {
    int hidden;
    int quorum;            /* of the majority; 0 for a table */
    cenn_prime *primes[2]; /* by whether the label is +1 */
    size_t prime_counts[2];
} Logic;

/* False if out of memory; release it either way. */
bool cenn_logic_init(Logic *logic, const int *table, size_t hidden);
void cenn_logic_release(Logic *logic);

/* For 64 patterns at once, a bit each. Unit i's fields are in word i · stride. */
typedef struct {
    const uint64_t *positive, *negative;
    size_t stride;
} Signs;

/* Binary counters that start so high that the quorum's last vote carries out of them. */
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

/* Which of the patterns meet a prime of the label. */
uint64_t cenn_logic_met(const Logic *logic, bool label, Signs signs);

#endif
