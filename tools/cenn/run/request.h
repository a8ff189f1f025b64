/* What `cenn run` is asked. */
#ifndef CENN_TOOLS_RUN_REQUEST_H
#define CENN_TOOLS_RUN_REQUEST_H

#include <cenn/dynamics.h>

#include "tools/formats/template/template.h"

typedef struct {
    const char *image, *output, *state, *bias_map, *freeze, *frames;
    Template template;
    cenn_simulation simulation; /* without its planes and callbacks; the step is NaN unless given */
    cenn_type type;
    int depth; /* of written images, in bits */
    bool json;
} RunRequest;

RunRequest parse_run_request(int argc, char **argv);

#endif
