/* What stands above the rows of a table: comments, titles, names and units. */
#ifndef CENN_TOOLS_FORMATS_TABLE_HEADING_H
#define CENN_TOOLS_FORMATS_TABLE_HEADING_H

#include <stdint.h>

#include "tools/formats/table/lines.h"

#define NO_COLUMN SIZE_MAX

typedef struct {
    size_t width;     /* of a row */
    size_t first_row; /* its index among the lines */
    Line header;      /* no text if there is none */
    SplitLine names;  /* the header's; R leaves out the one above its row names */
} Heading;

/* Mostly words, or the numbering that pandas gives nameless columns. */
bool is_heading(const SplitLine *record);

/* 0, 1, 2 and so on, or from 1 after a name. */
bool counts_up(const SplitLine *record);

/*
 * Whether a line that starts with # is not a row of that width. Such a row has the label # or
 * #word. A comment that holds a row is reported.
 */
bool skip_comment(const LineReader *lines, Line line, size_t width);

/* `pattern` is the index of a line that is plainly a row. Sets the separator. */
Heading heading_read(LineReader *lines, size_t pattern, const char *label_name);

/* The index of the name that is `given`, or without one the likeliest for labels. Or NO_COLUMN. */
size_t label_named(const SplitLine *names, const char *given);

#endif
