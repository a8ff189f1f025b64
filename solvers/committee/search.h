/* One MadaTron step's choice of prime vectors, by depth-first branch and bound. */
#ifndef CENN_SOLVERS_COMMITTEE_SEARCH_H
#define CENN_SOLVERS_COMMITTEE_SEARCH_H

#include "solvers/committee/fit.h"
#include "solvers/progress.h"

typedef struct Search Search;

/* Keeps both pointers. NULL if out of memory. */
Search *cenn_search_create(const Logic *logic, const cenn_committee_options *options,
                           size_t largest_batch);
void cenn_search_destroy(Search *search);

/* For the fit's batch. The cost is infinite if no change was found. `progress` may be NULL. */
cenn_step_outcome cenn_search_run(Search *search, const Fit *fit, Progress *progress);

/* After a finite cost: the factor of each of the batch's patterns in a unit's change. */
const double *cenn_search_factors(const Search *search, int unit);

#endif
