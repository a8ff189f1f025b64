/* The command line of `cenn run`, parsed and checked. */
#ifndef CENN_TOOLS_RUN_REQUEST_H
#define CENN_TOOLS_RUN_REQUEST_H

#include <cenn/template.h>
#include <stdbool.h>

/* One template of the chain. */
typedef struct {
    cenn_template *template;
    cenn_simulation simulation; /* the options applied, except planes and callbacks */
    bool fed_as_state;          /* the last link's output is the state, and not the image */
} ChainLink;

typedef struct {
    const char *image, *output, *state, *bias_map, *freeze, *frames;
    ChainLink *links;
    size_t link_count;
    cenn_type type;
    int layer; /* the one to write, counting from 1; 0 is all */
    int depth; /* of written images, in bits */
    bool json;
    bool direct; /* only the picture matters, so a link need not be integrated */
} RunRequest;

RunRequest parse_run_request(int argc, char **argv);

void free_run_request(const RunRequest *request);

#endif
