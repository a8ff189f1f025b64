/* One MadaTron step's choice of prime vectors, by depth-first branch and bound. */
#ifndef CENN_SOLVERS_COMMITTEE_SEARCH_H
#define CENN_SOLVERS_COMMITTEE_SEARCH_H

#include "solvers/committee/fit.h"
#include "solvers/progress.h"

typedef struct PrimeSearch PrimeSearch;

/* Copies the caller's options over those in `options`, and returns whether they are valid. */
bool cenn_committee_adopt_options(cenn_committee_options *options,
                                  const cenn_committee_options *given);

/* Keeps the pointers `logic` and `options`. Returns NULL if the arena has failed. */
PrimeSearch *cenn_search_create(Arena *arena, const Logic *logic,
                                const cenn_committee_options *options, size_t largest_batch);

/* Finds the cheapest change for the fit's batch, or an infinite cost. `progress` may be NULL. */
cenn_step_outcome cenn_search_run(PrimeSearch *search, const CommitteeFit *fit, Progress *progress);

/* Returns the factor of each pattern of the batch in a unit's change. The cost must be finite. */
const double *cenn_search_factors(const PrimeSearch *search, int unit);

#endif
