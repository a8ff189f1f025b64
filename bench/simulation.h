#ifndef CENN_BENCH_SIMULATION_H
#define CENN_BENCH_SIMULATION_H

#include "dispatch/cpu/variants.h"

/* Rows for whole runs of the dynamics solver, set-up included. */
void register_simulations(const Variant *variant);

#endif
