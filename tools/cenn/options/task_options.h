/* The options that make a committee's task of a data file, and the making of it. */
#ifndef CENN_TOOLS_OPTIONS_TASK_OPTIONS_H
#define CENN_TOOLS_OPTIONS_TASK_OPTIONS_H

#include "tools/cenn/committee/model.h"
#include "tools/cenn/options/data_options.h"

typedef struct {
    DataSource data;
    const char *positive, *shape, *features, *grid, *lines, *circles;
    bool thresholds, one_against_rest;
} TaskRequest;

void add_task_options(Option table[MAX_OPTIONS], TaskRequest *request, bool required);

/* Sets the model's classes, features and range from the request and its data. */
Task read_training_task(const TaskRequest *request, CommitteeModel *model);

/* The two halves of that, before and after the data is read. */
void plan_task(const TaskRequest *request, CommitteeModel *model);
Task training_task(const TaskRequest *request, CommitteeModel *model, const Dataset *dataset);

/* As a model sees a file. If `unlabelled`, the task's labels are all 0. */
Task read_task(const CommitteeModel *model, DataSource source, bool unlabelled);

#endif
