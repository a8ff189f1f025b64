/*
 * Tables of numbers, one record a line: the USPS text format, and the ways that spreadsheets and
 * data frames save it again.
 */
#ifndef CENN_TOOLS_FORMATS_TABLE_H
#define CENN_TOOLS_FORMATS_TABLE_H

#include <stddef.h>

typedef struct {
    const char *path;
    size_t rows, width;
    float *values;       /* rows × width */
    double *first_field; /* of each row again, exactly, since it may be a label */
    size_t *lines;       /* where each row stands in the file */
} Table;

/* Has at least one row. */
Table table_read(const char *path);

void table_free(Table *table);

#endif
