/* Stored models, as capsules for _models.py. */
#include "tools/python/native/arrays.h"

#include <float.h>
#include <stdlib.h>

#include "tools/formats/error.h"
#include "tools/python/native/kinds.h"

#define CAPSULE "cenn model"

typedef struct {
    Call call;
    Stored *stored;
    const char *format, *path, *text;
    Py_ssize_t size;
    Fitting fitting;
    float *scores;
    int threads;
    char *result;
    size_t result_size;
    cenn_status status;
} Job;

static void free_capsule(PyObject *capsule)
{
    stored_free(PyCapsule_GetPointer(capsule, CAPSULE));
}

static int stored_in(PyObject *capsule, void *stored)
{
    return (*(Stored **)stored = PyCapsule_GetPointer(capsule, CAPSULE)) != NULL;
}

static void start_model(Job *job)
{
    const Kind *kind = kind_of(job->format);
    if (!kind)
        fail("no model has the format '%s'", job->format);
    job->stored = allocate(1, sizeof *job->stored);
    job->stored->kind = kind;
}

static void summarise(Job *job)
{
    if (!job->status)
        job->result = document_text(job->stored->kind->summary(job->stored), DBL_DECIMAL_DIG,
                                    &job->result_size);
}

/* The capsule and its summary, and what training found. */
static PyObject *model_from(Job *job, void (*work)(void *job))
{
    const bool done =
        run_tool(&job->call, work, job, job->path) && deliver(&job->call, job->status);
    PyObject *capsule = done ? PyCapsule_New(job->stored, CAPSULE, free_capsule) : NULL;
    if (!capsule && job->stored)
        stored_free(job->stored);
    PyObject *result =
        capsule ? Py_BuildValue("Ns#nn", capsule, job->result, (Py_ssize_t)job->result_size,
                                (Py_ssize_t)job->fitting.held_out, (Py_ssize_t)job->fitting.errors)
                : NULL;
    free(job->result);
    return end_call(&job->call, result);
}

static void read_stored(void *context)
{
    Job *job = context;
    start_model(job);
    const Document document =
        job->text ? document_parse(job->text, (size_t)job->size, job->path, job->format)
                  : document_load(job->path, job->format);
    job->status = job->stored->kind->read(job->stored, document);
    summarise(job);
}

static PyObject *read_model(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    Job job = {0};
    begin_call(&job.call);
    if (!PyArg_ParseTuple(arguments, "syz#", &job.format, &job.path, &job.text, &job.size))
        return NULL;
    return model_from(&job, read_stored);
}

static void train_stored(void *context)
{
    Job *job = context;
    start_model(job);
    json_t *request = document_parse(job->text, (size_t)job->size, "X", "request").root;
    guard(request, document_release);
    job->fitting.options = json_object_get(request, "options");
    job->fitting.data.labels = json_object_get(request, "labels");
    job->fitting.data.columns = json_object_get(request, "columns");
    job->status = job->stored->kind->train(job->stored, &job->fitting);
    unguard(request);
    json_decref(request);
    summarise(job);
}

static PyObject *train_model(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    Job job = {.fitting = {.data.path = "X", .progress = watch_call, .user = &job.call}};
    Call *call = &job.call;
    Dataset *data = &job.fitting.data;
    PyObject *rows, *classes, *order;
    Py_ssize_t count, height, width;
    begin_call(call);
    if (!PyArg_ParseTuple(arguments, "ss#(nnn)OOOffO", &job.format, &job.text, &job.size, &count,
                          &height, &width, &rows, &classes, &order, &data->lowest, &data->highest,
                          &call->report))
        return NULL;
    data->count = (size_t)count;
    data->shape[0] = (size_t)height;
    data->shape[1] = (size_t)width;
    data->cells = data->shape[0] * data->shape[1];
    data->images = take_bytes(call, rows, data->count * data->cells * sizeof(float));
    data->classes = take_bytes(call, classes, data->count * sizeof(int));
    data->lines = take_bytes(call, order, data->count * sizeof(size_t));
    return model_from(&job, train_stored);
}

static void print_stored(void *context)
{
    Job *job = context;
    job->result =
        document_text(job->stored->kind->document(job->stored), FLT_DECIMAL_DIG, &job->result_size);
}

static PyObject *format_model(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    Job job = {0};
    begin_call(&job.call);
    PyObject *text =
        stored_in(capsule, &job.stored) && run_tool(&job.call, print_stored, &job, NULL)
            ? PyUnicode_FromStringAndSize(job.result, (Py_ssize_t)job.result_size)
            : NULL;
    free(job.result);
    return text;
}

static void score_stored(void *context)
{
    Job *job = context;
    const Dataset *data = &job->fitting.data;
    job->status =
        job->stored->kind->score(job->stored, data->images, data->count, job->threads, job->scores);
}

static PyObject *score_model(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    Job job = {0};
    Call *call = &job.call;
    Dataset *data = &job.fitting.data;
    PyObject *rows, *scores;
    Py_ssize_t count;
    begin_call(call);
    if (!PyArg_ParseTuple(arguments, "O&nOOi", stored_in, &job.stored, &count, &rows, &scores,
                          &job.threads))
        return NULL;
    const Kind *kind = job.stored->kind;
    data->count = (size_t)count;
    data->images = take_bytes(call, rows, data->count * kind->cells(job.stored) * sizeof(float));
    job.scores = take_bytes(call, scores, data->count * kind->outputs(job.stored) * sizeof(float));
    const bool done = run_tool(call, score_stored, &job, NULL) && deliver(call, job.status);
    return end_call(call, done ? Py_NewRef(Py_None) : NULL);
}

PyMethodDef model_methods[] = {
    {"read_model", read_model, METH_VARARGS, NULL},
    {"train_model", train_model, METH_VARARGS, NULL},
    {"format_model", format_model, METH_O, NULL},
    {"score_model", score_model, METH_VARARGS, NULL},
    {0},
};
