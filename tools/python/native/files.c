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

static PyObject *read_template(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *path;
    if (!PyArg_ParseTuple(arguments, "y", &path))
        return NULL;
    Call call;
    Work work;
    begin_call(&call);
    cenn_template *template = template_find(path, begin_work(&call, &work));
    json_t *fields = template ? template_json(template) : NULL;
    char *text = obtained(&work.messages, json_dumps(fields, JSON_REAL_PRECISION(DBL_DECIMAL_DIG)));
    json_decref(fields);
    cenn_template_destroy(template);
    return end_with_text(&call, &work, path, text);
}

static PyObject *template_name(PyObject *Py_UNUSED(module), PyObject *index)
{
    const char *name = cenn_template_builtin(PyLong_AsSize_t(index));
    return PyErr_Occurred() ? NULL : Py_BuildValue("z", name);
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

static PyObject *format_template(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    cenn_template_spec spec = CENN_TEMPLATE_SPEC_INIT, *t = &spec;
    PyObject *a, *b, *boundary, *system, *starts;
    int k, method;
    if (!PyArg_ParseTuple(arguments, "siOOOOO(ddipp)", &t->description, &k, &a, &b, &boundary,
                          &system, &starts, &t->time, &t->step, &method, &t->needs_bias_map,
                          &t->needs_mask))
        return NULL;
    Call call;
    begin_call(&call);
    insist(&call, 1 <= k && k <= CENN_MAX_K, "a template is at most %d taps wide", CENN_MAX_K);
    const size_t side = (size_t)k, bytes = side * side * sizeof(double);
    t->a = cenn_plane_f64(take_bytes(&call, a, bytes), side, side, k);
    t->b = cenn_plane_f64(take_bytes(&call, b, bytes), side, side, k);
    t->method = (cenn_method)method;
    t->boundary = take_boundary(&call, boundary);
    cenn_simulation s = CENN_SIMULATION_INIT;
    SystemStorage storage;
    cenn_template_layer layers[CENN_MAX_SYSTEM_LAYERS];
    take_system(&call, system, CENN_F64, &storage, &s);
    take_layers(&call, &s, starts, layers);
    t->layers = layers;
    t->layer_count = s.layer_count;
    t->terms = s.terms;
    t->products = s.products;
    t->term_count = s.term_count;
    t->tau_map = s.tau_map;
    t->output = s.output;
    t->sides = s.sides;
    if (call.failed)
        return end_call(&call, NULL);
    Work work;
    cenn_template *template = template_create(t, begin_work(&call, &work));
    char *text = template ? template_text(template, &work.messages) : NULL;
    cenn_template_destroy(template);
    return end_with_text(&call, &work, NULL, text);
}

static PyObject *write_file(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *path, *text;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "ys#", &path, &text, &size))
        return NULL;
    Call call;
    Work work;
    begin_call(&call);
    output_write(path, text, (size_t)size, begin_work(&call, &work));
    return end_with_text(&call, &work, path, NULL);
}

static PyObject *parse_label(PyObject *Py_UNUSED(module), PyObject *arguments)
{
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

static PyObject *read_image(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *path;
    int is_double;
    if (!PyArg_ParseTuple(arguments, "yp", &path, &is_double))
        return NULL;
    Call call;
    Work work;
    begin_call(&call);
    const cenn_plane image =
        image_read(path, is_double ? CENN_F64 : CENN_F32, begin_work(&call, &work));
    PyObject *result = end_work(&call, &work, path) ? array_of(&image) : NULL;
    free(image.data);
    return result;
}

static PyObject *write_image(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *path;
    PyObject *array;
    if (!PyArg_ParseTuple(arguments, "yO", &path, &array))
        return NULL;
    Call call;
    begin_call(&call);
    const Operand *image = take_grid(&call, "image", array, NULL);
    if (call.failed)
        return end_call(&call, NULL);
    Work work;
    if (image_check_output(path, begin_work(&call, &work)))
        image_write(path, &image->plane, &work.messages);
    return end_with_text(&call, &work, path, NULL);
}

PyMethodDef file_methods[] = {
    {"read_template", read_template, METH_VARARGS, NULL},
    {"template_name", template_name, METH_O, NULL},
    {"format_template", format_template, METH_VARARGS, NULL},
    {"write_file", write_file, METH_VARARGS, NULL},
    {"parse_label", parse_label, METH_VARARGS, NULL},
    {"read_image", read_image, METH_VARARGS, NULL},
    {"write_image", write_image, METH_VARARGS, NULL},
    {0},
};
