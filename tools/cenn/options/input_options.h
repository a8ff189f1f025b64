/* Unlabelled images for a classifier: a data file, or one picture. */
#ifndef CENN_TOOLS_OPTIONS_INPUT_OPTIONS_H
#define CENN_TOOLS_OPTIONS_INPUT_OPTIONS_H

#include "tools/cenn/options/data_options.h"
#include "tools/formats/json/model.h"

typedef struct {
    DataSource source;
    int ink;
} InputRequest;

void add_input_options(Option table[MAX_OPTIONS], InputRequest *request);

Dataset read_input(InputRequest request, const char *path, const Model *model);

#endif
