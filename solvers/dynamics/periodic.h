/*
 * Guesses whether a run will ever settle. It looks periodic once, for several windows of time in a
 * row, one cell has gone to and fro without slowing down, and the changes have given up no ground.
 * A wave moves a cell once, a relaxation slows down, and a train of waves leaves rest behind it.
 */
#ifndef CENN_SOLVERS_DYNAMICS_PERIODIC_H
#define CENN_SOLVERS_DYNAMICS_PERIODIC_H

#include "solvers/dynamics/activity.h"
#include "solvers/dynamics/region/speed.h"

/* All zeros to start with. */
typedef struct {
    double last_time, window_end;
    Box ground, ground_before;    /* around the changes of this window, and of the last */
    int streak;                   /* of windows in which the cell has swung */
    Box cell;                     /* empty while none is watched */
    double low, high, path, peak; /* of its state and its speed, in this window */
    double least_peak;            /* of the streak's earlier windows */
} Watch;

/* To be called at every check. It may load any of the boxes. */
bool cenn_looks_periodic(Watch *watch, Region *region, const Activity *activity, double time);

#endif
