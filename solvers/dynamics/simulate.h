#ifndef CENN_SOLVERS_DYNAMICS_SIMULATE_H
#define CENN_SOLVERS_DYNAMICS_SIMULATE_H

#include <cenn/dynamics.h>

/* cenn_simulate for a given size of cache. Tests use it to get wavefronts on a small grid. */
cenn_status cenn_simulate_in_cache(const cenn_simulation *simulation, const cenn_plane *u,
                                   const cenn_plane *state, cenn_simulation_outcome *outcome,
                                   size_t cache_bytes);

#endif
