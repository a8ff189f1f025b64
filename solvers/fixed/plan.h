#ifndef CENN_SOLVERS_FIXED_PLAN_H
#define CENN_SOLVERS_FIXED_PLAN_H

#include "kernels/fixed/plan.h"

/* Plans a layer for the build that has these traits. kernels/fixed/plan.h describes the result. */
void cenn_fixed_plan(FixedPlan *plan, const FixedLayer *layer, const FixedTraits *traits);

#endif
