/*
 * A round of steps as a row of passes over the region. A pass reads what the one before it wrote,
 * no further than the terms' reach away, and that is all that wavefront.c needs to know of a
 * method.
 */
#ifndef CENN_SOLVERS_DYNAMICS_REGION_PASSES_H
#define CENN_SOLVERS_DYNAMICS_REGION_PASSES_H

#include "solvers/dynamics/region/region.h"

typedef struct {
    int steps;
    double step;
    bool marks; /* its last step marks what it changes */
} Round;

int cenn_count_passes(const Region *region, Round round);

/* On at most one band, with the ghost cells at its sides. */
void cenn_run_pass(const Region *region, Round round, int index, Range rows, const Worker *worker);

/* Brings the ghost rows up to date, once the pass has done the first and the last rows. */
void cenn_finish_pass(const Region *region, int index);

/* Follows the last pass. */
void cenn_end_passes(Region *region, Round round);

#endif
