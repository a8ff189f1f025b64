/* The planes of a run beside its input. */
#ifndef CENN_TOOLS_RUN_PLANES_H
#define CENN_TOOLS_RUN_PLANES_H

#include <cenn/settle.h>

#include "tools/cenn/run/request.h"

/* Each has no data unless the request has use for it. */
typedef struct {
    cenn_plane start, bias_map, frozen;
} Planes;

/* Reads the files once, for all the images of a stream. */
Planes planes_read(const RunRequest *request);

/*
 * For a link of the chain, which is fed the last one's output unless it is the first. Checks that
 * the planes suit the image. The caller frees the state.
 */
cenn_plane initial_state(const RunRequest *request, const Planes *planes, const ChainLink *link,
                         const cenn_plane *image, const cenn_plane *fed);

/* The layer that was asked for, or the last if there are fewer. */
cenn_plane chosen_layer(const RunRequest *request, const ChainLink *link, const cenn_plane *state);

/*
 * Replaces the initial state by the settled output, and returns how that was found. If it returns
 * CENN_WAY_INTEGRATION, the state is unchanged and the caller must still integrate.
 */
cenn_way settle_directly(const cenn_simulation *simulation, const cenn_plane *input,
                         cenn_plane *state);

void planes_free(const Planes *planes);

#endif
