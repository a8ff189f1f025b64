#ifndef CENN_SOLVERS_DYNAMICS_REGION_LOAD_H
#define CENN_SOLVERS_DYNAMICS_REGION_LOAD_H

#include "solvers/dynamics/region/region.h"

/* Stores the box that the region holds, and packs this one. Does nothing if they are the same. */
void cenn_region_load(Region *region, Box box);

/* Recomputes the drives. The region must hold a box, and the system must keep its input. */
void cenn_region_load_input(Region *region);

/*
 * Gives a region the past states of another, as far back as those go. Both must hold the whole grid
 * and refer to the same caller's state, which is overwritten as scratch.
 */
void cenn_region_inherit_history(Region *region, const Region *old);

#endif
