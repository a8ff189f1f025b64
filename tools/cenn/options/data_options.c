#include "tools/cenn/options/data_options.h"

#include <cenn/classifier.h>
#include <string.h>

#include "tools/formats/error.h"
#include "tools/formats/output.h"

void add_layout_options(Option table[MAX_OPTIONS], DataSource *source)
{
    static const char *const indices[] = {"auto", "0", "1", NULL};
    static const char *const marks[] = {"auto", "point", "comma", NULL};
    DatasetLayout *layout = &source->layout;
    add_options(
        table,
        (Option[]){
            {"label-column", "C", "first, last or a name (default: found in the header, or first)",
             .text = &layout->label_column},
            {"one-hot", "N", "a table's last N columns are a one-hot label",
             .integer = &layout->one_hot, .low = 2, .high = CENN_MAX_CLASSES},
            {"decimal-mark", "MARK", "point, comma or auto; the other mark separates thousands",
             .choice = &layout->decimal_mark, .names = marks},
            {"first-index", "I", "a LIBSVM file's first index: 0, 1 or auto",
             .choice = &layout->first_index, .names = indices},
            {"transpose", NULL, "images are stored column by column, as in EMNIST",
             .flag = &layout->transposed},
            {0},
        });
}

void add_data_options(Option table[MAX_OPTIONS], DataSource *data, bool required)
{
    add_options(table, (Option[]){
                           {"data", "FILE", "a table, LIBSVM, IDX, .npy, or a folder of classes",
                            .text = &data->path, .required = required},
                           {"labels", "FILE", "the labels, if --data has none",
                            .text = &data->layout.labels_path},
                           {0},
                       });
    add_layout_options(table, data);
}

void add_test_options(Option table[MAX_OPTIONS], DataSource *test)
{
    add_options(table, (Option[]){
                           {"test", "FILE", "data to score the model on", .text = &test->path},
                           {"test-labels", "FILE", "the labels, if --test has none",
                            .text = &test->layout.labels_path},
                           {0},
                       });
}

void settle_sources(const DataSource *data, DataSource *test, const char *output)
{
    if (test->layout.labels_path && !test->path)
        fail_usage("--test-labels needs --test");
    const char *labels_path = test->layout.labels_path;
    test->layout = data->layout;
    test->layout.labels_path = labels_path;
    if (output)
        output_check_model(output,
                           (const char *[]){data->path, data->layout.labels_path, test->path,
                                            test->layout.labels_path},
                           4, or_exit);
}

Dataset read_data(DataSource source, const size_t shape[2], bool unlabelled)
{
    memcpy(source.layout.shape, shape, sizeof source.layout.shape);
    source.layout.unlabelled = unlabelled;
    return dataset_read(source.path, source.layout);
}
