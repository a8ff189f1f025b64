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
    SplitLine names;  /* the header's fields; R writes none above its row names */
} Heading;

/* Whether a line is mostly words, or the numbering that pandas gives to nameless columns. */
bool is_heading(const SplitLine *record);

/* Whether a line's numbers are 0, 1, 2 and so on, or 1, 2, 3 after a first field that is a name. */
bool counts_up(const SplitLine *record);

/*
 * Whether a line is a comment. One that starts with # may instead be a row of that width, with the
 * label # or #word. A comment that looks like a row gets a warning.
 */
bool skip_comment(const LineReader *lines, Line line, size_t width);

/*
 * Reads the heading, and sets the separator. `pattern` is the index of a line that is plainly a
 * row.
 */
Heading heading_read(LineReader *lines, size_t pattern, const char *label_name);

/* Finds the column named `given`, or with NULL one with a usual name for labels. Else NO_COLUMN. */
size_t label_named(const SplitLine *names, const char *given);

#endif
