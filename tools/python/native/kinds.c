#include "tools/python/native/kinds.h"

#include <stdlib.h>
#include <string.h>

#include "tools/cenn/classifier/study.h"
#include "tools/cenn/committee/classes.h"
#include "tools/cenn/options/method_options.h"
#include "tools/cenn/options/task_options.h"
#include "tools/cenn/options/training_options.h"
#include "tools/formats/error.h"

/* By the command's own tables, so that limits, defaults and the file are the same as its. */
static void set_options(const Option table[], const json_t *given)
{
    for (const Option *option = table; option->name; option++) {
        const char *text = json_string_value(json_object_get(given, option->name));
        if (text)
            set_option(option, text);
    }
}

static cenn_status read_classifier(Stored *stored, Document document)
{
    const Model *model = &stored->model;
    stored->model = model_of_document(document);
    return cenn_classifier_create(&model->spec, model->weights, weight_count(&model->spec),
                                  &stored->classifier);
}

static cenn_status train_classifier(Stored *stored, Fitting *fitting)
{
    Training t;
    Option options[MAX_OPTIONS] = {0};
    add_training_options(options, &t);
    add_single_run_options(options, &t);
    set_options(options, fitting->options);
    settle_training(&t);

    Model *model = &stored->model;
    Dataset *data = &fitting->data;
    *model = t.model;
    fit_model_to_data(model, data);
    check_architecture(&model->spec);
    fitting->held_out = t.options.validation = hold_out(data, t.validation);
    t.options.progress = fitting->progress;
    t.options.user = fitting->user;
    const cenn_status status = cenn_classifier_train(
        &model->spec, &t.options, data->images, data->classes, data->count, &stored->classifier);
    if (status)
        return status;
    size_t count;
    const float *weights = cenn_classifier_get_weights(stored->classifier, &count);
    model->weights = memcpy(allocate(count, sizeof *weights), weights, count * sizeof *weights);
    return CENN_OK;
}

static json_t *classifier_document(const Stored *stored)
{
    return model_document(&stored->model);
}

static size_t classifier_cells(const Stored *stored)
{
    return stored->model.spec.rows * stored->model.spec.cols;
}

static size_t classifier_outputs(const Stored *stored)
{
    return (size_t)stored->model.spec.classes;
}

static json_t *classifier_summary(const Stored *stored)
{
    const Model *m = &stored->model;
    const cenn_classifier_spec *s = &m->spec;
    return json_pack("{s:O, s:O?, s:[ii], s:[ff], s:i, s:f, s:{s:i, s:i, s:i, s:i, s:i, s:b}}",
                     "labels", m->labels, "columns", m->columns, "shape", (int)s->rows,
                     (int)s->cols, "range", s->background, s->foreground, "outputs", s->classes,
                     "temperature", m->temperature, "architecture", "layers", s->layers, "kernel",
                     s->k, "ensemble", s->ensemble, "team", s->team, "zones", s->zones,
                     "stationary", s->stationary);
}

static cenn_status score_images(const Stored *stored, const float *rows, size_t count, int threads,
                                float *scores)
{
    return cenn_classifier_predict(stored->classifier, rows, count, threads, NULL, scores);
}

static cenn_status read_committee(Stored *stored, Document document)
{
    stored->committee = committee_of_document(document);
    return CENN_OK;
}

static void release_task(void *task)
{
    task_free(task);
}

static cenn_status train_committee(Stored *stored, Fitting *fitting)
{
    TaskRequest task_request;
    MethodRequest method_request;
    Option options[MAX_OPTIONS] = {0};
    add_task_options(options, &task_request, false);
    add_method_options(options, &method_request);
    set_options(options, fitting->options);
    task_request.one_against_rest = true;

    CommitteeModel *model = &stored->committee;
    Method method = requested_committee_method(&method_request);
    model->table = (int *)method.options.table;
    method.options.progress = fitting->progress;
    method.options.user = fitting->user;
    plan_task(&task_request, model);
    Task task = training_task(&task_request, model, &fitting->data);
    fitting->errors = committee_learn(model, method, guard(&task, release_task)).errors;
    unguard(&task);
    task_free(&task);
    return CENN_OK;
}

static json_t *stored_committee_document(const Stored *stored)
{
    return committee_document(&stored->committee);
}

static size_t committee_cells(const Stored *stored)
{
    return stored->committee.features.shape[0] * stored->committee.features.shape[1];
}

static size_t committee_machines(const Stored *stored)
{
    return machine_count(&stored->committee);
}

static json_t *committee_summary(const Stored *stored)
{
    const CommitteeModel *m = &stored->committee;
    const Features *f = &m->features;
    return json_pack("{s:o, s:O?, s:[ii], s:[ff], s:i, s:{s:i, s:s, s:s, s:b}}", "labels",
                     m->labels ? json_incref(m->labels) : json_pack("[ii]", -1, 1), "columns",
                     m->columns, "shape", (int)f->shape[0], (int)f->shape[1], "range", m->lowest,
                     m->highest, "outputs", (int)machine_count(m), "architecture", "hidden",
                     (int)m->machines->weights.rows, "algorithm", algorithm_names[m->algorithm],
                     "features", feature_names[f->kind], "thresholds", f->constant != 0);
}

static cenn_status score_rows(const Stored *stored, const float *rows, size_t count, int threads,
                              float *scores)
{
    (void)threads;
    const CommitteeModel *model = &stored->committee;
    const cenn_plane patterns = matrix_create(count, input_count(&model->features));
    guard(patterns.data, free);
    features_extract(&model->features, rows, &patterns);
    features_apply(&model->features, &patterns);
    float *found = committee_scores(model, &patterns);
    memcpy(scores, found, count * machine_count(model) * sizeof *scores);
    free(found);
    unguard(patterns.data);
    free(patterns.data);
    return CENN_OK;
}

const Kind *kind_of(const char *format)
{
    static const Kind kinds[] = {
        {MODEL_FORMAT, read_classifier, train_classifier, classifier_document, classifier_summary,
         classifier_cells, classifier_outputs, score_images},
        {COMMITTEE_FORMAT, read_committee, train_committee, stored_committee_document,
         committee_summary, committee_cells, committee_machines, score_rows},
    };
    for (size_t k = 0; k < sizeof kinds / sizeof *kinds; k++)
        if (strcmp(format, kinds[k].format) == 0)
            return &kinds[k];
    return NULL;
}

void stored_free(Stored *stored)
{
    model_free(&stored->model);
    cenn_classifier_destroy(stored->classifier);
    committee_free(&stored->committee);
    free(stored);
}
