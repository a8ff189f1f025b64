#ifndef CENN_TOOLS_FORMATS_NUMBER_H
#define CENN_TOOLS_FORMATS_NUMBER_H

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

/* The whole of `text` as a finite number. */
static inline bool parse_number(const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return end != text && *end == '\0' && isfinite(*number);
}

#endif
