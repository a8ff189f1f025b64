#include <cenn/machine.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cenn/commands.h"
#include "tools/cenn/options/input_options.h"
#include "tools/cenn/report.h"
#include "tools/formats/error.h"
#include "tools/formats/json/document.h"
#include "tools/formats/output.h"
#include "tools/models/committee/classes.h"

typedef struct {
    MethodRequest method;
    TaskRequest task;
    DataSource data, test;
    const char *output;
    double validation;
    bool json;
} CommitteeRequest;

/* Prints a task's error rate, or adds it to `report` as NAME_error and NAME_count. */
static void score(json_t *report, const char *name, const CommitteeModel *model, const Task *task)
{
    const size_t count = task->patterns.rows;
    if (count == 0)
        return;
    int *outputs = committee_outputs(model, &task->patterns, or_exit);
    size_t errors = 0;
    for (size_t row = 0; row < count; row++)
        errors += outputs[row] != task->labels[row];
    free(outputs);
    const double rate = (double)errors / (double)count;
    if (report)
        json_object_update_new(report, json_pack("{s+:f, s+:I}", name, "_error", rate, name,
                                                 "_count", (json_int_t)count));
    else
        printf("%s error %.2f%% (%zu of %zu)\n", name, 100 * rate, errors, count);
}

static void parse_request(int argc, char **argv, CommitteeRequest *r)
{
    static const Usage usage = {
        "committee train",
        "",
        0,
        0,
        "Trains a committee machine to tell two labels apart, or those of --positive from the\n"
        "rest. The algorithms are madatron, madaline, linear-least-action, adaptive-least-action,\n"
        "backprop, backprop4 and quickprop.",
        "cenn committee train --data zip.train.gz --test zip.test.gz --hidden 15 -o odd.json"};
    Option options[MAX_OPTIONS] = {0};
    add_data_options(options, &r->data, true);
    add_task_options(options, &r->task);
    add_options(options,
                (Option[]){
                    {"one-against-rest", NULL, "train a committee, with thresholds, for each label",
                     .flag = &r->task.one_against_rest},
                    {"validation", "FRACTION", "the fraction of rows to hold out and score",
                     .number = &r->validation, .low = 0, .high = 0.9},
                    {"output", "MODEL", "the file to write", .text = &r->output, .letter = 'o'},
                    {0},
                });
    add_test_options(options, &r->test);
    add_method_options(options, &r->method);
    add_options(options, (Option[]){{"threads", "N", "has no effect, as training uses one thread",
                                     .integer = &(int){0}, .low = 1, .high = CENN_MAX_THREADS},
                                    json_option(&r->json),
                                    {0}});
    parse_options(argc, argv, &usage, options);
    settle_sources(&r->data, &r->test, r->output);
}

static void train(int argc, char **argv)
{
    CommitteeRequest request = {0};
    parse_request(argc, argv, &request);
    Method method = requested_committee_method(&request.method, or_exit);
    CommitteeModel model = {.table = (int *)method.options.table};
    Task task = read_training_task(&request.task, request.data, &model);
    Task validation = task_hold_out(&task, request.validation, or_exit);
    Task test = request.test.path ? read_task(&model, request.test, false) : (Task){0};

    ProgressBar bar = progress_bar_start("training");
    method.options.progress = progress_bar_update;
    method.options.user = &bar;
    const cenn_committee_outcome outcome = committee_learn(&model, method, &task, or_exit);
    const double seconds = progress_bar_finish(&bar);
    if (request.output)
        committee_write(request.output, &model, or_exit);
    if (outcome.errors)
        warn("stopped after %llu steps with %zu wrong, and kept the best weights seen%s",
             (unsigned long long)outcome.steps, outcome.errors,
             request.task.scale ? "" : "; if the features have different units, give --scale");

    json_t *report = NULL;
    if (request.json)
        report = json_pack("{s:b, s:I, s:I, s:I, s:I, s:f}", "learned", outcome.errors == 0,
                           "inputs", (json_int_t)task.patterns.cols, "steps",
                           (json_int_t)outcome.steps, "nodes", (json_int_t)outcome.nodes,
                           "restarts", (json_int_t)outcome.restarts, "train_seconds", seconds);
    else
        printf("trained %zu units of %zu inputs in %llu steps and %.1f s\n",
               machine_count(&model) * (size_t)method.hidden, task.patterns.cols,
               (unsigned long long)outcome.steps, seconds);
    score(report, "train", &model, &task);
    score(report, "validation", &model, &validation);
    score(report, "test", &model, &test);
    if (request.json)
        print_json(report);
    task_free(&task);
    task_free(&validation);
    task_free(&test);
    committee_free(&model);
}

static void eval(int argc, char **argv)
{
    static const Usage usage = {"committee eval",
                                "MODEL",
                                1,
                                1,
                                "Prints a committee's error rate.",
                                "cenn committee eval odd.json --data zip.test.gz"};
    DataSource data = {0};
    bool json = false;
    Option options[MAX_OPTIONS] = {0};
    add_data_options(options, &data, true);
    add_options(options, (Option[]){json_option(&json), {0}});
    CommitteeModel model =
        committee_read(parse_options(argc, argv, &usage, options).items[0], or_exit);
    Task task = read_task(&model, data, false);
    json_t *report = json ? allocated(json_object()) : NULL;
    score(report, "test", &model, &task);
    if (json)
        print_json(report);
    task_free(&task);
    committee_free(&model);
}

static json_t *answer(const CommitteeModel *model, int output, bool as_label)
{
    if (machine_count(model) > 1)
        return json_incref(json_array_get(model->labels, (size_t)output));
    return as_label ? json_incref(json_array_get(model->labels, output > 0)) : json_integer(output);
}

static void predict(int argc, char **argv)
{
    static const Usage usage = {
        "committee predict",
        "MODEL FILE...",
        2,
        INT_MAX,
        "Prints 1 for each row that the model puts in the positive class, and -1 for the others.\n"
        "It prints 0 if the answer depends on a hidden unit whose sum is exactly 0. A model\n"
        "trained with --one-against-rest prints labels. A label in the row itself is ignored.",
        "cenn committee predict odd.json zip.test.gz"};
    bool json = false, as_labels = false;
    DataSource source = {0};
    Option options[MAX_OPTIONS] = {
        {"print-labels", NULL, "print the positive label for 1, and the other one for -1 and 0",
         .flag = &as_labels},
        json_option(&json),
    };
    add_layout_options(options, &source);
    const Positionals operands = parse_options(argc, argv, &usage, options);
    CommitteeModel model = committee_read(operands.items[0], or_exit);
    if (as_labels && !model.labels)
        fail("%s holds no labels to print; train it on data with just two, or with "
             "--one-against-rest",
             operands.items[0]);
    json_t *labels = json_array();
    for (int f = 1; f < operands.count; f++) {
        source.path = operands.items[f];
        Task task = read_task(&model, source, true);
        int *outputs = committee_outputs(&model, &task.patterns, or_exit);
        for (size_t row = 0; row < task.patterns.rows; row++)
            document_append(labels, answer(&model, outputs[row], as_labels));
        free(outputs);
        task_free(&task);
    }
    print_labels(labels, json);
    committee_free(&model);
}

void command_committee(int argc, char **argv)
{
    static const Command commands[] = {
        {"train", "learn to tell the rows of a data file apart", train},
        {"eval", "score a committee on labelled rows", eval},
        {"predict", "classify rows", predict},
        {0},
    };
    static const Usage usage = {
        "cenn committee", .about = "Committee machines, trained by MadaTron or its rivals.",
        .example =
            "cenn committee train --data zip.train.gz --test zip.test.gz --hidden 15 -o odd.json"};
    choose_command(argc, argv, &usage, commands)->run(argc - 1, argv + 1);
}
