/* Labelled images, from a table, an IDX file or a LIBSVM file. */
#ifndef CENN_TOOLS_FORMATS_DATA_DATASET_H
#define CENN_TOOLS_FORMATS_DATA_DATASET_H

#include <stddef.h>

#include "tools/formats/json/label.h"

typedef struct {
    const char *path;
    size_t count, cells;
    size_t shape[2]; /* zeros unless the file gives it */
    float *images;
    size_t *lines;         /* where each image stands in the file; in IDX, its number */
    json_t *labels;        /* those that occur, ascending; NULL if the labels were not wanted */
    int *classes;          /* of each image: an index into `labels` */
    float lowest, highest; /* pixel values */
} Dataset;

typedef struct {
    const char *labels_path;  /* a file of labels; the rows then hold pixels alone */
    const char *label_column; /* "first", "last" or a name; NULL to find it */
    size_t shape[2];          /* zeros if any will do; one row if only the count of cells matters */
    bool unlabelled;          /* labels may be absent, and are ignored; needs `shape` */
} DatasetLayout;

/* Has at least one image. */
Dataset dataset_read(const char *path, DatasetLayout layout);

/* Fails if the pixels are on another scale than a model's, and warns if they only may be. */
void dataset_check_range(const Dataset *dataset, float from, float to);

/* The file's own shape, or else a square. Fails if there is none. */
void dataset_shape(const Dataset *dataset, size_t shape[2]);

void dataset_free(Dataset *dataset);

#endif
