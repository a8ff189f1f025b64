/* Runs a round's passes in an order that suits the cache and the threads. */
#ifndef CENN_SOLVERS_DYNAMICS_REGION_WAVEFRONT_H
#define CENN_SOLVERS_DYNAMICS_REGION_WAVEFRONT_H

#include "solvers/dynamics/region/passes.h"

/* Leaves the marks in changed_rows and with the first worker, and the error with that too. */
void cenn_run_round(Region *region, Round round);

#endif
