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

void dataset_free(Dataset *dataset)
{
    free(dataset->images);
    free(dataset->labels);
    free(dataset->lines);
}
