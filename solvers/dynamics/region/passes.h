/*
 * A round of steps is a sequence of passes over the region. A pass reads what the pass before it
 * wrote, at most the terms' reach away. That is all that wavefront.c needs to know about a method.
 */
#ifndef CENN_SOLVERS_DYNAMICS_REGION_PASSES_H
#define CENN_SOLVERS_DYNAMICS_REGION_PASSES_H

#include "solvers/dynamics/region/region.h"

typedef struct {
    int steps;
    double step;
    bool marks; /* whether its last step records which cells it changes */
} Round;

int cenn_count_passes(const Region *region, Round round);

/* Runs a pass on at most one band of rows, and refreshes the ghost cells at their sides. */
void cenn_run_pass(const Region *region, Round round, int index, Range rows, const Worker *worker);

/* Brings the ghost rows up to date, once the pass has done the first and the last rows. */
void cenn_finish_pass(const Region *region, int index);

/* Advances the region's clock, after the round's last pass. */
void cenn_end_passes(Region *region, Round round);

/*
 * Runs all of a round's passes; see wavefront.c. The marks end up in `changed_rows` and in the
 * first worker's `changed_cols`. That worker also gets RK45's error.
 */
void cenn_run_round(Region *region, Round round);

#endif
