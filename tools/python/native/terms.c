#include "tools/python/native/terms.h"

cenn_plane take_packed_plane(Call *call, PyObject *packed, cenn_type type)
{
    const char *data = NULL;
    Py_ssize_t bytes = 0, rows = 0, cols = 0;
    call->failed = call->failed || !PyArg_ParseTuple(packed, "y#nn", &data, &bytes, &rows, &cols);
    insist(call, (size_t)bytes == (size_t)rows * (size_t)cols * bytes_per_cell(type),
           "a plane's numbers do not fit their shape");
    return (cenn_plane){bytes ? (void *)data : NULL, type, (size_t)rows, (size_t)cols, cols};
}

static cenn_product take_product(Call *call, PyObject *pairs, cenn_factor factors[])
{
    const size_t count = (size_t)PyTuple_Size(pairs);
    insist(call, count <= CENN_MAX_FACTORS, "the limit is %d factors", CENN_MAX_FACTORS);
    for (size_t n = 0; n < count && !call->failed; n++) {
        int signal = 0, layer = 0;
        call->failed = !PyArg_Parse(PyTuple_GetItem(pairs, (Py_ssize_t)n), "(ii)", &signal, &layer);
        factors[n] = (cenn_factor){(cenn_signal)signal, (size_t)layer};
    }
    return (cenn_product){count, factors};
}

/* Fills the storage's term, product and factors of that index. */
static void take_term(Call *call, PyObject *packed, cenn_type type, SystemStorage *storage,
                      size_t index)
{
    cenn_term term = {0};
    PyObject *weights, *maps, *times;
    Py_ssize_t point_bytes, source, to;
    int kind, neighbour, centre;
    call->failed = !PyArg_ParseTuple(
        packed, "OO(iy#)(iip)(nnd)O!", &weights, &maps, &kind, &term.f.points, &point_bytes,
        &neighbour, &centre, &term.times_v, &source, &to, &term.delay, &PyTuple_Type, &times);
    if (call->failed)
        return;
    term.weights = take_packed_plane(call, weights, CENN_F64);
    term.maps = take_packed_plane(call, maps, type);
    term.f.kind = (cenn_function_kind)kind;
    term.f.count = (size_t)point_bytes / sizeof(double[2]);
    term.neighbour = (cenn_signal)neighbour;
    term.centre = (cenn_signal)centre;
    term.source = (size_t)source;
    term.to = (size_t)to;
    storage->terms[index] = term;
    storage->products[index] = take_product(call, times, storage->factors[index]);
}

void take_system(Call *call, PyObject *system, cenn_type type, SystemStorage *storage,
                 cenn_simulation *s)
{
    PyObject *terms, *sides, *tau_map;
    Py_ssize_t layer_bytes;
    int output;
    if (system == Py_None || call->failed ||
        (call->failed = !PyArg_ParseTuple(system, "O!y#OiO", &PyTuple_Type, &terms, &s->layers,
                                          &layer_bytes, &tau_map, &output, &sides)))
        return;
    s->layer_count = (size_t)layer_bytes / sizeof *s->layers;
    s->output = (cenn_output)output;
    s->terms = storage->terms;
    s->term_count = (size_t)PyTuple_Size(terms);
    insist(call, s->term_count <= CENN_MAX_TERMS && s->layer_count <= CENN_MAX_SYSTEM_LAYERS,
           "the limits are %d terms and %d layers", CENN_MAX_TERMS, CENN_MAX_SYSTEM_LAYERS);
    for (size_t t = 0; t < s->term_count && !call->failed; t++) {
        take_term(call, PyTuple_GetItem(terms, (Py_ssize_t)t), type, storage, t);
        if (!call->failed && storage->products[t].count)
            s->products = storage->products;
    }
    s->tau_map = take_packed_plane(call, tau_map, type);
    if (sides != Py_None) {
        storage->sides = take_boundary(call, sides);
        s->sides = &storage->sides;
    }
}
