/* Prints a list of JSON objects as a table: aligned text, CSV or Markdown. */
#ifndef CENN_BENCH_PROFILE_TABLE_H
#define CENN_BENCH_PROFILE_TABLE_H

#include <jansson.h>

#include "tools/formats/messages.h"

typedef enum {
    AS_TEXT,
    AS_CSV,
    AS_MARKDOWN
} TableFormat;

/* How a field is shown to a reader. CSV has the bare number instead. */
typedef enum {
    SHOW_TEXT,
    SHOW_COUNT,
    SHOW_RATE,
    SHOW_RATIO,
    SHOW_PERCENT,
    SHOW_SECONDS,
    SHOW_BYTES
} FieldStyle;

typedef struct {
    const char *key; /* in each row, and the heading in CSV. NULL ends a list of columns */
    const char *heading;
    FieldStyle style;
} TableColumn;

enum {
    MAX_TABLE_COLUMNS = 64
};

/*
 * Text and Markdown leave out the columns that no row has, print nothing for an empty list, and end
 * with an empty line. The rows may come from a user's file, so no field is trusted.
 */
void print_table(TableFormat format, const TableColumn columns[], const json_t *rows);

/* Adds a phrase to the text under a key, after a semicolon if there is text already. */
void add_phrase(json_t *row, const char *key, const char *phrase, ...) PRINTF_LIKE(3);

/* Prints a line for the reader. CSV has no place for one, and leaves it out. */
void print_sentence(TableFormat format, const char *sentence, ...) PRINTF_LIKE(2);

#endif
