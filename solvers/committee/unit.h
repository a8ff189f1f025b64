/* One hidden unit's problem in a MadaTron step, solved by AdaTron over the batch's Gram matrix. */
#ifndef CENN_SOLVERS_COMMITTEE_UNIT_H
#define CENN_SOLVERS_COMMITTEE_UNIT_H

#include <cenn/committee.h>
#include <stdbool.h>

#include "solvers/power.h"

enum {
    USUAL_BATCH = 6 /* up to this size, loops run over a constant number of patterns */
};

typedef struct {
    int size;
    double half_q, tolerance;
    int max_sweeps;
    double gram[CENN_MAX_BATCH][CENN_MAX_BATCH]; /* entries beyond `size` must be finite too */
} StepProblem;

/* The patterns that a unit must answer with +1 and with −1, a bit each. */
typedef struct {
    uint32_t positive, negative;
} Constraints;

/* ΔW = Σ factor · pattern. */
typedef struct {
    double squared_length, cost;
    double factors[CENN_MAX_BATCH];
    double shifts[CENN_MAX_BATCH]; /* ΔW · pattern */
} Change;

static inline double cost_of(const StepProblem *problem, double squared_length)
{
    return problem->half_q == 1 ? squared_length : portable_power(squared_length, problem->half_q);
}

/* For one unit: how far each pattern's field is below d(field), if +1 is wanted and if −1 is. */
typedef struct {
    double shortfalls[2][CENN_MAX_BATCH];
} Targets;

/* Takes a field times the sign that is wanted of it, and returns how far it has to move. */
static inline double shortfall(double field)
{
    return (1 - field) * !((0 < field) & (field <= 1));
}

/* This compiles without a branch, which could not be predicted. */
static inline double larger(double a, double b)
{
    return a > b ? a : b;
}

/* How far a pattern's field still falls short of its target after the change. */
static inline double gap_after(const Change *change, const Targets *targets, int pattern,
                               bool negative)
{
    return targets->shortfalls[negative][pattern] - (negative ? -1 : 1) * change->shifts[pattern];
}

/* Takes one step of coordinate ascent, and returns its size. The dual's value never falls. */
static inline double ascend(const StepProblem *problem, int size, Change *restrict change,
                            const Targets *targets, int pattern, bool negative)
{
    const double sign = negative ? -1 : 1, gap = gap_after(change, targets, pattern, negative);
    const double step = larger(gap, -sign * change->factors[pattern]);
    change->factors[pattern] += sign * step;
    change->squared_length += step * (2 * gap - step);
    for (int other = 0; other < size; other++)
        change->shifts[other] += sign * step * problem->gram[pattern][other];
    return fabs(step);
}

/*
 * If the multipliers only grow while their effects cancel, the constraints conflict, and the sweeps
 * would never end. If one of them falls, the sweep is merely trading a constraint for others that
 * imply it.
 */
static inline bool shows_conflict(const StepProblem *problem, const Change *before,
                                  const Change *after, double largest_step)
{
    for (int b = 0; b < problem->size; b++)
        if (fabs(after->shifts[b] - before->shifts[b]) >= 1e-6 * largest_step ||
            fabs(after->factors[b]) < fabs(before->factors[b]) - 1e-6 * largest_step)
            return false;
    return true;
}

/*
 * Starts from a change that meets all constraints but the newest, and turns it into the shortest
 * that meets them all. The cost becomes infinite if they conflict, or once it is known to reach
 * `limit`. Returns false if the sweeps ran out. The change then falls a little short, and its cost
 * is too low.
 */
static inline __attribute__((always_inline)) bool solve_unit(const StepProblem *problem, int size,
                                                             Change *change, const Targets *targets,
                                                             Constraints constraints, double limit)
{
    const uint32_t all = constraints.positive | constraints.negative;
    const int newest = 31 - __builtin_clz(all);
    Change before;
    for (int sweep = 0; sweep < problem->max_sweeps; sweep++) {
        const bool watched = sweep % 16 == 15;
        if (watched)
            before = *change;
        /* If the new constraint's step upsets no other, one sweep is enough. */
        double largest =
            ascend(problem, size, change, targets, newest, constraints.negative >> newest & 1) *
            (sweep > 0);
        for (uint32_t left = all ^ 1U << newest; left;) {
            const int pattern = 31 - __builtin_clz(left);
            largest = larger(ascend(problem, size, change, targets, pattern,
                                    constraints.negative >> pattern & 1),
                             largest);
            left ^= 1U << pattern;
        }
        change->cost = cost_of(problem, change->squared_length);
        if (change->cost >= limit || (watched && largest > problem->tolerance &&
                                      shows_conflict(problem, &before, change, largest)))
            change->cost = INFINITY;
        if ((change->cost == INFINITY) | (largest <= problem->tolerance))
            return true;
    }
    return false;
}

#endif
