/* Numbers whose comma or point may be a decimal mark, or may set thousands apart. */
#ifndef CENN_TOOLS_FORMATS_TABLE_NUMBERS_H
#define CENN_TOOLS_FORMATS_TABLE_NUMBERS_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    MARK_AUTO,
    MARK_POINT,
    MARK_COMMA
} DecimalMark;

/* The evidence in one file so far on whether each mark is the decimal one. */
typedef struct {
    DecimalMark given;
    struct {
        bool is_decimal;
        size_t line; /* of the first number that could be read either way, or 0 */
        char example[12];
    } seen[MARK_COMMA + 1];
} Marks;

/*
 * Parses all of `text`. Unless a mark was given, an ambiguous one as in 1,234 is taken as decimal.
 */
bool marks_parse(Marks *marks, const char *text, size_t line, double *number);

/* Call this after the last number. It warns if nothing in the file resolved an ambiguous mark. */
void marks_check(const Marks *marks, const char *path, char separator);

#endif
