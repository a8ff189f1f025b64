/* A link's output without integration, where cenn_settle has a way to it. */
#ifndef CENN_TOOLS_RUN_DIRECT_H
#define CENN_TOOLS_RUN_DIRECT_H

#include <cenn/settle.h>

/*
 * Replaces the first state by the output, and returns the way that it took. If that is
 * CENN_WAY_INTEGRATION, the state is as it was, and the run is still to be made.
 */
cenn_way settle_directly(const cenn_simulation *simulation, const cenn_plane *input,
                         cenn_plane *state);

#endif
