/*
 * A run that lives across calls. It keeps its packed cells, its threads and the history of its
 * delays, so that a short advance costs no more than its steps. One thread may use it at a time.
 */
#ifndef CENN_SIMULATOR_H
#define CENN_SIMULATOR_H

#include "dynamics.h"

typedef struct cenn_simulator cenn_simulator;

/*
 * Starts at t = 0. The arguments are cenn_simulate's, but `time` plays no part. All planes and
 * terms are copied, so they may change or go once this returns. A failure sets *simulator to NULL.
 */
CENN_API cenn_status cenn_simulator_open(cenn_simulator **simulator,
                                         const cenn_simulation *simulation, const cenn_plane *u,
                                         const cenn_plane *state);

/* Takes NULL. */
CENN_API void cenn_simulator_close(cenn_simulator *simulator);

/*
 * Runs for `time` more, or with CENN_UNTIL_SETTLED for at most the simulation's `max_time` more. It
 * allocates nothing. Advances give the bits of one long run to the same time: the simulator keeps
 * to whole steps, and a last, short one is only taken to show the state.
 *
 * `outcome` may be NULL. It counts from t = 0, and only an advance until settled sets `settled`.
 * A run that diverges is found out within CENN_SETTLE_STEPS steps. A cancelled one can go on.
 */
CENN_API cenn_status cenn_simulator_advance(cenn_simulator *simulator, double time,
                                            cenn_simulation_outcome *outcome);

/* Copy x, or y = σ(x), to a plane of the state's size and type. */
CENN_API cenn_status cenn_simulator_state(cenn_simulator *simulator, const cenn_plane *state);
CENN_API cenn_status cenn_simulator_output(cenn_simulator *simulator, const cenn_plane *output);

/*
 * These change the run from the present time on, and a failure leaves it as it was. The size and
 * type of the grid and the number of layers stay. A new state is also all of a delay's past.
 * Otherwise a delay keeps its history, and the change then counts from the last whole step.
 */
CENN_API cenn_status cenn_simulator_set_input(cenn_simulator *simulator, const cenn_plane *u);
CENN_API cenn_status cenn_simulator_set_state(cenn_simulator *simulator, const cenn_plane *state);
CENN_API cenn_status cenn_simulator_set_simulation(cenn_simulator *simulator,
                                                   const cenn_simulation *simulation);

#endif
