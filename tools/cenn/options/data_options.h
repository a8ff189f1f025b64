/* The options that name data files. */
#ifndef CENN_TOOLS_OPTIONS_DATA_OPTIONS_H
#define CENN_TOOLS_OPTIONS_DATA_OPTIONS_H

#include "tools/cenn/options/options.h"
#include "tools/formats/data/dataset.h"

typedef struct {
    const char *path;
    DatasetLayout layout;
} DataSource;

/* Those that say how a file is to be understood. */
void add_layout_options(Option table[MAX_OPTIONS], DataSource *source);

/* The same, after --data and --labels. */
void add_data_options(Option table[MAX_OPTIONS], DataSource *data, bool required);

/* --test and --test-labels. */
void add_test_options(Option table[MAX_OPTIONS], DataSource *test);

/* Gives both one layout, and checks that `output`, if any, can be written and spares them. */
void settle_sources(const DataSource *data, DataSource *test, const char *output);

/* As in DatasetLayout. */
Dataset read_data(DataSource source, const size_t shape[2], bool unlabelled);

#endif
