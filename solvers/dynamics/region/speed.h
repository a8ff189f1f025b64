/* How fast the region's cells move. A cell whose step rounds away to nothing does not count. */
#ifndef CENN_SOLVERS_DYNAMICS_REGION_SPEED_H
#define CENN_SOLVERS_DYNAMICS_REGION_SPEED_H

#include "solvers/dynamics/region/region.h"

/* The largest |dx/dt|, or any that is at least `enough`. Infinity stands for a NaN too. */
double cenn_region_speed(const Region *region, double enough);

typedef struct {
    ptrdiff_t row, col; /* in the grid */
    double x, speed;
} Sample;

/*
 * Replaces `best` if a cell in `box` is faster, or as fast and earlier in the grid, so that the
 * choice does not depend on the layout.
 */
void cenn_find_fastest(const Region *region, Box box, Sample *best);

#endif
