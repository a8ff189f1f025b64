#include "tools/formats/dataset.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/formats/error.h"
#include "tools/formats/table.h"

static long long *labels_of(const Table *table)
{
    long long *labels = allocate(table->rows, sizeof *labels);
    for (size_t row = 0; row < table->rows; row++) {
        const double label = table->first_field[row];
        if (label != floor(label) || fabs(label) >= 0x1p53)
            fail("%s:%zu: the label %g in the first column is not a whole number below 2^53",
                 table->path, table->lines[row], label);
        labels[row] = (long long)label;
    }
    return labels;
}

static long long *read_labels(const char *path, const Table *images)
{
    Table table = table_read(path);
    if (table.width != 1)
        fail("%s:%zu: %zu columns, but a file of labels has one", table.path, table.lines[0],
             table.width);
    if (table.rows != images->rows)
        fail("%s: %zu labels for the %zu images of %s", table.path, table.rows, images->rows,
             images->path);
    long long *labels = labels_of(&table);
    table_free(&table);
    return labels;
}

Dataset dataset_read(const char *path, DatasetLayout layout)
{
    Table table = table_read(path);
    const bool labelled =
        !layout.labels_path && !(layout.labels_optional && table.width == layout.cells);
    Dataset dataset = {.path = table.path,
                       .count = table.rows,
                       .cells = table.width - labelled,
                       .images = table.values,
                       .lines = table.lines,
                       .lowest = INFINITY,
                       .highest = -INFINITY};
    if (dataset.cells == 0)
        fail("%s:%zu: a label but no pixels", table.path, table.lines[0]);
    if (layout.cells && dataset.cells != layout.cells)
        fail("%s:%zu: %zu columns, but expected %s%zu pixels", table.path, table.lines[0],
             table.width, labelled && !layout.labels_optional ? "a label and " : "", layout.cells);
    if (layout.labels_path)
        dataset.labels = read_labels(layout.labels_path, &table);
    if (labelled) {
        dataset.labels = labels_of(&table);
        for (size_t row = 0; row < table.rows; row++)
            memmove(&table.values[row * dataset.cells], &table.values[row * table.width + 1],
                    dataset.cells * sizeof(float));
    }
    for (const float *v = dataset.images; v < dataset.images + dataset.count * dataset.cells; v++) {
        dataset.lowest = *v < dataset.lowest ? *v : dataset.lowest;
        dataset.highest = *v > dataset.highest ? *v : dataset.highest;
    }
    free(table.first_field);
    return dataset;
}

void dataset_check_range(const Dataset *dataset, float from, float to)
{
    const double low = fminf(from, to);
    const double high = fmaxf(from, to), slack = (high - low) / 2;
    for (size_t i = 0; i < dataset->count * dataset->cells; i++)
        if (dataset->images[i] < low - slack || dataset->images[i] > high + slack)
            fail("%s:%zu: a pixel is %g, but the model is for values from %g to %g", dataset->path,
                 dataset->lines[i / dataset->cells], dataset->images[i], low, high);
    if (dataset->highest - dataset->lowest <= 1.1 * slack)
        warn("%s: pixels run only from %g to %g, but the model is for values from %g to %g",
             dataset->path, dataset->lowest, dataset->highest, low, high);
}

size_t dataset_side(const Dataset *dataset)
{
    const size_t side = (size_t)sqrt((double)dataset->cells);
    if (side * side != dataset->cells)
        fail("%s:%zu: %zu pixels do not make a square; give --shape ROWSxCOLS", dataset->path,
             dataset->lines[0], dataset->cells);
    return side;
}

void dataset_free(Dataset *dataset)
{
    free(dataset->images);
    free(dataset->labels);
    free(dataset->lines);
}
