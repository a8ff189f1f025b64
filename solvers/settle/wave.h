#ifndef CENN_SOLVERS_SETTLE_WAVE_H
#define CENN_SOLVERS_SETTLE_WAVE_H

#include "kernels/table.h"
#include "solvers/settle/bits.h"

/*
 * Takes the planes' `state` to where it settles, for a network with a centre tap of at least 1 and
 * no negative tap. `input` has its boundary. False if cells of both colours are unstable at the
 * start, or if the rule can come within `margin` of a tie.
 */
bool cenn_run_wave(const Kernels *kernels, BitPlanes *planes, const Network *network,
                   double margin);

#endif
