/* Templates, images, labels and whole files, through the command's readers and writers. */
#include "tools/python/native/terms.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "tools/formats/error.h"
#include "tools/formats/image/image.h"
#include "tools/formats/json/document.h"
#include "tools/formats/json/label.h"
#include "tools/formats/json/template.h"
#include "tools/formats/output.h"
#include "tools/formats/template.h"

typedef struct {
    const char *path;
    char *text;
    Py_ssize_t size;
    cenn_template_spec spec;
    cenn_plane image;
} Job;

/* Runs a job that leaves a text, or else nothing. */
static PyObject *text_from(Call *call, void (*work)(void *job), Job *job)
{
    PyObject *result = run_tool(call, work, job, job->path) ? Py_BuildValue("z", job->text) : NULL;
    free(job->text);
    return end_call(call, result);
}

static void leave_json(Job *job, json_t *value)
{
    size_t size;
    job->text = document_text(value, DBL_DECIMAL_DIG, &size);
    job->text[size - 1] = '\0';
}

static void find_template(void *context)
{
    Job *job = context;
    cenn_template *template = template_guard(template_find(job->path));
    json_t *fields = template_json(template);
    unguard(template);
    cenn_template_destroy(template);
    leave_json(job, fields);
}

static PyObject *read_template(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    Job job = {0};
    Call call;
    begin_call(&call);
    return PyArg_ParseTuple(arguments, "y", &job.path) ? text_from(&call, find_template, &job)
                                                       : NULL;
}

static PyObject *template_name(PyObject *Py_UNUSED(module), PyObject *index)
{
    const char *name = cenn_template_builtin(PyLong_AsSize_t(index));
    return PyErr_Occurred() ? NULL : Py_BuildValue("z", name);
}

static void print_template(void *context)
{
    Job *job = context;
    cenn_template *template = template_guard(template_create(&job->spec));
    job->text = template_text(template);
    unguard(template);
    cenn_template_destroy(template);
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
    Job job = {.spec = CENN_TEMPLATE_SPEC_INIT};
    cenn_template_spec *t = &job.spec;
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
    return text_from(&call, print_template, &job);
}

static void put_text(void *context)
{
    const Job *job = context;
    output_write(job->path, job->text, (size_t)job->size);
}

static PyObject *write_file(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    Job job = {0};
    if (!PyArg_ParseTuple(arguments, "ys#", &job.path, &job.text, &job.size))
        return NULL;
    Call call;
    begin_call(&call);
    return run_tool(&call, put_text, &job, job.path) ? Py_NewRef(Py_None) : NULL;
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

static void decode_image(void *context)
{
    Job *job = context;
    job->image = image_read(job->path, job->image.type);
}

static PyObject *read_image(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    Job job = {0};
    int is_double;
    if (!PyArg_ParseTuple(arguments, "yp", &job.path, &is_double))
        return NULL;
    job.image.type = is_double ? CENN_F64 : CENN_F32;
    Call call;
    begin_call(&call);
    PyObject *result = run_tool(&call, decode_image, &job, job.path) ? array_of(&job.image) : NULL;
    free(job.image.data);
    return result;
}

static void encode_image(void *context)
{
    const Job *job = context;
    image_check_output(job->path);
    image_write(job->path, &job->image);
}

static PyObject *write_image(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    Job job = {0};
    PyObject *image;
    if (!PyArg_ParseTuple(arguments, "yO", &job.path, &image))
        return NULL;
    Call call;
    begin_call(&call);
    job.image = take_grid(&call, "image", image, NULL)->plane;
    return text_from(&call, encode_image, &job);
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
