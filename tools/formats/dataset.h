/* Labelled images, from a table whose rows hold a label and then the pixels. */
#ifndef CENN_TOOLS_FORMATS_DATASET_H
#define CENN_TOOLS_FORMATS_DATASET_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *path;
    size_t count, cells;
    float *images;
    long long *labels; /* NULL if the rows had none */
    size_t *lines;
    float lowest, highest; /* pixel values */
} Dataset;

typedef struct {
    const char *labels_path; /* a file of one label a line; the rows then hold pixels alone */
    size_t cells;            /* 0 if any number will do */
    bool labels_optional;    /* needs `cells` */
} DatasetLayout;

Dataset dataset_read(const char *path, DatasetLayout layout);

/* Fails if the pixels are on another scale than a model's, and warns if they only may be. */
void dataset_check_range(const Dataset *dataset, float from, float to);

/* Of square images. Fails if they cannot be. */
size_t dataset_side(const Dataset *dataset);

void dataset_free(Dataset *dataset);

#endif
