/*
 * cenn: vectorised kernels for cellular neural networks. This header brings in the whole API, for
 * which these rules hold:
 *
 * Order     Settings come first, then inputs, then outputs.
 * Errors    A call that can fail returns a cenn_status. The library never prints and never exits.
 * Memory    Arguments stay the caller's, and no pointer is kept after a call returns. The only
 *           objects that the library allocates for the caller are cenn_classifier, cenn_pool,
 *           cenn_simulator and cenn_template.
 * Threads   Any calls may run at once, unless one writes what another reads or writes. Callbacks
 *           run on the calling thread, in its floating-point mode. They may call the library.
 * Numbers   Kernels let NaN and infinity spread. Solvers refuse them: CENN_ERROR_NOT_FINITE.
 * Growth    A struct that starts with `size` may gain fields at its end, so always start from its
 *           _INIT macro. Other structs never change. Enums may gain values.
 */
#ifndef CENN_H
#define CENN_H

#include "base.h"
#include "batch.h"
#include "classifier.h"
#include "committee.h"
#include "dynamics.h"
#include "fixed.h"
#include "kernels.h"
#include "learning.h"
#include "machine.h"
#include "network.h"
#include "plane.h"
#include "settle.h"
#include "simulator.h"
#include "template.h"

#endif
