#ifndef CENN_SOLVERS_DYNAMICS_REGION_LOAD_H
#define CENN_SOLVERS_DYNAMICS_REGION_LOAD_H

#include "solvers/dynamics/region/region.h"

/* Puts the box that the region holds back, and packs this one, unless they are the same. */
void cenn_region_load(Region *region, Box box);

#endif
