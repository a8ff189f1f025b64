#include "tools/formats/data/dataset.h"

#include "tools/formats/data/idx.h"
#include "tools/formats/data/libsvm.h"
#include "tools/formats/data/record.h"
#include "tools/formats/data/table.h"
#include "tools/formats/error.h"
#include "tools/formats/number.h"

enum {
    IMAGES_TO_JUDGE_BY = 10
};

/* A LIBSVM row is a label alone if its image is blank. */
static bool is_lone_label(const char *line, const Collector *collector)
{
    double number;
    return collector->wanted_cells != 1 && parse_number(line, &number);
}

static void read_text(Collector *collector, Input *input)
{
    char *heading = NULL, *line;
    while ((line = next_filled_line(input)) && !is_libsvm_line(line) && is_heading(line, input)) {
        free(heading);
        heading = allocated(strdup(line));
    }
    if (!line)
        fail("%s: no rows of numbers", input->path);
    if (is_libsvm_line(line) || is_lone_label(line, collector))
        libsvm_read(collector, input, line);
    else
        table_read(collector, input, line, heading);
    free(heading);
}

static void read_labels(Collector *collector, const char *path)
{
    Input input;
    input_open(&input, path);
    (is_idx(&input) ? idx_read_labels : table_read_labels)(collector, &input);
    if (collector->label_count != collector->dataset.count)
        fail("%s: %zu labels for the %zu images of %s", input.path, collector->label_count,
             collector->dataset.count, collector->dataset.path);
    input_close(&input);
}

Dataset dataset_read(const char *path, DatasetLayout layout)
{
    Input input;
    input_open(&input, path);
    Collector collector = collector_start(input.path, layout);
    (is_idx(&input) ? idx_read_images : read_text)(&collector, &input);
    input_close(&input);
    if (layout.labels_path)
        read_labels(&collector, layout.labels_path);
    return collector_finish(&collector);
}

void dataset_check_range(const Dataset *dataset, float from, float to)
{
    const double low = fminf(from, to);
    const double high = fmaxf(from, to), slack = (high - low) / 2;
    for (size_t i = 0; i < dataset->count * dataset->cells; i++)
        if (dataset->images[i] < low - slack || dataset->images[i] > high + slack)
            fail("%s:%zu: a pixel is %g, but the model is for values from %g to %g", dataset->path,
                 dataset->lines[i / dataset->cells], dataset->images[i], low, high);
    if (dataset->highest - dataset->lowest <= 1.1 * slack) /* a few images may just be faint */
        (dataset->count < IMAGES_TO_JUDGE_BY ? warn : fail)(
            "%s: pixels run only from %g to %g, but the model is for values from %g to %g",
            dataset->path, dataset->lowest, dataset->highest, low, high);
}

void dataset_shape(const Dataset *dataset, size_t shape[2])
{
    const size_t side = (size_t)sqrt((double)dataset->cells);
    shape[0] = dataset->shape[0] ? dataset->shape[0] : side;
    shape[1] = dataset->shape[0] ? dataset->shape[1] : side;
    if (shape[0] * shape[1] != dataset->cells)
        fail("%s:%zu: %zu pixels do not make a square; give --shape ROWSxCOLS", dataset->path,
             dataset->lines[0], dataset->cells);
}

void dataset_free(Dataset *dataset)
{
    free(dataset->images);
    free(dataset->lines);
    free(dataset->classes);
    json_decref(dataset->labels);
    json_decref(dataset->columns);
}
