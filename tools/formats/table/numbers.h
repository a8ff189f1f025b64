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

/* What one file has shown of each mark. */
typedef struct {
    DecimalMark given;
    struct {
        bool is_decimal;
        size_t line; /* of the first number that could be read either way, or 0 */
        char example[12];
    } seen[MARK_COMMA + 1];
} Marks;

/* The whole of `text`. Unless a mark was given, a doubtful one is a decimal mark for now. */
bool marks_parse(Marks *marks, const char *text, size_t line, double *number);

/* After the last number: warns if the file never settled a doubt. */
void marks_check(const Marks *marks, const char *path, char separator);

#endif
