/* From Python's arguments to the C API's, and back. */
#ifndef CENN_TOOLS_PYTHON_NATIVE_ARRAYS_H
#define CENN_TOOLS_PYTHON_NATIVE_ARRAYS_H

#include "tools/python/native/call.h"

#include "tools/formats/planes.h"

/* Once, when the module loads. */
bool prepare_arrays(void);

/*
 * An array that C can use as it lies is taken at once. Anything else goes to the function of the
 * same name in _planes.py, which converts it or says what is wrong. `like` gives the type, and a
 * grid's shape; a first grid has none.
 */
const Operand *take_grid(Call *call, const char *name, PyObject *values, const Operand *like);
const Operand *take_taps(Call *call, const char *name, PyObject *values, const Operand *like);

/* A first grid that may be a batch. Those that are like it then are too. */
const Operand *take_batch(Call *call, const char *name, PyObject *values);

/* For the 8-bit layer: a grid or a batch of int8 or uint8, and an int8 template. */
const Operand *take_byte_cells(Call *call, const char *name, PyObject *values, const Operand *like);
const Operand *take_byte_taps(Call *call, const char *name, PyObject *values);

/* Absent for None. */
const Operand *take_optional_grid(Call *call, const char *name, PyObject *values,
                                  const Operand *like);

/* Where to write a result that is like an input: `out` if C may write there, or a new array. */
const Operand *take_output(Call *call, PyObject *out, const Operand *like);
const Operand *take_taps_output(Call *call, PyObject *out, const Operand *like);

/* Scratch memory. NumPy asks for huge pages, which a large workspace fills much sooner. */
PyObject *empty_bytes(size_t count);

/* A contiguous array of so many bytes, which the package itself has made. NULL for None. */
void *take_bytes(Call *call, PyObject *array, size_t size);

/* A number, or the name of a kind. */
cenn_boundary take_boundary(Call *call, PyObject *boundary);

/* One boundary, or a pair. Returns the one above and below. */
cenn_boundary take_boundaries(Call *call, PyObject *given, cenn_boundary *sides);

double take_slope(Call *call, PyObject *slope);

#define POOL_CAPSULE "cenn.Pool"

/* NULL for None. */
cenn_pool *take_pool(Call *call, PyObject *handle);

/* The index of a text among `names`, which NULL ends, in any letter case. */
int take_choice(Call *call, const char *name, PyObject *text, const char *const names[]);

/* False if the call has failed. Otherwise releases the GIL, unless the grid is small. */
bool may_run(Call *call, const Operand *grid);

/* A new NumPy array with a plane's cells. */
PyObject *array_of(const cenn_plane *plane);

#endif
