/* Simulates a stage to which no direct way applies. */
#include "solvers/settle/chain.h"

cenn_status cenn_settle_by_integration(Chain *chain, const cenn_simulation *s,
                                       const cenn_first_state *starts, int *cut_short)
{
    const Range rows = box_of(&chain->grid).rows;
    const ptrdiff_t layers = (ptrdiff_t)count_layers(s);
    const cenn_picture result = cenn_result_picture(chain);
    /* A single layer of floats is simulated in the result itself. Float inputs are not copied. */
    const bool in_result = layers == 1 && !holds_bytes(&result);
    const bool converted = !chain->input.picture.data || holds_bytes(&chain->input.picture);
    const ptrdiff_t state_rows = in_result ? 0 : layers * rows.to;
    cenn_plane buffer;
    if (!result.data || !cenn_borrow_planes(chain, (size_t)(state_rows + converted * rows.to),
                                            chain->grid.cols, 1, &buffer))
        return chain->status;
    const cenn_plane state =
        in_result ? plane_of(result) : plane_rows(&buffer, (Range){0, state_rows});
    const cenn_plane rest = plane_rows(&buffer, (Range){state_rows, (ptrdiff_t)buffer.rows});
    const cenn_plane u = cenn_view_rows(chain, &chain->input, rows, (cenn_boundary){0}, &rest);
    for (ptrdiff_t m = 0; m < layers; m++) {
        const ChainSource start = source_of(chain, starts ? starts[m] : (cenn_first_state){0});
        const cenn_plane layer = plane_rows(&state, shifted(rows, m * rows.to));
        cenn_copy_rows(chain, &start, 0, (cenn_boundary){0}, &layer);
    }
    cenn_simulation_outcome outcome = {0};
    cenn_fpmode_restore(chain->callers_mode); /* for the callbacks */
    cenn_status status = cenn_simulate(s, &u, &state, &outcome);
    cenn_fpmode_enter();
    if (status || (status = cenn_system_output(s, &state, &state)))
        return status;
    *cut_short = s->time == CENN_UNTIL_SETTLED && !outcome.settled;
    const cenn_plane y = plane_rows(&state, shifted(rows, (layers - 1) * rows.to));
    const cenn_plane target = plane_of(result);
    if (!in_result && !holds_bytes(&result))
        copy_cells(&target, &y, 0, 0);
    cenn_finish_rows(chain, &result, rows, &y);
    chain->input = (ChainSource){.picture = result};
    return CENN_OK;
}
