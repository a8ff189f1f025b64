/*
 * Measures how fast a region's cells move. A cell whose step is lost in rounding counts as still.
 */
#ifndef CENN_SOLVERS_DYNAMICS_REGION_SPEED_H
#define CENN_SOLVERS_DYNAMICS_REGION_SPEED_H

#include "solvers/dynamics/region/region.h"

/* Returns the largest |dx/dt|, but may stop at any that reaches `enough`. A NaN gives infinity. */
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
