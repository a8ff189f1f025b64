/* The options that name data files. */
#ifndef CENN_TOOLS_OPTIONS_DATA_OPTIONS_H
#define CENN_TOOLS_OPTIONS_DATA_OPTIONS_H

#include "tools/cenn/options/options.h"
#include "tools/formats/data/dataset.h"

typedef struct {
    const char *path;
    DatasetLayout layout;
} DataSource;

/* Adds the options that say how to interpret a data file, such as --label-column. */
void add_layout_options(Option table[MAX_OPTIONS], DataSource *source);

/* Adds --data and --labels, and then the layout options. */
void add_data_options(Option table[MAX_OPTIONS], DataSource *data, bool required);

/* Adds --test and --test-labels. */
void add_test_options(Option table[MAX_OPTIONS], DataSource *test);

/*
 * Copies the data's layout to the test set, and checks that `output` is writable and is no input.
 */
void settle_sources(const DataSource *data, DataSource *test, const char *output);

/* Reads the data set. `shape` and `unlabelled` are as in DatasetLayout. */
Dataset read_data(DataSource source, const size_t shape[2], bool unlabelled);

#endif
