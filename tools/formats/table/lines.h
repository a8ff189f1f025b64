/* The lines of a table that have something in them, with as much lookahead as is wanted. */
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

/* Line `index` of the file's start, which lines_next will still return. No text at the end.
 * Lines are to be peeked at in order. */
Line lines_peek(LineReader *lines, size_t index);

/* A line break inside quotes becomes a space. The caller may change the text. */
Line lines_next(LineReader *lines);

void lines_free(LineReader *lines);

#endif
