/* cenn_settle, on templates that _settle.py has opened once and keeps. */
#include <stdlib.h>
#include <string.h>

#include "tools/python/native/arrays.h"

#define STAGE_CAPSULE "cenn.Stage"

typedef struct {
    cenn_template *template;
    cenn_simulation simulation;
} Opened;

/* The memory that one cenn_stage points to during a call. */
typedef struct {
    cenn_simulation simulation;
    cenn_boundary sides;
    cenn_first_state start;
    Py_buffer start_view;
} StageStorage;

static void free_opened(Opened *opened)
{
    if (opened)
        cenn_template_destroy(opened->template);
    free(opened);
}

static void close_stage(PyObject *capsule)
{
    free_opened(PyCapsule_GetPointer(capsule, STAGE_CAPSULE));
}

PyObject *py_open_stage(Call *call, PyObject *arguments)
{
    const char *text;
    Py_ssize_t size;
    int is_f64;
    if (!PyArg_ParseTuple(arguments, "s#p", &text, &size, &is_f64))
        return NULL;
    Opened *opened = malloc(sizeof *opened);
    if (!opened)
        return PyErr_NoMemory();
    *opened = (Opened){NULL, CENN_SIMULATION_INIT};
    cenn_status status = cenn_template_parse(text, (size_t)size, NULL, &opened->template, NULL);
    if (!status)
        status = cenn_template_simulation(opened->template, is_f64 ? CENN_F64 : CENN_F32,
                                          &opened->simulation);
    PyObject *capsule =
        deliver(call, status) ? PyCapsule_New(opened, STAGE_CAPSULE, close_stage) : NULL;
    if (!capsule)
        free_opened(opened);
    return capsule;
}

/* Takes an array that _settle.py has checked: it has two axes, a pixel type and contiguous rows. */
static cenn_picture take_picture(Call *call, PyObject *array, int flags, Py_buffer *view)
{
    call->failed = call->failed || PyObject_GetBuffer(array, view, flags) != 0;
    const char *const formats = "fdB?"; /* in the order of cenn_pixel */
    const char *format = call->failed ? NULL : strchr(formats, *view->format);
    insist(call, call->failed || (format && view->ndim == 2), "the array is no picture");
    if (call->failed || !format)
        return (cenn_picture){0};
    return (cenn_picture){view->buf, (cenn_pixel)(format - formats), (size_t)view->shape[0],
                          (size_t)view->shape[1], view->strides[0] / view->itemsize};
}

/* `entry` is an opened stage and its start: a number, an array, or None for the input. */
static void take_stage(Call *call, PyObject *entry, StageStorage *storage)
{
    PyObject *capsule = NULL, *start = NULL;
    call->failed = call->failed || !PyArg_ParseTuple(entry, "OO", &capsule, &start);
    const Opened *opened = call->failed ? NULL : PyCapsule_GetPointer(capsule, STAGE_CAPSULE);
    call->failed = !opened;
    if (!opened)
        return;
    storage->simulation = opened->simulation;
    storage->start.from_input = start == Py_None;
    if (PyFloat_Check(start))
        storage->start.value = PyFloat_AsDouble(start);
    else if (start != Py_None)
        storage->start.picture = take_picture(call, start, PyBUF_RECORDS_RO, &storage->start_view);
}

static PyObject *list_outcomes(const cenn_stage_outcome *outcomes, size_t count)
{
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t k = 0; list && k < count; k++) {
        PyObject *entry = Py_BuildValue("sN", cenn_way_name(outcomes[k].way),
                                        PyBool_FromLong(outcomes[k].cut_short));
        if (!entry || PyList_SetItem(list, (Py_ssize_t)k, entry))
            Py_CLEAR(list);
    }
    return list;
}

PyObject *py_settle(Call *call, PyObject *arguments)
{
    PyObject *entries, *image_array, *out_array, *ends, *sides, *bias_map, *frozen;
    int threads;
    if (!PyArg_ParseTuple(arguments, "O!OO(OOOOi)", &PyList_Type, &entries, &image_array,
                          &out_array, &ends, &sides, &bias_map, &frozen, &threads))
        return NULL;
    const size_t count = (size_t)PyList_Size(entries);
    StageStorage *storage = calloc(count, sizeof *storage);
    cenn_stage *stages = calloc(count, sizeof *stages);
    cenn_stage_outcome *outcomes = calloc(count, sizeof *outcomes);
    const size_t held = storage && stages && outcomes ? count : 0;
    deliver(call, held ? CENN_OK : CENN_ERROR_MEMORY);
    Py_buffer views[2] = {{0}, {0}};
    const cenn_picture image = take_picture(call, image_array, PyBUF_RECORDS_RO, &views[0]),
                       out = take_picture(call, out_array, PyBUF_RECORDS, &views[1]);
    const cenn_plane map = take_optional_grid(call, "bias_map", bias_map, NULL)->plane,
                     mask = take_optional_grid(call, "frozen", frozen, NULL)->plane;
    for (size_t k = 0; k < held; k++) {
        cenn_simulation *s = &storage[k].simulation;
        take_stage(call, PyList_GetItem(entries, (Py_ssize_t)k), &storage[k]);
        if (ends != Py_None) {
            s->boundary = take_boundary(call, ends);
            storage[k].sides = take_boundary(call, sides == Py_None ? ends : sides);
            s->sides = sides == Py_None ? NULL : &storage[k].sides;
        }
        s->bias_map = map;
        s->frozen = mask;
        s->threads = threads;
        s->progress = watch_call;
        s->user = call;
        stages[k] = (cenn_stage){s, &storage[k].start, 0};
    }
    const bool done = RUN_WITHOUT_GIL(call, cenn_settle(stages, count, &image, &out, outcomes));
    PyObject *result = done ? list_outcomes(outcomes, held) : NULL;
    for (size_t k = 0; k < held; k++)
        PyBuffer_Release(&storage[k].start_view);
    PyBuffer_Release(&views[0]);
    PyBuffer_Release(&views[1]);
    free(storage);
    free(stages);
    free(outcomes);
    return result;
}
