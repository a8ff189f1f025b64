#include "tools/formats/error.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void report(const char *prefix, const char *format, va_list arguments)
{
    char line[1024];
    (void)vsnprintf(line, sizeof line, format, arguments);
    for (char *c = line; *c; c++) /* file names and contents must not steer the terminal */
        if (iscntrl((unsigned char)*c))
            *c = '?';
    (void)fprintf(stderr, "cenn: %s%s\n", prefix, line);
}

#define REPORT(prefix, format)         \
    va_list arguments;                 \
    va_start(arguments, format);       \
    report(prefix, format, arguments); \
    va_end(arguments)

void fail(const char *format, ...)
{
    REPORT("", format);
    _Exit(1);
}

void fail_usage(const char *format, ...)
{
    REPORT("", format);
    _Exit(2);
}

void warn(const char *format, ...)
{
    REPORT("warning: ", format);
}

void *allocated(void *memory)
{
    if (!memory)
        fail("out of memory");
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return allocated(calloc(count ? count : 1, size));
}

void *reserve(void *items, size_t *capacity, size_t index, size_t size)
{
    if (index < *capacity)
        return items;
    *capacity = index + index / 2 + 16;
    return allocated(realloc(items, *capacity * size));
}
