/* A data set, and the options of its reader. */
#ifndef CENN_TOOLS_FORMATS_DATA_TYPES_H
#define CENN_TOOLS_FORMATS_DATA_TYPES_H

#include <cenn/plane.h>
#include <stddef.h>

#include "tools/formats/json/label.h"
#include "tools/formats/table/numbers.h"

/* The index that a LIBSVM file gives to the first pixel. */
typedef enum {
    FROM_EITHER,
    FROM_ZERO,
    FROM_ONE
} FirstIndex;

typedef struct {
    const char *path;
    size_t count, pixels;
    size_t shape[2]; /* zeros unless the file gives it */
    float *images;
    size_t *lines;         /* each image's line in the file, or its number, for messages */
    json_t *labels;        /* those that occur, ascending; NULL if the labels were not wanted */
    int *classes;          /* of each image: an index into `labels` */
    json_t *columns;       /* the pixels' names, from a header; or NULL */
    float lowest, highest; /* pixel values */
    FirstIndex first_index;
    bool is_fitted; /* the images came from the layout's fit_picture */
} Dataset;

typedef struct {
    const char *labels_path;  /* a file of labels; the rows then hold pixels alone */
    const char *label_column; /* "first", "last" or a name; NULL to find it */
    size_t shape[2];          /* zeros for any; with one row, only the number of pixels matters */
    bool unlabelled;          /* labels may be absent, and are ignored; needs `shape` */
    json_t *columns; /* the names of the pixels in training, to match a header to; or NULL */
    bool transposed; /* the images are stored column by column */
    int one_hot;     /* the number of one-hot label columns, or 0 for a plain label */
    int first_index, decimal_mark; /* a FirstIndex and a DecimalMark */
    /* Converts a picture to an image of `shape`. If NULL, pixels are grey levels from 0 to 255. */
    void (*fit_picture)(const void *context, const char *path, const cenn_plane *picture,
                        float *image);
    const void *context;
} DatasetLayout;

#endif
