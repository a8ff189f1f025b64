/* One hidden unit's problem in a MadaTron step, solved by AdaTron over the batch's Gram matrix. */
#ifndef CENN_SOLVERS_COMMITTEE_UNIT_H
#define CENN_SOLVERS_COMMITTEE_UNIT_H

#include <cenn/committee.h>
#include <stdbool.h>
#include <string.h>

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
} Duties;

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
 * Takes a change that met all duties but the last, and makes it the shortest that meets them all.
 * The cost is infinite if they conflict, or once it is known to reach `limit`.
 */
static inline void solve_unit(const Problem *problem, Change *change, const double *fields,
                              Duties duties, double limit)
{
    const uint32_t all = duties.positive | duties.negative;
    for (int sweep = 0; sweep < problem->max_sweeps; sweep++) {
        double before[CENN_MAX_BATCH], largest = 0, moved = 0;
        const bool watched = sweep % 16 == 15;
        if (watched)
            memcpy(before, change->shifts, sizeof before);
        for (uint32_t left = all; left;) {
            const int pattern = 31 - __builtin_clz(left);
            left ^= 1U << pattern;
            const double step =
                ascend(problem, change, fields, pattern, duties.positive >> pattern & 1 ? 1 : -1);
            largest =
                step > largest && (sweep > 0 || left + (1U << pattern) != all) ? step : largest;
        }
        change->cost = cost_of(problem, change->squared_length);
        if (change->cost >= limit)
            break;
        if (largest <= problem->tolerance)
            return;
        /* Steps that cancel each other are the mark of a conflict, and would go on for ever. */
        for (int pattern = 0; watched && pattern < problem->size; pattern++)
            moved = fmax(moved, fabs(change->shifts[pattern] - before[pattern]));
        if (watched && moved < 1e-6 * largest)
            break;
    }
    change->cost = INFINITY;
}

#endif
