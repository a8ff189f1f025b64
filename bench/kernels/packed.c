#include "bench/kernels/packed.h"

#include <stdlib.h>

enum {
    PLANES = 4,
    STAGGER_CELLS = 21
};

bool packing_create(Operands *o)
{
    Packing *p = o->packing = calloc(1, sizeof *p);
    if (!p)
        return false;
    const Reach reach = reach_of(&o->layer.a);
    const Strips *strips = &p->strips;
    p->strips = cenn_strips_plan(&o->y, o->kernels, box_of(&o->y), reach, NULL);
    p->rows = (Range){0, strips->shape.rows};
    const ptrdiff_t spacing = packed_plane_vectors(strips) + STAGGER_CELLS;
    const ptrdiff_t taps = area_of(box_of(&o->layer.a));
    p->memory = aligned_alloc(MAX_VECTOR_BYTES, (size_t)round_up((PLANES * spacing + 2 * taps) *
                                                                     packed_vector_bytes(strips),
                                                                 MAX_VECTOR_BYTES));
    p->changes = calloc((size_t)(strips->shape.rows + strips->shape.cols), sizeof(LaneSet));
    if (!p->memory || !p->changes)
        return false;
    cenn_ghosts_plan(&p->ghosts, strips, reach, o->layer.boundary);
    void *planes[PLANES];
    for (ptrdiff_t n = 0; n < PLANES; n++) {
        planes[n] = packed_at(strips, p->memory, reach.rows, reach.cols + n * spacing);
        cenn_strips_pack(strips, p->rows, &o->y, planes[n]);
        ghosts_surround(&p->ghosts, &o->y, planes[n]);
    }
    p->spare = planes[3];
    p->taps = packed_at(strips, p->memory, 0, PLANES * spacing);
    p->tap_sums = packed_at(strips, p->taps, 0, taps);
    const cenn_plane cells = {p->taps, strips->type, 1, (size_t)(2 * taps * strips->lanes), 0};
    for (size_t n = 0; n < cells.cols; n++)
        set_value(&cells, 0, n, 1.0 / (double)taps);
    p->motion = (Motion){
        strips->shape, &o->layer.a, 0.25, planes[0], planes[1], reach.rows > 1 ? planes[0] : NULL,
        NULL,          planes[2],   0,    0};
    return true;
}

void packing_destroy(Operands *o)
{
    if (o->packing) {
        free(o->packing->memory);
        free(o->packing->changes);
    }
    free(o->packing);
}
