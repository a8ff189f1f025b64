/*
 * cenn: vectorised kernels for cellular neural networks. This header includes the whole API.
 *
 * A kernel is one pass of arithmetic over a grid of cells, such as a correlation. A solver is a
 * longer job built from kernels, such as a simulation or training. A variant is the set of kernels
 * built for one instruction set. docs/architecture.md has a glossary. These rules hold everywhere:
 *
 * Order     A function takes its settings first, then its inputs, then its outputs.
 * Errors    A call that can fail returns a cenn_status. The library never prints and never exits.
 * Memory    The caller owns all arguments, and no pointer is kept after a call returns. The only
 *           objects that the library allocates for the caller are cenn_classifier, cenn_pool,
 *           cenn_simulator and cenn_template.
 * Threads   Calls may run concurrently, unless one writes memory that another uses. Callbacks run
 *           on the calling thread, in its floating-point mode, and may call the library.
 * Numbers   Kernels propagate NaN and infinity. Solvers refuse them with CENN_ERROR_NOT_FINITE.
 * Growth    A struct that starts with `size` may gain fields at its end, so always initialise it
 *           with its _INIT macro. Other structs never change. Enums may gain values.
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
