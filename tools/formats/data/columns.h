/* Which columns of a table hold the pixels, and which the label. */
#ifndef CENN_TOOLS_FORMATS_DATA_COLUMNS_H
#define CENN_TOOLS_FORMATS_DATA_COLUMNS_H

#include "tools/formats/data/collector.h"
#include "tools/formats/table/heading.h"

typedef struct {
    size_t width;
    size_t first;              /* 1 after a column of row names */
    size_t label, label_width; /* NO_COLUMN and 0 without one; wider than 1 if it is one-hot */
    size_t *pixels;            /* each pixel's column; the caller frees this */
    bool assumed;              /* the label was taken to be first, without evidence */
} Columns;

/*
 * Decides from the header and the first rows. It also sets the data set's `pixels` and `columns`.
 */
Columns columns_find(Collector *collector, LineReader *lines, const Heading *heading);

/* Which of the fields is 1, if all the others are 0. Otherwise NO_COLUMN. */
size_t hot_field(char *const fields[], size_t count);

#endif
