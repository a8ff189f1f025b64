#include <stdlib.h>

#include "solvers/options.h"
#include "solvers/settle/chain.h"

static bool is_same_picture(const cenn_picture *a, const cenn_picture *b)
{
    return a->data == b->data && a->type == b->type && a->stride == b->stride;
}

/* Empty for a picture that cannot be addressed. */
static AddressSpan span_of(const cenn_picture *picture)
{
    cenn_plane plane = plane_of(*picture);
    plane.type = holds_bytes(picture) ? BYTE_CELLS : plane.type;
    return cenn_span_of(&plane);
}

static cenn_status check_picture(const cenn_plane *grid, const cenn_picture *picture)
{
    if (!picture->data)
        return CENN_ERROR_ARGUMENT;
    if (picture->type != (cenn_pixel)grid->type && picture->type != CENN_PIXEL_U8 &&
        picture->type != CENN_PIXEL_BOOL)
        return CENN_ERROR_TYPE;
    const bool fits = picture->rows == grid->rows && picture->cols == grid->cols;
    return fits && span_of(picture).end ? CENN_OK : CENN_ERROR_SHAPE;
}

static bool overlap(const cenn_picture *a, const cenn_picture *b)
{
    const AddressSpan one = span_of(a), other = span_of(b);
    return one.begin < other.end && other.begin < one.end;
}

static cenn_status check_source(const cenn_plane *grid, const cenn_picture *picture,
                                const cenn_picture *image, const cenn_picture *out)
{
    const cenn_status status = check_picture(grid, picture);
    const bool in_place = is_same_picture(picture, image) && is_same_picture(image, out);
    return status ? status : !in_place && overlap(picture, out) ? CENN_ERROR_OVERLAP : CENN_OK;
}

static cenn_status check_stage(const cenn_plane *grid, const cenn_stage *stage,
                               const cenn_picture *image, const cenn_picture *out)
{
    cenn_simulation s = CENN_SIMULATION_INIT;
    if (!adopt_options(&s, stage->simulation))
        return CENN_ERROR_ARGUMENT;
    const size_t layers = count_layers(&s);
    if (layers < 1 || layers > CENN_MAX_SYSTEM_LAYERS)
        return CENN_ERROR_ARGUMENT;
    const cenn_picture map = cenn_picture_of(s.bias_map);
    cenn_status status = map.data && overlap(&map, out) ? CENN_ERROR_OVERLAP : CENN_OK;
    for (size_t m = 0; !status && stage->starts && m < layers; m++)
        if (!stage->starts[m].from_input && stage->starts[m].picture.data)
            status = check_source(grid, &stage->starts[m].picture, image, out);
    return status;
}

static cenn_status check_call(const cenn_plane *grid, const cenn_stage *stages, size_t count,
                              const cenn_picture *image, const cenn_picture *out)
{
    cenn_status status = check_picture(grid, out);
    const cenn_plane target = plane_of(*out);
    if (!status && out->rows > 1 && stride_length(&target) < out->cols)
        status = CENN_ERROR_OVERLAP;
    if (!status)
        status = check_source(grid, image, image, out);
    for (size_t k = 0; !status && k < count; k++)
        status = check_stage(grid, &stages[k], image, out);
    return status;
}

static cenn_way settle_directly(Chain *chain, const SimpleNetwork *network)
{
    cenn_way way;
    if (cenn_settle_in_bits(chain, network, &way))
        return way;
    if (!chain->status && cenn_settle_in_closed_form(chain, network))
        return CENN_WAY_CLOSED_FORM;
    if (!chain->status && cenn_settle_by_rank(chain, network))
        return CENN_WAY_RANK;
    return CENN_WAY_INTEGRATION;
}

static cenn_stage_outcome settle_stage(Chain *chain, const cenn_stage *stage)
{
    cenn_simulation s = CENN_SIMULATION_INIT;
    adopt_options(&s, stage->simulation);
    cenn_stage_outcome outcome = {CENN_WAY_INTEGRATION, 0};
    SimpleNetwork network;
    if (cenn_read_network(&network, &s, stage->starts ? *stage->starts : (cenn_first_state){0},
                          &chain->grid))
        outcome.way = settle_directly(chain, &network);
    if (outcome.way == CENN_WAY_INTEGRATION && !chain->status)
        chain->status = stage->direct_only ? CENN_ERROR_CANCELLED
                                           : cenn_settle_by_integration(chain, &s, stage->starts,
                                                                        &outcome.cut_short);
    return outcome;
}

static void write_result(const Chain *chain, const cenn_picture *out)
{
    const cenn_plane result = plane_of(chain->input.picture), target = plane_of(*out);
    if (!result.data)
        chain->kernels->from_bits(chain->input.bits, chain->bits.pitch, out);
    else if (result.data != out->data && holds_bytes(out))
        chain->kernels->to_levels(&result, out);
    else if (result.data != out->data)
        copy_cells(&target, &result, 0, 0);
}

cenn_status cenn_settle(const cenn_stage *stages, size_t count, const cenn_picture *image,
                        const cenn_picture *out, cenn_stage_outcome *outcomes)
{
    if (!stages || !count || !image || !out)
        return CENN_ERROR_ARGUMENT;
    const cenn_type type = image->type == CENN_PIXEL_F64 ? CENN_F64 : CENN_F32;
    Chain chain = {cenn_kernels(type),
                   {NULL, type, image->rows, image->cols, (ptrdiff_t)image->cols},
                   .input = {.picture = *image}};
    chain.status = check_call(&chain.grid, stages, count, image, out);
    chain.callers_mode = cenn_fpmode_enter();
    for (size_t k = 0; k < count && !chain.status; k++) {
        chain.out = k + 1 == count && out->data != image->data ? out : NULL;
        const cenn_stage_outcome outcome = settle_stage(&chain, &stages[k]);
        if (outcomes)
            outcomes[k] = outcome;
    }
    if (!chain.status)
        write_result(&chain, out);
    cenn_fpmode_restore(chain.callers_mode);
    free(chain.bits.memory);
    free(chain.spare_planes[0]);
    free(chain.spare_planes[1]);
    free(chain.scratch);
    return chain.status;
}

const char *cenn_way_name(cenn_way way)
{
    static const char *const names[] = {"integration", "closed-form", "wave", "rank", "bit-steps"};
    return (unsigned)way < sizeof names / sizeof *names ? names[way] : NULL;
}
