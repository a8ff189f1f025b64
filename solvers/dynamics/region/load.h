#ifndef CENN_SOLVERS_DYNAMICS_REGION_LOAD_H
#define CENN_SOLVERS_DYNAMICS_REGION_LOAD_H

#include "solvers/dynamics/region/region.h"

/* Puts the box that the region holds back, and packs this one, unless they are the same. */
void cenn_region_load(Region *region, Box box);

/* Makes the drives anew. The region must hold a box, and the system must keep its input. */
void cenn_region_load_input(Region *region);

/*
 * Gives a region the past of another, as far back as that goes. Both must hold the whole grid, and
 * have the same caller's state, which serves as scratch.
 */
void cenn_region_inherit_history(Region *region, const Region *old);

#endif
