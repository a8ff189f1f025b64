/* Data for a model: a data file, pictures, or a folder of them. */
#ifndef CENN_TOOLS_OPTIONS_INPUT_OPTIONS_H
#define CENN_TOOLS_OPTIONS_INPUT_OPTIONS_H

#include "tools/cenn/options/data_options.h"
#include "tools/models/classifier/model.h"
#include "tools/models/committee/patterns.h"

typedef struct {
    DataSource source;
    int ink; /* an InkShade */
} InputRequest;

Option ink_option(InputRequest *request);

/* Adds the layout options and --ink, for a command that takes its files as operands. */
void add_input_options(Option table[MAX_OPTIONS], InputRequest *request);

/* Reads images in the model's shape and range, and unless `unlabelled` with its class numbers. */
Dataset read_input(InputRequest request, const Model *model, bool unlabelled);

/* Sets a committee's classes, features and range from the request and its data. */
Task read_training_task(const TaskRequest *request, DataSource source, CommitteeModel *model);

/* Reads a file as a trained committee's patterns. If `unlabelled`, the task's labels are all 0. */
Task read_task(const CommitteeModel *model, DataSource source, bool unlabelled);

#endif
