/* One MadaTron step's choice of prime vectors, by depth-first branch and bound. */
#ifndef CENN_SOLVERS_COMMITTEE_SEARCH_H
#define CENN_SOLVERS_COMMITTEE_SEARCH_H

#include "solvers/committee/fit.h"
#include "solvers/progress.h"

typedef struct Search Search;

/* Keeps the pointers `logic` and `options`. Returns NULL if out of memory. */
Search *cenn_search_create(const Logic *logic, const cenn_committee_options *options,
                           size_t largest_batch);
void cenn_search_destroy(Search *search);

/* Finds the cheapest change for the fit's batch, or an infinite cost. `progress` may be NULL. */
cenn_step_outcome cenn_search_run(Search *search, const Fit *fit, Progress *progress);

/* Returns the factor of each pattern of the batch in a unit's change. The cost must be finite. */
const double *cenn_search_factors(const Search *search, int unit);

#endif
