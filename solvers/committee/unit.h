/* One hidden unit's problem in a MadaTron step, solved by AdaTron over the batch's Gram matrix. */
#ifndef CENN_SOLVERS_COMMITTEE_UNIT_H
#define CENN_SOLVERS_COMMITTEE_UNIT_H

#include <cenn/committee.h>
#include <stdbool.h>

#include "solvers/power.h"

typedef struct {
    int size;
    double half_q, tolerance;
    int max_sweeps;
    double gram[CENN_MAX_BATCH][CENN_MAX_BATCH];
} Problem;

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

static inline double cost_of(const Problem *problem, double squared_length)
{
    return problem->half_q == 1 ? squared_length : portable_power(squared_length, problem->half_q);
}

/* How far a field, times the sign wanted of it, is below d(field). */
static inline double shortfall(double field)
{
    return 0 < field && field <= 1 ? 0 : 1 - field;
}

/* What is still missing after the change. */
static inline double gap_after(const Change *change, const double *fields, int pattern, double sign)
{
    return shortfall(sign * fields[pattern]) - sign * change->shifts[pattern];
}

/* One coordinate of the ascent; returns the size of its step. The dual's value never falls. */
static inline double ascend(const Problem *problem, Change *change, const double *fields,
                            int pattern, double sign)
{
    const double gap = gap_after(change, fields, pattern, sign);
    const double least = -sign * change->factors[pattern], step = gap > least ? gap : least;
    if (step == 0)
        return 0;
    change->factors[pattern] += sign * step;
    change->squared_length += step * (2 * gap - step);
    for (int other = 0; other < problem->size; other++)
        change->shifts[other] += sign * step * problem->gram[pattern][other];
    return fabs(step);
}

/*
 * Multipliers that only grow while their effects cancel are the mark of a conflict, and would go on
 * for ever. If one falls, the sweep is merely trading a constraint for others that imply it.
 */
static inline bool shows_conflict(const Problem *problem, const Change *before, const Change *after,
                                  double largest_step)
{
    for (int b = 0; b < problem->size; b++)
        if (fabs(after->shifts[b] - before->shifts[b]) >= 1e-6 * largest_step ||
            fabs(after->factors[b]) < fabs(before->factors[b]) - 1e-6 * largest_step)
            return false;
    return true;
}

/*
 * Takes a change that met all constraints but the last, and makes it the shortest that meets them
 * all. The cost is infinite if they conflict, or once it is known to reach `limit`. False if the
 * sweeps ran out: the change then falls a little short, and its cost is too low.
 */
static inline bool solve_unit(const Problem *problem, Change *change, const double *fields,
                              Constraints constraints, double limit)
{
    const uint32_t all = constraints.positive | constraints.negative;
    Change before;
    for (int sweep = 0; sweep < problem->max_sweeps; sweep++) {
        const bool watched = sweep % 16 == 15;
        if (watched)
            before = *change;
        double largest = 0;
        for (uint32_t left = all; left;) {
            const int pattern = 31 - __builtin_clz(left);
            const double step = ascend(problem, change, fields, pattern,
                                       constraints.positive >> pattern & 1 ? 1 : -1);
            /* If the new constraint's step upsets no other, one sweep is enough. */
            largest = step > largest && (sweep > 0 || left != all) ? step : largest;
            left ^= 1U << pattern;
        }
        change->cost = cost_of(problem, change->squared_length);
        if (change->cost >= limit || (watched && largest > problem->tolerance &&
                                      shows_conflict(problem, &before, change, largest)))
            change->cost = INFINITY;
        if (change->cost == INFINITY || largest <= problem->tolerance)
            return true;
    }
    return false;
}

#endif
