#include "tools/models/committee/patterns.h"

#include <cenn/classifier.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

void add_task_options(Option table[MAX_OPTIONS], TaskRequest *r)
{
    static const size_t sides[] = {CENN_MAX_IMAGE_SIDE, CENN_MAX_IMAGE_SIDE, 0},
                        grid[] = {MAX_GRID_SIDE, MAX_GRID_SIDE, 0},
                        lines[] = {HOUGH_SIDE, HOUGH_SIDE, 0},
                        circles[] = {HOUGH_SIDE, HOUGH_SIDE, HOUGH_RADII, 0};
    *r = (TaskRequest){.features = {.grid = {6, 6}, .lines = {4, 5}, .circles = {5, 3, 1}}};
    Features *f = &r->features;
    add_options(
        table,
        (Option[]){
            {"positive", "LABELS",
             "class +1: odd, even or a list like 3,8 (default: odd, or one of two)",
             .text = &r->positive},
            {"features", "KIND", "raw, grey or hough", .choice = &r->kind, .names = feature_names},
            {"shape", "ROWSxCOLS", "the size of an image, for grey and hough (default: square)",
             .sizes = f->shape, .limits = sides},
            {"grid", "ROWSxCOLS", "the size of the grey image", .sizes = f->grid, .limits = grid},
            {"lines", "AxO", "Hough bins of angle and offset", .sizes = f->lines, .limits = lines},
            {"circles", "YxXxR", "Hough bins of centre and radius", .sizes = f->circles,
             .limits = circles},
            {"scale", NULL, "give each feature a variance of 1, for mixed units",
             .flag = &r->scale},
            {"thresholds", NULL, "give the hidden units thresholds, by adding a constant input",
             .flag = &r->thresholds},
            {0},
        });
}

static Split parse_split(const char *text, Messages *messages)
{
    Split split = {.even = strcasecmp(text, "even") == 0};
    if (split.even || strcasecmp(text, "odd") == 0)
        return split;
    split.labels = json_array();
    for (const char *next = text, *fault; next && !has_failed(messages);) {
        const size_t length = strcspn(next, ",");
        char *word = obtained(messages, strndup(next, length));
        json_t *label = word ? label_parse(word, &fault) : NULL;
        if (word && !label)
            refuse_usage(messages, "--positive takes odd, even or labels like 3,8, but '%s' %s",
                         word, fault);
        split.labels = obtained(messages, with_item(split.labels, label));
        free(word);
        next = next[length] ? next + length + 1 : NULL;
    }
    return split;
}

static int task_label(const CommitteeModel *model, const Dataset *dataset, size_t row,
                      Messages *messages)
{
    const json_t *label = json_array_get(dataset->labels, (size_t)dataset->classes[row]);
    if (machine_count(model) > 1) {
        const int class = label_find(model->labels, label);
        if (class < 0)
            refuse(messages, "%s:%zu: the label '%s' was not in the training data", dataset->path,
                   dataset->lines[row], label_text(label).text);
        return class;
    }
    if (!model->split.labels && json_is_string(label))
        refuse(messages,
               "%s:%zu: the label '%s' is neither odd nor even; list labels in --positive",
               dataset->path, dataset->lines[row], json_string_value(label));
    return split_sign(&model->split, label);
}

static Task extract(const CommitteeModel *model, const Dataset *dataset, Messages *messages)
{
    const Task task = task_create(dataset->count, input_count(&model->features), messages);
    if (!features_extract(&model->features, dataset->images, &task.patterns, messages))
        return task;
    for (size_t row = 0; row < dataset->count && dataset->labels; row++)
        task.labels[row] = task_label(model, dataset, row, messages);
    return task;
}

/* Sets the model's classes. Of two labels, the odd one is +1, or else the one that sorts last. */
static void choose_classes(const TaskRequest *request, CommitteeModel *model, json_t *labels,
                           Messages *messages)
{
    if (request->one_against_rest && json_array_size(labels) > 2) {
        model->labels = json_incref(labels);
        model->features.constant = 1; /* a class and the rest are never mirror images */
    }
    if (json_array_size(labels) != 2)
        return;
    json_t *first = json_array_get(labels, 0), *second = json_array_get(labels, 1);
    Split *split = &model->split;
    if (!request->positive &&
        (json_is_string(second) || split_sign(split, first) == split_sign(split, second)))
        split->labels = obtained(messages, json_pack("[O]", second));
    const bool in_order = split_sign(split, second) > 0;
    model->labels =
        obtained(messages, json_pack("[OO]", in_order ? first : second, in_order ? second : first));
}

static void check_split(const Split *split, const Dataset *dataset, const Task *task,
                        Messages *messages)
{
    size_t positives = 0;
    for (size_t row = 0; row < dataset->count; row++)
        positives += task->labels[row] > 0;
    if (positives == 0 || positives == dataset->count)
        refuse(messages,
               "%s: %s label is among those of --positive, so there is nothing to tell apart",
               dataset->path, positives ? "every" : "no");
    for (size_t l = 0; l < json_array_size(split->labels); l++)
        if (label_find(dataset->labels, json_array_get(split->labels, l)) < 0)
            caution(messages, "%s: no row has the label '%s' of --positive", dataset->path,
                    label_text(json_array_get(split->labels, l)).text);
}

bool plan_task(const TaskRequest *request, CommitteeModel *model, Messages *messages)
{
    if (request->positive && request->one_against_rest)
        return refuse_usage(messages, "--one-against-rest takes no --positive");
    if (request->positive)
        model->split = parse_split(request->positive, messages);
    model->features = request->features;
    model->features.kind = (FeatureKind)request->kind;
    model->features.constant = request->thresholds;
    return !has_failed(messages);
}

static bool are_finite(const cenn_plane *patterns)
{
    bool finite = true;
    for (size_t c = 0; c < patterns->rows * patterns->cols; c++)
        finite &= isfinite(((const float *)patterns->data)[c]) != 0;
    return finite;
}

Task training_task(const TaskRequest *request, CommitteeModel *model, const Dataset *dataset,
                   Messages *messages)
{
    Features *f = &model->features;
    choose_classes(request, model, dataset->labels, messages);
    if (!f->shape[0])
        memcpy(f->shape, f->kind == FEATURES_RAW ? (size_t[]){1, dataset->pixels} : dataset->shape,
               sizeof f->shape);
    if (input_count(f) > MAX_COMMITTEE_INPUTS)
        refuse(messages, "%s: more than the limit of %d inputs; try %sfeatures grey", dataset->path,
               MAX_COMMITTEE_INPUTS, dashes(messages));
    if (has_failed(messages))
        return (Task){0};
    model->columns = json_incref(dataset->columns);
    model->lowest = dataset->lowest;
    model->highest = dataset->highest;
    const Task task = extract(model, dataset, messages);
    if (!features_fit(f, &task.patterns, request->scale, messages))
        return task;
    if (machine_count(model) == 1)
        check_split(&model->split, dataset, &task, messages);
    features_apply(f, &task.patterns);
    if (!are_finite(&task.patterns))
        refuse(messages, "%s: the values are so large that the features overflow", dataset->path);
    return task;
}

Task task_of(const CommitteeModel *model, const Dataset *dataset, Messages *messages)
{
    const Task task = extract(model, dataset, messages);
    if (!has_failed(messages))
        features_apply(&model->features, &task.patterns);
    return task;
}
