/* A template, ready for cenn_simulate. */
#ifndef CENN_TOOLS_FORMATS_TEMPLATE_NETWORK_H
#define CENN_TOOLS_FORMATS_TEMPLATE_NETWORK_H

#include "tools/formats/template/template.h"

typedef struct {
    cenn_simulation simulation; /* points into the rest, and to the template's weights and points */
    double taps[2][CENN_MAX_K * CENN_MAX_K];
    cenn_cell layers[CENN_MAX_SYSTEM_LAYERS];
    cenn_term terms[CENN_MAX_TERMS];
    cenn_boundary sides;
    double maps[];
} Network;

/* With the template's boundary, method and time, and its step or else the default. free() it. */
Network *network_create(const Template *template, cenn_type type);

/*
 * Fills `state`, which has template_layers() grids one above the other, as the template starts.
 * `second` may be NULL unless a layer starts from it.
 */
void template_start(const Template *template, const cenn_plane *image, const cenn_plane *second,
                    const cenn_plane *state);

#endif
