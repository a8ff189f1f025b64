#include "tools/formats/error.h"

#include <stdio.h>
#include <stdlib.h>

static void print_line(Status status, const char *line)
{
    (void)fprintf(stderr, "cenn: %s%s\n", status ? "" : "warning: ", line);
    if (status)
        _Exit((int)status);
}

Messages *const or_exit = &(Messages){.tell = print_line, .is_command_line = true};

void fail(const char *format, ...)
{
    ADD_MESSAGE(or_exit, STATUS_FAILED, format);
    abort();
}

void fail_to(const char *verb, const char *path, int error)
{
    refuse_to(or_exit, verb, path, error);
    abort();
}

void fail_usage(const char *format, ...)
{
    ADD_MESSAGE(or_exit, STATUS_USAGE, format);
    abort();
}

void warn(const char *format, ...)
{
    ADD_MESSAGE(or_exit, STATUS_OK, format);
}

void *allocated(void *memory)
{
    return obtained(or_exit, memory);
}

void *allocate(size_t count, size_t size)
{
    return obtain(or_exit, count, size);
}

void *reserve(void *items, size_t *capacity, size_t index, size_t size)
{
    return enlarge(or_exit, items, capacity, index, size);
}
