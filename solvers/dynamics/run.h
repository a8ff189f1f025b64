/* A run takes rounds of steps on the boxes that can change, and makes checks between the rounds. */
#ifndef CENN_SOLVERS_DYNAMICS_RUN_H
#define CENN_SOLVERS_DYNAMICS_RUN_H

#include "solvers/dynamics/periodic.h"

/* How far the steps have come. */
typedef struct {
    cenn_simulation_outcome outcome;
    Activity activity;
    double origin;         /* the time from which fixed steps are counted */
    uint64_t origin_steps; /* the steps that had been taken by then */
    double next_step;      /* the length that RK45 tries next */
} Position;

/* What is known about how the run comes to rest. It starts as all zeros. */
typedef struct {
    double time, speed; /* at the last check that counts; the speed is 0 if there was none */
    double distance;    /* how far the cells then had left to go, if that was estimated */
    double calm_from;   /* the time after which no delay can bring back an earlier movement */
    Watch watch;
    double periodic_since;
    bool given_up;
} Settling;

typedef struct {
    Settings *settings;
    Region *region;
    Position at;
    Settling settling;
} SimulationRun;

typedef enum {
    WHOLE_STEPS, /* stops before a step that would pass the end */
    TO_THE_END,  /* cuts that step short */
    UNSEEN       /* cuts it short too, and makes no checks or callbacks */
} Manner;

/* `end` is measured from t = 0. */
cenn_status cenn_run_until(SimulationRun *run, double end, bool until_settled, Manner manner);

/* Whether any step is left before the end. */
bool cenn_run_falls_short(const SimulationRun *run, double end);

/* Resets all that becomes stale when the network or its grids change. */
void cenn_run_restart(SimulationRun *run);

cenn_status cenn_show_frame(const SimulationRun *run);

/* Finds out whether the run has diverged and, if `settling`, whether it has settled. */
cenn_status cenn_judge(SimulationRun *run, bool settling);

/* Call this after cenn_judge, at each check of a run that goes on until it settles. */
void cenn_watch_for_period(SimulationRun *run);

#endif
