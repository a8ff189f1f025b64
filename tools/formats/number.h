#ifndef CENN_TOOLS_FORMATS_NUMBER_H
#define CENN_TOOLS_FORMATS_NUMBER_H

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Parses `text`, and returns whether all of it is one finite number. */
static inline bool parse_number(const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return end != text && *end == '\0' && isfinite(*number);
}

/* The same, but it also accepts a decimal comma, infinities and NaN. */
static inline bool parse_decimal(const char *text, double *number)
{
    char *end, copy[64];
    *number = strtod(text, &end);
    const size_t mark = (size_t)(end - text);
    if (*end != ',' || strlen(text) >= sizeof copy)
        return mark > 0 && *end == '\0';
    memcpy(copy, text, strlen(text) + 1);
    copy[mark] = '.';
    *number = strtod(copy, &end);
    return *end == '\0';
}

#endif
