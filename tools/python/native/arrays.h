/* Converts Python's arguments to those of the C API, and results back. */
#ifndef CENN_TOOLS_PYTHON_NATIVE_ARRAYS_H
#define CENN_TOOLS_PYTHON_NATIVE_ARRAYS_H

#include "tools/python/native/call.h"

#include "tools/formats/planes.h"

/* Call this once, when the module loads. */
bool prepare_arrays(void);

/*
 * These use an array without a copy if its layout allows. Anything else goes to the function of the
 * same name in _planes.py, which converts it or raises. `like` is an earlier operand whose type,
 * and for a grid whose shape, the array must have. It is NULL for a call's first grid.
 */
const Operand *take_grid(Call *call, const char *name, PyObject *values, const Operand *like);
const Operand *take_taps(Call *call, const char *name, PyObject *values, const Operand *like);

/*
 * Takes a call's first grid, which may be a batch. Grids that are `like` it are then batches too.
 */
const Operand *take_batch(Call *call, const char *name, PyObject *values);

/* For the 8-bit layer: a grid or a batch of int8 or uint8, and an int8 template. */
const Operand *take_byte_cells(Call *call, const char *name, PyObject *values, const Operand *like);
const Operand *take_byte_taps(Call *call, const char *name, PyObject *values);

/* Like take_grid, but None gives an operand with no data. */
const Operand *take_optional_grid(Call *call, const char *name, PyObject *values,
                                  const Operand *like);

/*
 * Returns an output with the shape and type of `like`: `out` if C can write to it, or a new array.
 */
const Operand *take_output(Call *call, PyObject *out, const Operand *like);
const Operand *take_taps_output(Call *call, PyObject *out, const Operand *like);

/* Allocates a workspace through NumPy, which asks for huge pages and so faults it in sooner. */
PyObject *empty_bytes(size_t count);

/* Returns the memory of a contiguous array that must have `size` bytes. None gives NULL. */
void *take_bytes(Call *call, PyObject *array, size_t size);

/* Takes a number, "zero-flux" or "periodic". */
cenn_boundary take_boundary(Call *call, PyObject *boundary);

/*
 * Takes one boundary or a pair. Returns the one above and below, and stores the other in `sides`.
 */
cenn_boundary take_boundaries(Call *call, PyObject *given, cenn_boundary *sides);

double take_slope(Call *call, PyObject *slope);

#define POOL_CAPSULE "cenn.Pool"

/* Takes the handle of a cenn.Pool. None gives NULL. */
cenn_pool *take_pool(Call *call, PyObject *handle);

/* The index of a text among `names`, which NULL ends, in any letter case. */
int take_choice(Call *call, const char *name, PyObject *text, const char *const names[]);

/* False if the call has failed. Otherwise releases the GIL, unless the grid is small. */
bool may_run(Call *call, const Operand *grid);

/* A new NumPy array with a plane's cells. */
PyObject *array_of(const cenn_plane *plane);

#endif
