/* The planes of a run other than its input: the state, the bias map and the mask. */
#ifndef CENN_TOOLS_RUN_PLANES_H
#define CENN_TOOLS_RUN_PLANES_H

#include <cenn/settle.h>

#include "tools/cenn/run/request.h"

/* The pictures of --state, --bias-map and --freeze. One that was not given has no data. */
typedef struct {
    cenn_plane start, bias_map, frozen;
} Planes;

/* Reads the files once, for all the images of a stream. */
Planes planes_read(const RunRequest *request);

/*
 * Makes a link's initial state, which the caller frees, and checks that the planes have the image's
 * size. `fed` is the previous link's output, or NULL for the first link.
 */
cenn_plane initial_state(const RunRequest *request, const Planes *planes, const ChainLink *link,
                         const cenn_plane *image, const cenn_plane *fed);

/* A view of the layer that --layer chooses, or of the last layer if the link has fewer. */
cenn_plane chosen_layer(const RunRequest *request, const ChainLink *link, const cenn_plane *state);

/*
 * Replaces the initial state by the settled output, and returns how that was found. If it returns
 * CENN_WAY_INTEGRATION, the state is unchanged and the caller must still integrate.
 */
cenn_way settle_directly(const cenn_simulation *simulation, const cenn_plane *input,
                         cenn_plane *state);

void planes_free(const Planes *planes);

#endif
