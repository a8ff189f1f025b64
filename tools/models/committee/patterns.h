/* Turns a data set into a committee's task, by the options that choose its classes and features. */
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

/* Sets the model's split and kind of features from the request. Call it before reading the data. */
bool plan_task(const TaskRequest *request, CommitteeModel *model, Messages *messages);

/* Fits the model's classes, features and range to the data, and returns the task to train on. */
Task training_task(const TaskRequest *request, CommitteeModel *model, const Dataset *dataset,
                   Messages *messages);

/*
 * Extracts a trained model's patterns from the data. Without labels, the task's labels are all 0.
 */
Task task_of(const CommitteeModel *model, const Dataset *dataset, Messages *messages);

#endif
