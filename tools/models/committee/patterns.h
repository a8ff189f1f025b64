/* From a data set to a committee's task, and the options that say how. */
#ifndef CENN_TOOLS_MODELS_COMMITTEE_PATTERNS_H
#define CENN_TOOLS_MODELS_COMMITTEE_PATTERNS_H

#include "tools/formats/data/types.h"
#include "tools/models/committee/model.h"

typedef struct {
    Features features; /* its shape is zeros for the data's own */
    int kind;          /* a FeatureKind */
    const char *positive;
    bool thresholds, scale, one_against_rest;
} TaskRequest;

void add_task_options(Option table[MAX_OPTIONS], TaskRequest *request);

/* Before any data is read: starts the model's split and features from the request. */
bool plan_task(const TaskRequest *request, CommitteeModel *model, Messages *messages);

/* After that: fits the model's classes, features and range to the data. */
Task training_task(const TaskRequest *request, CommitteeModel *model, const Dataset *dataset,
                   Messages *messages);

/* As a model sees the data. Where that has no labels, the task's are all 0. */
Task task_of(const CommitteeModel *model, const Dataset *dataset, Messages *messages);

#endif
