/* Cuts the grid into tiles that suit the cache and the threads, and runs a round on all of them. */
#ifndef CENN_SOLVERS_DYNAMICS_TILING_H
#define CENN_SOLVERS_DYNAMICS_TILING_H

#include "dispatch/runtime/pool.h"
#include "solvers/dynamics/wave.h"

typedef struct {
    Activity activity;
    ptrdiff_t rows, cols; /* in tiles */
    Box *boxes;           /* the active part of each tile that has one */
    Scratch scratch;      /* of worker 0; the others' follow */
    Pool *pool;
} Tiling;

/* False if out of memory; release it either way. */
bool cenn_tiling_init(Tiling *tiling, const cenn_simulation *simulation, const cenn_plane *grid,
                      size_t cache_bytes);

void cenn_tiling_release(Tiling *tiling);

/* Runs the patches that can change, or all. Returns how many cells that was. */
uint64_t cenn_tiling_run(Tiling *tiling, Round round, bool everywhere);

/* cenn_simulate with any size of cache, which tests use to make many tiles of a small grid. */
cenn_status cenn_simulate_in_cache(const cenn_simulation *simulation, const cenn_plane *u,
                                   const cenn_plane *state, cenn_simulation_outcome *outcome,
                                   size_t cache_bytes);

#endif
