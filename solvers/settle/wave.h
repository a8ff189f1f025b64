#ifndef CENN_SOLVERS_SETTLE_WAVE_H
#define CENN_SOLVERS_SETTLE_WAVE_H

#include "kernels/table.h"
#include "solvers/settle/bits.h"

/*
 * Takes the planes' `state` to where it settles. The network must have a centre tap of at least 1
 * and no negative tap, and `input` must have its boundary around it. Returns false if cells of both
 * colours are unstable at the start, or if the sum can come within `margin` of 0.
 */
bool cenn_run_wave(const Kernels *kernels, BitPlanes *planes, const Network *network,
                   double margin);

#endif
