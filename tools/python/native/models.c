/* Models of both kinds, as capsules for _models.py. */
#include "tools/python/native/arrays.h"

#include <float.h>
#include <stdlib.h>

#include "tools/models/classifier/training.h"
#include "tools/models/committee/classes.h"
#include "tools/models/committee/patterns.h"

#define CAPSULE "cenn model"

/*
 * A classifier or a committee; the other's fields are zero. It is immutable, so threads may share
 * it.
 */
typedef struct {
    Model model;
    cenn_classifier *classifier; /* built once, so that a call for one image is quick */
    CommitteeModel committee;
} Stored;

static void stored_free(Stored *stored)
{
    model_free(&stored->model);
    cenn_classifier_destroy(stored->classifier);
    committee_free(&stored->committee);
}

static void free_capsule(PyObject *capsule)
{
    Stored *stored = PyCapsule_GetPointer(capsule, CAPSULE);
    stored_free(stored);
    free(stored);
}

static int stored_in(PyObject *capsule, void *stored)
{
    return (*(Stored **)stored = PyCapsule_GetPointer(capsule, CAPSULE)) != NULL;
}

/* These two give the fields of Model in _models.py. */
static json_t *classifier_summary(const Model *m)
{
    const cenn_classifier_spec *s = &m->spec;
    return json_pack("{s:O, s:O?, s:[ii], s:[ff], s:i, s:f, s:{s:i, s:i, s:i, s:i, s:i, s:b}}",
                     "labels", m->labels, "columns", m->columns, "shape", (int)s->rows,
                     (int)s->cols, "range", s->background, s->foreground, "outputs", s->classes,
                     "temperature", m->temperature, "architecture", "layers", s->layers, "kernel",
                     s->k, "ensemble", s->ensemble, "team", s->team, "zones", s->zones,
                     "stationary", s->stationary);
}

static json_t *committee_summary(const CommitteeModel *m)
{
    const Features *f = &m->features;
    return json_pack("{s:o, s:O?, s:[ii], s:[ff], s:i, s:{s:i, s:s, s:s, s:b, s:b}}", "labels",
                     m->labels ? json_incref(m->labels) : json_pack("[ii]", -1, 1), "columns",
                     m->columns, "shape", (int)f->shape[0], (int)f->shape[1], "range", m->lowest,
                     m->highest, "outputs", (int)machine_count(m), "architecture", "hidden",
                     (int)m->machines->weights.rows, "algorithm", algorithm_names[m->algorithm],
                     "features", feature_names[f->kind], "thresholds", f->constant != 0, "scale",
                     f->scale != NULL);
}

/* Calls end_work, and takes ownership of the model. Returns (capsule, summary, count). */
static PyObject *deliver_model(Call *call, const char *path, Stored stored, size_t count)
{
    Messages *messages = &call->messages;
    const Model *m = &stored.model;
    if (m->weights && !has_failed(messages))
        succeeded(messages, cenn_classifier_create(&m->spec, m->weights, m->parts * m->part_weights,
                                                   &stored.classifier));
    char *summary = has_failed(messages)
                        ? NULL
                        : document_text(m->weights ? classifier_summary(m)
                                                   : committee_summary(&stored.committee),
                                        DBL_DECIMAL_DIG, messages);
    Stored *kept = obtain(messages, 1, sizeof *kept);
    PyObject *capsule = end_work(call, path) ? PyCapsule_New(kept, CAPSULE, free_capsule) : NULL;
    if (capsule) {
        *kept = stored;
    } else {
        stored_free(&stored);
        free(kept);
    }
    PyObject *result = capsule ? Py_BuildValue("Nsn", capsule, summary, (Py_ssize_t)count) : NULL;
    free(summary);
    return result;
}

PyObject *py_read_model(Call *call, PyObject *arguments)
{
    const char *format, *path, *text;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "syz#", &format, &path, &text, &size))
        return NULL;
    Stored stored = {0};
    Messages *messages = begin_work(call);
    const Document document = text ? document_parse(text, (size_t)size, path, format, messages)
                                   : document_load(path, format, messages);
    if (strcmp(format, COMMITTEE_FORMAT) == 0)
        stored.committee = committee_of_document(document);
    else
        stored.model = model_of_document(document);
    return deliver_model(call, path, stored, 0);
}

/* Sets an option from a str, a tuple of sizes or a number. A wrong type leaves an exception set. */
static void take_option(const Option *option, PyObject *value, Messages *messages)
{
    if (PyUnicode_Check(value) || option->text || option->choice) {
        const char *text = PyUnicode_AsUTF8AndSize(value, NULL);
        if (text)
            set_text(option, text, messages);
    } else if (option->sizes) {
        size_t sizes[MAX_SIZES] = {0};
        const Py_ssize_t count = PyTuple_Size(value);
        for (Py_ssize_t s = 0; s < count && s < MAX_SIZES && !PyErr_Occurred(); s++)
            sizes[s] = PyLong_AsSize_t(PyTuple_GetItem(value, s));
        set_sizes(option, sizes, (size_t)count, messages);
    } else if (option->seed) {
        *option->seed = PyLong_AsUnsignedLongLong(value);
    } else {
        set_number(option, PyFloat_AsDouble(value), messages);
    }
}

/*
 * Sets the options in the table's order, so that a recipe comes before the options that change it.
 */
static void take_options(Call *call, const Option table[], PyObject *keywords)
{
    for (const Option *entry = table; entry->name && !call->failed; entry++) {
        char name[32];
        (void)snprintf(name, sizeof name, "%s", entry->name);
        for (char *dash; (dash = strchr(name, '-'));)
            *dash = '_';
        Option option = *entry;
        option.name = name;
        Messages messages = {0};
        PyObject *value = PyDict_GetItemString(keywords, name);
        if (value)
            take_option(&option, value, &messages);
        if (PyErr_Occurred()) {
            PyErr_Clear();
            insist(call, false, "%s cannot be %R", name, value);
        }
        insist(call, !has_failed(&messages), "%s", messages.failure);
    }
}

/* Converts a list of whole numbers and words to a JSON array. None gives NULL. */
static json_t *take_names(Call *call, PyObject *list)
{
    if (list == Py_None || call->failed)
        return NULL;
    json_t *names = json_array();
    for (Py_ssize_t n = 0; n < PyList_Size(list) && !PyErr_Occurred(); n++) {
        PyObject *item = PyList_GetItem(list, n);
        names = with_item(names, PyUnicode_Check(item)
                                     ? json_string(PyUnicode_AsUTF8AndSize(item, NULL))
                                     : json_integer(PyLong_AsLongLong(item)));
    }
    if (!names && !PyErr_Occurred())
        PyErr_NoMemory();
    call->failed = PyErr_Occurred() != NULL;
    return names;
}

/* Takes the arguments of both training functions, and sets the options. The arrays are borrowed. */
static Dataset take_training(Call *call, PyObject *arguments, const Option table[])
{
    Dataset data = {.path = "X"};
    PyObject *keywords, *images, *classes, *lines, *labels, *columns;
    Py_ssize_t count, rows, cols;
    call->failed = !PyArg_ParseTuple(arguments, "O!(nnn)OOOOOffO", &PyDict_Type, &keywords, &count,
                                     &rows, &cols, &images, &classes, &lines, &labels, &columns,
                                     &data.lowest, &data.highest, &call->report);
    if (call->failed)
        return data;
    data.count = (size_t)count;
    data.shape[0] = (size_t)rows;
    data.shape[1] = (size_t)cols;
    data.pixels = data.shape[0] * data.shape[1];
    data.images = take_bytes(call, images, data.count * data.pixels * sizeof(float));
    data.classes = take_bytes(call, classes, data.count * sizeof(int));
    data.lines = take_bytes(call, lines, data.count * sizeof(size_t));
    data.labels = take_names(call, labels);
    data.columns = take_names(call, columns);
    take_options(call, table, keywords);
    return data;
}

PyObject *py_train_classifier(Call *call, PyObject *arguments)
{
    TrainingSetup t;
    Option table[MAX_OPTIONS] = {training_start(&t)};
    add_training_options(table, &t);
    add_single_run_options(table, &t);
    Dataset data = take_training(call, arguments, table);
    t.options.progress = watch_call;
    t.options.user = call;
    Messages *messages = begin_work(call);
    if (training_settle(&t, messages) && training_study(&t, &data, messages) &&
        training_clear(&t, messages))
        training_run(&t, &data, NULL, NULL, messages);
    json_decref(data.labels);
    json_decref(data.columns);
    return deliver_model(call, NULL, (Stored){.model = t.model}, t.options.validation);
}

PyObject *py_train_committee(Call *call, PyObject *arguments)
{
    TaskRequest task_request;
    MethodRequest method_request;
    Option table[MAX_OPTIONS] = {0};
    add_task_options(table, &task_request);
    add_method_options(table, &method_request);
    task_request.one_against_rest = true;
    const Dataset data = take_training(call, arguments, table);
    Messages *messages = begin_work(call);
    Method method = requested_committee_method(&method_request, messages);
    method.options.progress = watch_call;
    method.options.user = call;
    CommitteeModel model = {.table = (int *)method.options.table};
    Task task = plan_task(&task_request, &model, messages)
                    ? training_task(&task_request, &model, &data, messages)
                    : (Task){0};
    const size_t errors = committee_learn(&model, method, &task, messages).errors;
    task_free(&task);
    json_decref(data.labels);
    json_decref(data.columns);
    return deliver_model(call, NULL, (Stored){.committee = model}, errors);
}

PyObject *py_format_model(Call *call, PyObject *arguments)
{
    const Stored *stored;
    if (!PyArg_ParseTuple(arguments, "O&", stored_in, &stored))
        return NULL;
    Messages *messages = begin_work(call);
    json_t *root = stored->classifier ? model_document(&stored->model)
                                      : committee_document(&stored->committee);
    return deliver_text(call, NULL, document_text(root, FLT_DECIMAL_DIG, messages));
}

PyObject *py_score_model(Call *call, PyObject *arguments)
{
    const Stored *stored;
    PyObject *rows, *out;
    Py_ssize_t count;
    int threads;
    if (!PyArg_ParseTuple(arguments, "O&nOOi", stored_in, &stored, &count, &rows, &out, &threads))
        return NULL;
    const cenn_classifier_spec *spec = &stored->model.spec;
    const CommitteeModel *committee = &stored->committee;
    const size_t pixels = stored->classifier
                              ? spec->rows * spec->cols
                              : committee->features.shape[0] * committee->features.shape[1];
    const size_t outputs = stored->classifier ? (size_t)spec->classes : machine_count(committee);
    const Dataset data = {.count = (size_t)count,
                          .images = take_bytes(call, rows, (size_t)count * pixels * sizeof(float))};
    float *scores = take_bytes(call, out, data.count * outputs * sizeof(float));
    if (call->failed)
        return NULL;
    Messages *messages = begin_work(call);
    if (stored->classifier) {
        succeeded(messages, cenn_classifier_predict(stored->classifier, data.images, data.count,
                                                    threads, NULL, scores));
    } else {
        Task task = task_of(committee, &data, messages);
        committee_scores(committee, &task.patterns, scores, messages);
        task_free(&task);
    }
    return deliver_text(call, NULL, NULL);
}
