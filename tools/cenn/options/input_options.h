/* Images for a classifier that exists: a data file, pictures, or a folder of them. */
#ifndef CENN_TOOLS_OPTIONS_INPUT_OPTIONS_H
#define CENN_TOOLS_OPTIONS_INPUT_OPTIONS_H

#include "tools/cenn/options/data_options.h"
#include "tools/formats/json/model.h"

typedef struct {
    DataSource source;
    int ink; /* an InkShade */
} InputRequest;

Option ink_option(InputRequest *request);

/* For files that are operands. */
void add_input_options(Option table[MAX_OPTIONS], InputRequest *request);

/* In the model's shape and range, and with its classes unless `unlabelled`. */
Dataset read_input(InputRequest request, const Model *model, bool unlabelled);

#endif
