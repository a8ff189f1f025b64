#include "tools/cenn/options/data_options.h"

#include "tools/formats/error.h"
#include "tools/formats/output.h"

Option label_column_option(DataSource *source)
{
    return (Option){"label-column", "C", "first, last or a name (default: by the header, or first)",
                    .text = &source->label_column};
}

void add_data_options(Option table[MAX_OPTIONS], DataSource *data, bool required)
{
    add_options(table, (Option[]){
                           {"data", "FILE", "labelled images: a table, LIBSVM or IDX",
                            .text = &data->path, .required = required},
                           {"labels", "FILE", "their labels, if the file has none",
                            .text = &data->labels_path},
                           label_column_option(data),
                           {0},
                       });
}

void add_test_options(Option table[MAX_OPTIONS], DataSource *test)
{
    add_options(table, (Option[]){
                           {"test", "FILE", "images to score the model on", .text = &test->path},
                           {"test-labels", "FILE", "their labels, if the file has none",
                            .text = &test->labels_path},
                           {0},
                       });
}

void settle_sources(const DataSource *data, DataSource *test, const char *output)
{
    if (test->labels_path && !test->path)
        fail_usage("--test-labels needs --test");
    test->label_column = data->label_column;
    if (output)
        output_check_model(
            output, (const char *[]){data->path, data->labels_path, test->path, test->labels_path},
            4);
}

Dataset read_data(DataSource source, const size_t shape[2], bool unlabelled)
{
    return dataset_read(
        source.path,
        (DatasetLayout){source.labels_path, source.label_column, {shape[0], shape[1]}, unlabelled});
}
