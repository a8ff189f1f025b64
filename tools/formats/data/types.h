/* A data set, and what its reader is told. */
#ifndef CENN_TOOLS_FORMATS_DATA_TYPES_H
#define CENN_TOOLS_FORMATS_DATA_TYPES_H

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
    json_t *columns;       /* the pixels' names, from a header; or NULL */
    float lowest, highest; /* pixel values */
} Dataset;

typedef struct {
    const char *labels_path;  /* a file of labels; the rows then hold pixels alone */
    const char *label_column; /* "first", "last" or a name; NULL to find it */
    size_t shape[2];          /* zeros if any will do; one row if only the count of cells matters */
    bool unlabelled;          /* labels may be absent, and are ignored; needs `shape` */
    json_t *columns; /* the names of the pixels in training, to match a header to; or NULL */
} DatasetLayout;

#endif
