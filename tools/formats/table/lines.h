/* Reads the non-empty lines of a table, with any amount of lookahead. */
#ifndef CENN_TOOLS_FORMATS_TABLE_LINES_H
#define CENN_TOOLS_FORMATS_TABLE_LINES_H

#include "tools/formats/input.h"
#include "tools/formats/table/record.h"

typedef struct {
    char *text; /* from its first character that is not a space */
    size_t number;
} Line;

typedef struct {
    Input *input;
    char separator;   /* 0 until it is known */
    SplitLine record; /* the fields of the line that was returned last */
    Line *held;
    size_t count, capacity, next, held_bytes;
    char *joined;
    size_t joined_capacity;
} LineReader;

/*
 * Peeks at line `index` from the start of the file; lines_next will still return it. Ask for new
 * lines in order. At the end of the file, the text is NULL.
 */
Line lines_peek(LineReader *lines, size_t index);

/*
 * Returns the next line, whose text the caller may change. A line break inside quotes becomes a
 * space.
 */
Line lines_next(LineReader *lines);

void lines_free(LineReader *lines);

#endif
