#include "tools/python/native/arrays.h"

#include <assert.h>
#include <stdio.h>
#include <strings.h>

/* Marks an 8-bit operand. Its cenn_plane only describes the layout, and never reaches a kernel. */
#define BYTE_CELLS ((cenn_type)(CENN_F64 + 1))

enum {
    BRIEF_CELLS = 64 * 64, /* a smaller call ends before another thread could use the GIL */
    COLOUR_CHANNELS = 4    /* at most */
};

static PyObject *planes, *ndarray, *empty, *dtypes[2], *int8, *uint8;
static const Operand absent;

bool prepare_arrays(void)
{
    PyObject *numpy = PyImport_ImportModule("numpy");
    const bool ready = numpy && (planes = PyImport_ImportModule("cenn._planes")) &&
                       (ndarray = PyObject_GetAttrString(numpy, "ndarray")) &&
                       (empty = PyObject_GetAttrString(numpy, "empty")) &&
                       (dtypes[CENN_F32] = PyObject_CallMethod(numpy, "dtype", "s", "f")) &&
                       (dtypes[CENN_F64] = PyObject_CallMethod(numpy, "dtype", "s", "d")) &&
                       (int8 = PyObject_CallMethod(numpy, "dtype", "s", "b")) &&
                       (uint8 = PyObject_CallMethod(numpy, "dtype", "s", "B"));
    Py_XDECREF(numpy);
    return ready;
}

/* Describes a buffer as a batch. Its data is NULL if the layout is not one that C can use. */
static cenn_batch batch_of(const Py_buffer *view)
{
    const char format = view->format[0];
    const bool bytes = format == 'b' || format == 'B';
    if ((view->ndim != 2 && view->ndim != 3) || view->len == 0 ||
        (format != 'f' && format != 'd' && !bytes) || view->format[1])
        return absent.batch;
    const bool many = view->ndim == 3;
    const Py_ssize_t size = view->itemsize, *shape = view->shape + many,
                     *strides = view->strides + many, count = many ? view->shape[0] : 1,
                     pitch = count > 1 ? view->strides[0] : 0,
                     stride = shape[0] > 1 ? strides[0] : shape[1] * size;
    if (((uintptr_t)view->buf | (uintptr_t)pitch | (uintptr_t)stride) & (uintptr_t)(size - 1) ||
        (shape[1] > 1 && strides[1] != size))
        return absent.batch;
    const cenn_type type = bytes ? BYTE_CELLS : format == 'f' ? CENN_F32 : CENN_F64;
    const int shift = __builtin_ctz((unsigned)size); /* which is far quicker than dividing */
    return (cenn_batch){{view->buf, type, (size_t)shape[0], (size_t)shape[1], stride >> shift},
                        (size_t)count,
                        pitch >> shift};
}

static Operand *next_operand(Call *call)
{
    assert(call->count < MAX_OPERANDS);
    Operand *operand = &call->operands[call->count];
    operand->plane = absent.plane;
    operand->destination = NULL;
    return operand;
}

typedef bool Fits(const Call *call, const Operand *candidate, const Operand *like);

/* Takes `values` if it is an array that fits. Otherwise returns NULL, and sets no exception. */
static Operand *take_if(Call *call, PyObject *values, Fits *fits, const Operand *like)
{
    Operand *operand = next_operand(call);
    if (!PyObject_TypeCheck(values, (PyTypeObject *)ndarray))
        return NULL;
    if (PyObject_GetBuffer(values, &operand->view, PyBUF_RECORDS_RO) != 0) {
        PyErr_Clear();
        return NULL;
    }
    operand->batch = batch_of(&operand->view);
    if (operand->plane.data && (!like || operand->plane.type == like->plane.type) &&
        fits(call, operand, like)) {
        call->count++;
        return operand;
    }
    PyBuffer_Release(&operand->view);
    return NULL;
}

/* Takes an array that was made to fit, and steals the reference. NULL fails the call. */
static Operand *take_made(Call *call, PyObject *array, Fits *fits, const Operand *like)
{
    Operand *operand = array ? take_if(call, array, fits, like) : NULL;
    insist(call, operand || !array, "an array cannot be used as it lies in memory");
    call->failed = !operand;
    Py_XDECREF(array);
    return operand;
}

static const Operand *take_input(Call *call, const char *converter, const char *name,
                                 PyObject *values, Fits *fits, const Operand *like)
{
    if (call->failed)
        return &absent;
    /* A subclass may have a mask, which the converter looks for. */
    const bool is_plain = Py_IS_TYPE(values, (PyTypeObject *)ndarray);
    const Operand *operand = is_plain ? take_if(call, values, fits, like) : NULL;
    if (!operand)
        operand = take_made(call,
                            PyObject_CallMethod(planes, converter, "sOO", name, values,
                                                like ? like->view.obj : Py_None),
                            fits, like);
    return operand ? operand : &absent;
}

static bool is_grid(const Call *call, const Operand *candidate, const Operand *like)
{
    (void)call;
    if (!like)
        return candidate->view.ndim == 2 && candidate->plane.type != BYTE_CELLS;
    if (like->plane.type == BYTE_CELLS && *candidate->view.format != *like->view.format)
        return false;
    return candidate->view.ndim == like->view.ndim && candidate->batch.count == like->batch.count &&
           candidate->plane.rows == like->plane.rows && candidate->plane.cols == like->plane.cols;
}

static bool is_batch(const Call *call, const Operand *candidate, const Operand *like)
{
    (void)call, (void)like;
    return candidate->plane.type != BYTE_CELLS;
}

static bool is_byte_cells(const Call *call, const Operand *candidate, const Operand *like)
{
    return like ? is_grid(call, candidate, like) : candidate->plane.type == BYTE_CELLS;
}

static bool is_taps(const Call *call, const Operand *candidate, const Operand *like)
{
    (void)call, (void)like;
    const cenn_plane *p = &candidate->plane;
    return candidate->view.ndim == 2 && p->rows % 2 == 1 && p->cols % 2 == 1 &&
           p->stride == (ptrdiff_t)p->cols;
}

static bool is_byte_taps(const Call *call, const Operand *candidate, const Operand *like)
{
    return *candidate->view.format == 'b' && is_taps(call, candidate, like);
}

const Operand *take_grid(Call *call, const char *name, PyObject *values, const Operand *like)
{
    return take_input(call, "grid", name, values, is_grid, like);
}

const Operand *take_batch(Call *call, const char *name, PyObject *values)
{
    const Operand *batch = take_input(call, "batch", name, values, is_batch, NULL);
    if (!call->failed && batch->view.ndim == 3 && batch->plane.cols <= COLOUR_CHANNELS) {
        PyObject *none = PyObject_CallMethod(planes, "warn_of_colour", "O", batch->view.obj);
        call->failed = !none;
        Py_XDECREF(none);
    }
    return batch;
}

const Operand *take_taps(Call *call, const char *name, PyObject *values, const Operand *like)
{
    return take_input(call, "taps", name, values, is_taps, like);
}

const Operand *take_byte_cells(Call *call, const char *name, PyObject *values, const Operand *like)
{
    return take_input(call, "byte_cells", name, values, is_byte_cells, like);
}

const Operand *take_byte_taps(Call *call, const char *name, PyObject *values)
{
    return take_input(call, "byte_taps", name, values, is_byte_taps, NULL);
}

const Operand *take_optional_grid(Call *call, const char *name, PyObject *values,
                                  const Operand *like)
{
    return values == Py_None ? &absent : take_grid(call, name, values, like);
}

/* The addresses from the first byte to just past the last. */
typedef struct {
    ptrdiff_t from, to;
} Extent;

static Extent extent_of(const cenn_batch *batch)
{
    const cenn_plane *p = &batch->first;
    const ptrdiff_t first = (intptr_t)p->data,
                    size = p->type == BYTE_CELLS ? 1 : (ptrdiff_t)bytes_per_cell(p->type),
                    down = (ptrdiff_t)(p->rows - 1) * p->stride,
                    along = (ptrdiff_t)(batch->count - 1) * batch->pitch;
    const ptrdiff_t back = (down < 0 ? down : 0) + (along < 0 ? along : 0);
    return (Extent){first + size * back, first + size * (down + along - back + (ptrdiff_t)p->cols)};
}

static bool overlap(Extent a, Extent b)
{
    return a.from < b.to && b.from < a.to;
}

static bool is_output(const Call *call, const Operand *candidate, const Operand *like)
{
    const Extent extent = extent_of(&candidate->batch);
    for (const Operand *other = call->operands; other < candidate; other++)
        if (other->plane.data && overlap(extent, extent_of(&other->batch)))
            return false;
    return !candidate->view.readonly && is_grid(call, candidate, like);
}

static bool is_taps_output(const Call *call, const Operand *candidate, const Operand *like)
{
    return is_output(call, candidate, like) && is_taps(call, candidate, like);
}

PyObject *empty_bytes(size_t count)
{
    return PyObject_CallFunction(empty, "nO", (Py_ssize_t)count, uint8);
}

static PyObject *empty_operand(const Operand *like)
{
    const Py_ssize_t *shape = like->view.shape;
    PyObject *dtype = like->plane.type != BYTE_CELLS ? dtypes[like->plane.type]
                      : *like->view.format == 'b'    ? int8
                                                     : uint8;
    return like->view.ndim == 2
               ? PyObject_CallFunction(empty, "(nn)O", shape[0], shape[1], dtype)
               : PyObject_CallFunction(empty, "(nnn)O", shape[0], shape[1], shape[2], dtype);
}

static const Operand *take_result(Call *call, PyObject *out, Fits *fits, const Operand *like)
{
    if (call->failed)
        return &absent;
    Operand *operand = take_if(call, out, fits, like);
    if (operand)
        return operand;
    PyObject *array = out == Py_None
                          ? empty_operand(like)
                          : PyObject_CallMethod(planes, "stand_in", "OO", out, like->view.obj);
    operand = take_made(call, array, is_grid, like);
    if (!operand)
        return &absent;
    operand->destination = out == Py_None ? NULL : out;
    return operand;
}

const Operand *take_output(Call *call, PyObject *out, const Operand *like)
{
    return take_result(call, out, is_output, like);
}

const Operand *take_taps_output(Call *call, PyObject *out, const Operand *like)
{
    return take_result(call, out, is_taps_output, like);
}

void *take_bytes(Call *call, PyObject *array, size_t size)
{
    if (call->failed || array == Py_None)
        return NULL;
    Py_buffer *view = &next_operand(call)->view;
    call->failed = PyObject_GetBuffer(array, view, PyBUF_SIMPLE) != 0;
    if (call->failed)
        return NULL;
    call->count++;
    insist(call, (size_t)view->len == size, "an array has %zd bytes, not %zu", view->len, size);
    return view->buf;
}

int take_choice(Call *call, const char *name, PyObject *text, const char *const names[])
{
    if (call->failed)
        return 0;
    Py_ssize_t size;
    const char *given = PyUnicode_AsUTF8AndSize(text, &size);
    if (!given)
        PyErr_Clear();
    for (int n = 0; given && names[n]; n++)
        if (strlen(names[n]) == (size_t)size && strcasecmp(given, names[n]) == 0)
            return n;
    char list[128] = "";
    for (int n = 0; names[n]; n++)
        (void)snprintf(list + strlen(list), sizeof list - strlen(list), "%s, ", names[n]);
    insist(call, false, "%s must be one of %snot %R", name, list, text);
    return 0;
}

cenn_boundary take_boundary(Call *call, PyObject *boundary)
{
    static const char *const names[] = {"zero-flux", "periodic", NULL};
    cenn_boundary result = {CENN_BOUNDARY_FIXED, 0};
    if (PyUnicode_Check(boundary)) {
        result.kind = take_choice(call, "a named boundary", boundary, names)
                          ? CENN_BOUNDARY_PERIODIC
                          : CENN_BOUNDARY_ZERO_FLUX;
    } else if (!call->failed) {
        result.value = PyFloat_AsDouble(boundary);
        call->failed = result.value == -1 && PyErr_Occurred();
    }
    return result;
}

cenn_boundary take_boundaries(Call *call, PyObject *given, cenn_boundary *sides)
{
    if (!PyTuple_Check(given) && !PyList_Check(given))
        return *sides = take_boundary(call, given);
    cenn_boundary pair[2] = {{CENN_BOUNDARY_FIXED, 0}, {CENN_BOUNDARY_FIXED, 0}};
    insist(call, PySequence_Size(given) == 2,
           "a pair of boundaries is above and below, and then left and right");
    for (Py_ssize_t n = 0; n < 2 && !call->failed; n++) {
        PyObject *item = PySequence_GetItem(given, n);
        call->failed = !item;
        if (item)
            pair[n] = take_boundary(call, item);
        Py_XDECREF(item);
    }
    *sides = pair[1];
    return pair[0];
}

double take_slope(Call *call, PyObject *slope)
{
    if (call->failed)
        return 0;
    const double value = PyFloat_AsDouble(slope);
    call->failed = value == -1 && PyErr_Occurred();
    insist(call, value >= 0 && isfinite(value), "slope must be finite and 0 or more, not %S",
           slope);
    return value;
}

cenn_pool *take_pool(Call *call, PyObject *handle)
{
    if (call->failed || handle == Py_None)
        return NULL;
    cenn_pool *pool = PyCapsule_GetPointer(handle, POOL_CAPSULE);
    call->failed = !pool;
    return pool;
}

bool may_run(Call *call, const Operand *grid)
{
    if (!call->failed && grid->batch.count * grid->plane.rows * grid->plane.cols >= BRIEF_CELLS)
        release_gil(call);
    return !call->failed;
}

PyObject *array_of(const cenn_plane *plane)
{
    PyObject *array = PyObject_CallFunction(empty, "(nn)O", (Py_ssize_t)plane->rows,
                                            (Py_ssize_t)plane->cols, dtypes[plane->type]);
    Py_buffer view;
    if (!array || PyObject_GetBuffer(array, &view, PyBUF_RECORDS) != 0) {
        Py_XDECREF(array);
        return NULL;
    }
    const cenn_plane copy = batch_of(&view).first;
    plane_copy(&copy, plane);
    PyBuffer_Release(&view);
    return array;
}
