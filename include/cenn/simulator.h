/*
 * A simulation that is advanced a little at a time. The simulator keeps its working copy of the
 * cells, its threads and the history of its delays between calls, so a short advance costs no more
 * than its steps. Only one thread may use a simulator at a time.
 */
#ifndef CENN_SIMULATOR_H
#define CENN_SIMULATOR_H

#include "dynamics.h"

typedef struct cenn_simulator cenn_simulator;

/*
 * Creates a simulator at t = 0. The arguments are those of cenn_simulate, but `time` is ignored.
 * All planes and terms are copied, so the caller may change or free them afterwards. A failure sets
 * *simulator to NULL.
 */
CENN_API cenn_status cenn_simulator_open(cenn_simulator **simulator,
                                         const cenn_simulation *simulation, const cenn_plane *u,
                                         const cenn_plane *state);

/* Frees the simulator and ends its threads. NULL is ignored. */
CENN_API void cenn_simulator_close(cenn_simulator *simulator);

/*
 * Advances by `time`, or with CENN_UNTIL_SETTLED until the state settles, by at most `max_time`. It
 * allocates nothing. A series of advances is bit-identical to one long run, because the simulator
 * continues from its last whole step: a final partial step only serves to report the state.
 *
 * `outcome` may be NULL. It counts from t = 0, and only an advance until settled sets `settled`.
 * Divergence is detected within CENN_SETTLE_STEPS steps. A cancelled run can be continued.
 */
CENN_API cenn_status cenn_simulator_advance(cenn_simulator *simulator, double time,
                                            cenn_simulation_outcome *outcome);

/* These copy the state x, or the output y = σ(x), to a plane of the state's size and type. */
CENN_API cenn_status cenn_simulator_state(cenn_simulator *simulator, const cenn_plane *state);
CENN_API cenn_status cenn_simulator_output(cenn_simulator *simulator, const cenn_plane *output);

/*
 * These change the run from the present time on, and a failure leaves it unchanged. The size and
 * type of the grid and the number of layers cannot change. A new state also replaces the whole
 * history of any delay. The other two keep that history, and under a delay they take effect from
 * the last whole step.
 */
CENN_API cenn_status cenn_simulator_set_input(cenn_simulator *simulator, const cenn_plane *u);
CENN_API cenn_status cenn_simulator_set_state(cenn_simulator *simulator, const cenn_plane *state);
CENN_API cenn_status cenn_simulator_set_simulation(cenn_simulator *simulator,
                                                   const cenn_simulation *simulation);

#endif
