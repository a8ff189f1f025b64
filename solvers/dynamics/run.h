/* A run in time: rounds of steps on the parts that can change, and the checks between them. */
#ifndef CENN_SOLVERS_DYNAMICS_RUN_H
#define CENN_SOLVERS_DYNAMICS_RUN_H

#include "solvers/dynamics/periodic.h"

/* How far the steps have come. */
typedef struct {
    cenn_simulation_outcome outcome;
    Activity activity;
    double origin;         /* fixed steps fall on multiples of their length from this time, */
    uint64_t origin_steps; /* which so many steps had reached */
    double next_step;      /* of RK45 */
} Position;

/* What is known of how the run comes to rest. All zeros to start with. */
typedef struct {
    double time, speed; /* at the last check that counts; a speed of 0 if there was none */
    double distance;    /* that the cells then had left to go, if it was estimated */
    double calm_from;   /* when the delays will bring back no more of what has moved */
    Watch watch;
    double periodic_since;
    bool given_up;
} Settling;

typedef struct {
    Settings *settings;
    Region *region;
    Position at;
    Settling settling;
} Run;

typedef enum {
    WHOLE_STEPS, /* stops before a step that would pass the end */
    TO_THE_END,  /* cuts that step short */
    UNSEEN       /* likewise, with no check and no callback */
} Manner;

/* `end` is a time since t = 0. */
cenn_status cenn_run_until(Run *run, double end, bool until_settled, Manner manner);

/* Whether any step is left before the end. */
bool cenn_run_falls_short(const Run *run, double end);

/* Forgets all that a change of the network or of its grids puts out of date. */
void cenn_run_restart(Run *run);

cenn_status cenn_show_frame(const Run *run);

/* Finds out whether the run has diverged and, if `settling`, whether it has settled. */
cenn_status cenn_judge(Run *run, bool settling);

/* Follows cenn_judge at each check of a run until settled. */
void cenn_watch_for_period(Run *run);

#endif
