/* The planes of a run beside its input. */
#ifndef CENN_TOOLS_RUN_PLANES_H
#define CENN_TOOLS_RUN_PLANES_H

#include "tools/cenn/run/request.h"

/* Each has no data unless the request has use for it. */
typedef struct {
    cenn_plane a, b, start, bias_map, frozen;
} Planes;

/* Reads the files once, for all the images of a stream. */
Planes planes_read(const RunRequest *request);

/* Checks that they suit this input. The caller frees the state. */
cenn_plane initial_state(const RunRequest *request, const Planes *planes, const cenn_plane *input);

void planes_free(const Planes *planes);

#endif
