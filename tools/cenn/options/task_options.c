#include "tools/cenn/options/task_options.h"

#include <cenn/classifier.h>
#include <stdlib.h>
#include <strings.h>

#include "solvers/views.h"
#include "tools/formats/error.h"
#include "tools/formats/json/document.h"
#include "tools/formats/setting.h"

void add_task_options(Option table[MAX_OPTIONS], TaskRequest *r, bool required)
{
    *r = (TaskRequest){.features = "raw", .grid = "6x6", .lines = "4x5", .circles = "5x3x1"};
    add_data_options(table, &r->data, required);
    add_options(
        table,
        (Option[]){
            {"positive", "LABELS",
             "of class +1: odd, even or a list like 3,8 (default: odd, or one of two)",
             .text = &r->positive},
            {"features", "KIND", "raw, grey or hough", .text = &r->features},
            {"shape", "ROWSxCOLS", "of the image in a row, for grey and hough (default: square)",
             .text = &r->shape},
            {"grid", "ROWSxCOLS", "the size of the grey image", .text = &r->grid},
            {"lines", "AxO", "Hough bins of angle and offset", .text = &r->lines},
            {"circles", "YxXxR", "Hough bins of centre and radius", .text = &r->circles},
            {"thresholds", NULL, "add a constant input", .flag = &r->thresholds},
            {0},
        });
}

static Split parse_split(const char *text)
{
    Split split = {.even = strcasecmp(text, "even") == 0};
    if (split.even || strcasecmp(text, "odd") == 0)
        return split;
    split.labels = allocated(json_array());
    for (const char *next = text, *fault;; next++) {
        char *word = allocated(strndup(next, strcspn(next, ",")));
        json_t *label = label_parse(word, &fault);
        if (!label)
            fail_usage("--positive takes odd, even or labels like 3,8, but '%s' %s", word, fault);
        document_append(split.labels, label);
        next += strlen(word);
        free(word);
        if (!*next)
            return split;
    }
}

static Features parse_features(const TaskRequest *r)
{
    static const size_t bins[] = {HOUGH_SIDE, HOUGH_SIDE, HOUGH_RADII};
    Features f = {.kind = (FeatureKind)parse_choice("features", r->features, feature_names),
                  .constant = r->thresholds};
    parse_sizes("grid", r->grid, 2, (size_t[]){MAX_GRID_SIDE, MAX_GRID_SIDE}, f.grid);
    parse_sizes("lines", r->lines, 2, bins, f.lines);
    parse_sizes("circles", r->circles, 3, bins, f.circles);
    if (r->shape)
        parse_sizes("shape", r->shape, 2, (size_t[]){CENN_MAX_IMAGE_SIDE, CENN_MAX_IMAGE_SIDE},
                    f.shape);
    return f;
}

static int task_label(const CommitteeModel *model, const Dataset *dataset, size_t row)
{
    const json_t *label = json_array_get(dataset->labels, (size_t)dataset->classes[row]);
    if (machine_count(model) > 1) {
        const int class = label_find(model->labels, label);
        if (class < 0)
            fail("%s:%zu: the label '%s' was not in the training data", dataset->path,
                 dataset->lines[row], label_text(label).text);
        return class;
    }
    if (!model->split.labels && json_is_string(label))
        fail("%s:%zu: the label '%s' is neither odd nor even; list labels in --positive",
             dataset->path, dataset->lines[row], json_string_value(label));
    return split_sign(&model->split, label);
}

static Task extract(const CommitteeModel *model, const Dataset *dataset)
{
    const Task task = task_create(dataset->count, input_count(&model->features));
    features_extract(&model->features, dataset->images, &task.patterns);
    for (size_t row = 0; row < dataset->count && dataset->labels; row++)
        task.labels[row] = task_label(model, dataset, row);
    return task;
}

/* Of two labels the odd one is +1, and the later one where that does not decide it. */
static void choose_classes(const TaskRequest *request, CommitteeModel *model, json_t *labels)
{
    if (request->one_against_rest && json_array_size(labels) > 2) {
        model->labels = json_incref(labels);
        model->features.constant = 1; /* one class and the rest never mirror each other */
    }
    if (json_array_size(labels) != 2)
        return;
    json_t *first = json_array_get(labels, 0), *second = json_array_get(labels, 1);
    Split *split = &model->split;
    if (!request->positive &&
        (json_is_string(second) || split_sign(split, first) == split_sign(split, second)))
        split->labels = allocated(json_pack("[O]", second));
    const bool in_order = split_sign(split, second) > 0;
    model->labels =
        allocated(json_pack("[OO]", in_order ? first : second, in_order ? second : first));
}

static void check_split(const Split *split, const Dataset *dataset, const Task *task)
{
    size_t positives = 0;
    for (size_t row = 0; row < dataset->count; row++)
        positives += task->labels[row] > 0;
    if (positives == 0 || positives == dataset->count)
        fail("%s: %s label is among those of --positive, so there is nothing to tell apart",
             dataset->path, positives ? "every" : "no");
    for (size_t l = 0; l < json_array_size(split->labels); l++)
        if (label_find(dataset->labels, json_array_get(split->labels, l)) < 0)
            warn("%s: no row has the label '%s' of --positive", dataset->path,
                 label_text(json_array_get(split->labels, l)).text);
}

void plan_task(const TaskRequest *request, CommitteeModel *model)
{
    if (request->positive && request->one_against_rest)
        fail_usage("--one-against-rest takes no --positive");
    if (request->positive)
        model->split = parse_split(request->positive);
    model->features = parse_features(request);
}

Task training_task(const TaskRequest *request, CommitteeModel *model, const Dataset *dataset)
{
    Features *f = &model->features;
    choose_classes(request, model, dataset->labels);
    if (!request->shape && f->kind == FEATURES_RAW)
        memcpy(f->shape, (size_t[]){1, dataset->cells}, sizeof f->shape);
    else if (!request->shape)
        dataset_shape(dataset, f->shape);
    if (input_count(f) > MAX_COMMITTEE_INPUTS)
        fail("%s: more than the limit of %d inputs; try --features grey", dataset->path,
             MAX_COMMITTEE_INPUTS);
    model->columns = json_incref(dataset->columns);
    model->lowest = dataset->lowest;
    model->highest = dataset->highest;
    Task task = extract(model, dataset);
    if (machine_count(model) == 1)
        check_split(&model->split, dataset, &task);
    features_fit(f, &task.patterns);
    features_apply(f, &task.patterns);
    if (!is_finite_plane(&task.patterns)) {
        task_free(&task);
        fail("%s: the values are so large that the features overflow", dataset->path);
    }
    return task;
}

Task read_training_task(const TaskRequest *request, CommitteeModel *model)
{
    plan_task(request, model);
    Dataset dataset = read_data(request->data, model->features.shape, false);
    const Task task = training_task(request, model, &dataset);
    dataset_free(&dataset);
    return task;
}

Task read_task(const CommitteeModel *model, DataSource source, bool unlabelled)
{
    const Features *f = &model->features;
    source.layout.columns = model->columns;
    Dataset dataset = read_data(source, f->shape, unlabelled);
    dataset_check_range(&dataset, model->lowest, model->highest);
    const Task task = extract(model, &dataset);
    features_apply(f, &task.patterns);
    dataset_free(&dataset);
    return task;
}
