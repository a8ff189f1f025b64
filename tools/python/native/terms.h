/* Unpacks a system from _terms.py: its terms, layers, τ map, output function and side boundary. */
#ifndef CENN_TOOLS_PYTHON_NATIVE_TERMS_H
#define CENN_TOOLS_PYTHON_NATIVE_TERMS_H

#include "tools/python/native/arrays.h"

typedef struct {
    cenn_term terms[CENN_MAX_TERMS];
    cenn_product products[CENN_MAX_TERMS];
    cenn_factor factors[CENN_MAX_TERMS][CENN_MAX_FACTORS];
    cenn_boundary sides;
} SystemStorage;

/* Reads what packed_plane in _terms.py makes. The plane points into the bytes of `packed`. */
cenn_plane take_packed_plane(Call *call, PyObject *packed, cenn_type type);

/*
 * Sets those fields of the simulation, unless `system` is None. They then point into `storage` and
 * into `system`. `type` is the type of the per-cell maps.
 */
void take_system(Call *call, PyObject *system, cenn_type type, SystemStorage *storage,
                 cenn_simulation *simulation);

#endif
