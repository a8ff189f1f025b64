/* The lines of a table, as spreadsheets and data frames save them. */
#ifndef CENN_TOOLS_FORMATS_DATA_RECORD_H
#define CENN_TOOLS_FORMATS_DATA_RECORD_H

#include "tools/formats/input.h"

typedef struct {
    char **fields; /* in the line that was split */
    size_t count, capacity;
} Record;

/* The next line that is neither empty, nor only separators, nor a # comment. NULL at the end. */
char *next_filled_line(Input *input);

/* ';', ',', a tab, or ' ' for any run of blanks. */
char separator_of(const char *line);

/* Cuts the line up, and removes quotes, the blanks around fields, and empty last columns. */
void record_split(Record *record, char *line, char separator, const Input *input);

/* A title or column names: mostly words, or the numbering that pandas gives nameless columns. */
bool is_heading(const char *line, const Input *input);

#endif
