#include "solvers/batch/images.h"

void cenn_start_batch_checks(BatchChecks *checks, const cenn_batch *like)
{
    start_checks(&checks->planes, like ? &like->first : NULL, false);
    checks->count = like ? like->count : 0;
    checks->output_count = 0;
    expect(&checks->planes, checks->count > 0, CENN_ERROR_SHAPE);
}

static void check_span(BatchChecks *checks, AddressSpan span, BatchAccess access)
{
    for (const AddressSpan *out = checks->outputs; out < checks->outputs + checks->output_count;
         out++)
        expect(&checks->planes, span.end <= out->begin || out->end <= span.begin,
               CENN_ERROR_OVERLAP);
    if (access == AS_OUTPUT)
        checks->outputs[checks->output_count++] = span;
}

void cenn_check_memory(BatchChecks *checks, const void *memory, size_t bytes, BatchAccess access)
{
    if (memory)
        check_span(checks, (AddressSpan){(uintptr_t)memory, (uintptr_t)memory + bytes}, access);
}

void cenn_check_plane(BatchChecks *checks, const cenn_plane *plane, BatchAccess access)
{
    if (plane->data)
        check_span(checks, cenn_span_of(plane), access);
}

void cenn_check_batch(BatchChecks *checks, const cenn_batch *batch, BatchAccess access)
{
    Checks *planes = &checks->planes;
    if (!require(planes, batch, CENN_ERROR_ARGUMENT))
        return;
    const cenn_plane *first = &batch->first;
    const AddressSpan image = (access == AS_OUTPUT ? check_writable : check_input)(planes, first);
    /* The first cells of all the images, seen as a column, give the extent of the batch. */
    const cenn_plane corners = {first->data, first->type, batch->count, 1, batch->pitch};
    const AddressSpan all = cenn_span_of(&corners);
    if (!require(planes, batch->count == checks->count && all.end, CENN_ERROR_SHAPE))
        return;
    const size_t pitch = stride_length(&corners), bytes = cell_bytes(first->type);
    const bool one_after_another = batch->count == 1 || pitch * bytes >= image.end - image.begin,
               side_by_side = pitch >= first->cols && stride_length(first) >= batch->count * pitch;
    expect(planes, access == AS_INPUT || one_after_another || side_by_side, CENN_ERROR_OVERLAP);
    const uintptr_t corner = (uintptr_t)first->data;
    check_span(
        checks,
        (AddressSpan){all.begin + image.begin - corner, all.end - bytes + image.end - corner},
        access);
}

void cenn_check_batch_layer(BatchChecks *checks, const cenn_layer *layer, const cenn_batch *y,
                            const cenn_batch *u)
{
    check_layer(&checks->planes, layer, y ? &y->first : NULL, u ? &u->first : NULL);
    if (checks->planes.status)
        return;
    cenn_check_plane(checks, &layer->a, AS_INPUT);
    cenn_check_plane(checks, &layer->b, AS_INPUT);
    if (layer->a.data)
        cenn_check_batch(checks, y, AS_INPUT);
    if (layer->b.data)
        cenn_check_batch(checks, u, AS_INPUT);
}
