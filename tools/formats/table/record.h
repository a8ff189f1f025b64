/* The fields of one line of a table, which libcsv splits. */
#ifndef CENN_TOOLS_FORMATS_TABLE_RECORD_H
#define CENN_TOOLS_FORMATS_TABLE_RECORD_H

#include <stdbool.h>
#include <stddef.h>

enum {
    MAX_FIELDS = 4096 * 4096 + 8192 /* more than any row may have */
};

typedef struct {
    char **fields;
    size_t count;   /* up to MAX_FIELDS */
    size_t filled;  /* the same without empty last fields */
    char separator; /* ' ' stands for any run of blanks */
    char *text, *end;
    size_t field_capacity, text_capacity;
} SplitLine;

/* Removes quotes, and the blanks around fields. False if the line ends inside quotes. */
bool record_split(SplitLine *record, const char *line, char separator);

/*
 * Like record_split, with the separator that finds the most values, or failing that the most
 * fields.
 */
bool record_split_best(SplitLine *record, const char *line);

void record_free(SplitLine *record);

/* Whether a field is a number, however badly written, or a mark for a missing one such as NA. */
bool is_value(const char *field);

size_t count_values(const SplitLine *record);

/* Whether `text` is one of the names, in any letter case. NULL ends `names`. */
bool is_among(const char *text, const char *const names[]);

#endif
