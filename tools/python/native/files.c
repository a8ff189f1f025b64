/* Templates, images, labels and whole files, through the command's readers and writers. */
#include "tools/python/native/terms.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "tools/formats/image/image.h"
#include "tools/formats/json/label.h"
#include "tools/formats/json/template.h"
#include "tools/formats/output.h"
#include "tools/formats/template.h"

PyObject *py_read_template(Call *call, PyObject *arguments)
{
    const char *path;
    if (!PyArg_ParseTuple(arguments, "y", &path))
        return NULL;
    cenn_template *template = template_find(path, begin_work(call));
    json_t *fields = template ? template_json(template) : NULL;
    char *text =
        obtained(&call->messages, json_dumps(fields, JSON_REAL_PRECISION(DBL_DECIMAL_DIG)));
    json_decref(fields);
    cenn_template_destroy(template);
    return deliver_text(call, path, text);
}

static void take_layers(Call *call, const cenn_simulation *s, PyObject *starts,
                        cenn_template_layer layers[])
{
    for (size_t m = 0; m < s->layer_count && !call->failed; m++) {
        layers[m] = (cenn_template_layer){.bias = s->layers[m].bias, .tau = s->layers[m].tau};
        PyObject *pair = PyTuple_GetItem(starts, (Py_ssize_t)m);
        int initial = 0;
        call->failed = !pair || !PyArg_ParseTuple(pair, "id", &initial, &layers[m].state);
        layers[m].initial = (cenn_initial)initial;
    }
}

PyObject *py_format_template(Call *call, PyObject *arguments)
{
    cenn_template_spec spec = CENN_TEMPLATE_SPEC_INIT, *t = &spec;
    PyObject *a, *b, *boundary, *system, *starts;
    int k, method;
    if (!PyArg_ParseTuple(arguments, "siOOOOO(ddipp)", &t->description, &k, &a, &b, &boundary,
                          &system, &starts, &t->time, &t->step, &method, &t->needs_bias_map,
                          &t->needs_mask))
        return NULL;
    insist(call, 1 <= k && k <= CENN_MAX_K, "a template is at most %d taps wide", CENN_MAX_K);
    const size_t side = (size_t)k, bytes = side * side * sizeof(double);
    t->a = cenn_plane_f64(take_bytes(call, a, bytes), side, side, k);
    t->b = cenn_plane_f64(take_bytes(call, b, bytes), side, side, k);
    t->method = (cenn_method)method;
    t->boundary = take_boundary(call, boundary);
    cenn_simulation s = CENN_SIMULATION_INIT;
    SystemStorage storage;
    cenn_template_layer layers[CENN_MAX_SYSTEM_LAYERS];
    take_system(call, system, CENN_F64, &storage, &s);
    take_layers(call, &s, starts, layers);
    t->layers = layers;
    t->layer_count = s.layer_count;
    t->terms = s.terms;
    t->products = s.products;
    t->term_count = s.term_count;
    t->tau_map = s.tau_map;
    t->output = s.output;
    t->sides = s.sides;
    if (call->failed)
        return NULL;
    cenn_template *template = template_create(t, begin_work(call));
    char *text = template ? template_text(template, &call->messages) : NULL;
    cenn_template_destroy(template);
    return deliver_text(call, NULL, text);
}

PyObject *py_write_file(Call *call, PyObject *arguments)
{
    const char *path, *text;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "ys#", &path, &text, &size))
        return NULL;
    output_write(path, text, (size_t)size, begin_work(call));
    return deliver_text(call, path, NULL);
}

PyObject *py_parse_label(Call *call, PyObject *arguments)
{
    (void)call;
    const char *text, *fault;
    if (!PyArg_ParseTuple(arguments, "s", &text))
        return NULL;
    json_t *label = label_parse(text, &fault);
    PyObject *result = !label ? PyErr_Format(PyExc_ValueError, "the label '%s' %s", text, fault)
                       : json_is_string(label) ? PyUnicode_FromString(json_string_value(label))
                                               : PyLong_FromLongLong(json_integer_value(label));
    json_decref(label);
    return result;
}

PyObject *py_read_image(Call *call, PyObject *arguments)
{
    const char *path;
    int is_double;
    if (!PyArg_ParseTuple(arguments, "yp", &path, &is_double))
        return NULL;
    const cenn_plane image = image_read(path, is_double ? CENN_F64 : CENN_F32, begin_work(call));
    PyObject *result = end_work(call, path) ? array_of(&image) : NULL;
    free(image.data);
    return result;
}

PyObject *py_write_image(Call *call, PyObject *arguments)
{
    const char *path;
    PyObject *array;
    if (!PyArg_ParseTuple(arguments, "yO", &path, &array))
        return NULL;
    const Operand *image = take_grid(call, "image", array, NULL);
    if (call->failed)
        return NULL;
    if (image_check_output(path, begin_work(call)))
        image_write(path, &image->plane, &call->messages);
    return deliver_text(call, path, NULL);
}
