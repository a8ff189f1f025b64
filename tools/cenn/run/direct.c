/* Finds a template's settled output without integrating, where cenn_settle can. */
#include <stdlib.h>

#include "tools/cenn/run/planes.h"
#include "tools/formats/error.h"
#include "tools/formats/planes.h"

/*
 * More direct solvers apply if the state is known to be the input or a constant, so detect those.
 */
static cenn_first_state start_of(const cenn_plane *input, const cenn_plane *state)
{
    const size_t cell = bytes_per_cell(state->type), row = state->cols * cell;
    const char *first = state->data;
    bool is_input = true, is_level = memcmp(first, first + cell, row - cell) == 0;
    for (size_t i = 0; i < state->rows; i++) {
        is_input = is_input &&
                   memcmp(plane_rows(state, i, 1).data, plane_rows(input, i, 1).data, row) == 0;
        is_level = is_level && memcmp(plane_rows(state, i, 1).data, first, row) == 0;
    }
    return (cenn_first_state){is_input, is_level ? (cenn_picture){0} : cenn_picture_of(*state),
                              get_cell(state, 0, 0)};
}

cenn_way settle_directly(const cenn_simulation *simulation, const cenn_plane *input,
                         cenn_plane *state)
{
    if (state->rows != input->rows) /* several layers */
        return CENN_WAY_INTEGRATION;
    const cenn_first_state start = start_of(input, state);
    const cenn_plane output = plane_create(state->rows, state->cols, state->type, or_exit);
    const cenn_picture image = cenn_picture_of(*input), out = cenn_picture_of(output);
    cenn_stage_outcome outcome;
    /* On an error, fall back on integration, which will meet the same fault and report it. */
    if (cenn_settle(&(cenn_stage){simulation, &start, true}, 1, &image, &out, &outcome)) {
        free(output.data);
        return CENN_WAY_INTEGRATION;
    }
    free(state->data);
    *state = output;
    return outcome.way;
}
