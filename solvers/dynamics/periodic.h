/*
 * Guesses whether a run will never settle. The run looks periodic if, for several windows of time
 * in a row, one cell has swung to and fro without slowing down, and the changing area has not
 * shrunk. That rules out the runs that do settle: a wave moves each cell only once, a relaxation
 * slows down, and a train of waves leaves cells at rest behind it.
 */
#ifndef CENN_SOLVERS_DYNAMICS_PERIODIC_H
#define CENN_SOLVERS_DYNAMICS_PERIODIC_H

#include "solvers/dynamics/activity.h"
#include "solvers/dynamics/region/speed.h"

/* It starts as all zeros. */
typedef struct {
    double last_time, window_end;
    Box ground, ground_before;    /* the boxes around the changes in this window and the last */
    int streak;                   /* how many windows in a row the cell has swung in */
    Box cell;                     /* the cell that is watched, or an empty box */
    double low, high, path, peak; /* its range, path length and top speed in this window */
    double least_peak;            /* the lowest top speed in the streak's earlier windows */
} Watch;

/* Call this at every check. It may load any of the activity's boxes into the region. */
bool cenn_looks_periodic(Watch *watch, Region *region, const Activity *activity, double time);

#endif
