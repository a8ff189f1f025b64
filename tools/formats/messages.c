#include "tools/formats/messages.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void add_message(Messages *messages, Status status, const char *format, va_list arguments)
{
    if (has_failed(messages))
        return;
    char line[MAX_MESSAGE_BYTES];
    (void)vsnprintf(line, sizeof line, format, arguments);
    for (char *c = line; *c; c++) /* file names and contents must not steer the terminal */
        if (iscntrl((unsigned char)*c))
            *c = '?';
    if (messages->tell) {
        messages->tell(status, line);
    } else if (status) {
        messages->status = status;
        memcpy(messages->failure, line, strlen(line) + 1);
    } else {
        const size_t used = strlen(messages->warnings), room = sizeof messages->warnings - used;
        if (snprintf(messages->warnings + used, room, "%s\n", line) >= (int)room)
            messages->warnings[used] = '\0';
    }
}

bool refuse(Messages *messages, const char *format, ...)
{
    ADD_MESSAGE(messages, STATUS_FAILED, format);
    return false;
}

bool refuse_usage(Messages *messages, const char *format, ...)
{
    ADD_MESSAGE(messages, STATUS_USAGE, format);
    return false;
}

void caution(Messages *messages, const char *format, ...)
{
    ADD_MESSAGE(messages, STATUS_OK, format);
}

bool refuse_to(Messages *messages, const char *verb, const char *path, int error)
{
    if (!has_failed(messages))
        messages->error = error;
    return refuse(messages, "%s: cannot %s: %s", path, verb, strerror(error));
}

bool succeeded(Messages *messages, cenn_status status)
{
    if (status && !has_failed(messages))
        messages->cause = status;
    return !status || refuse(messages, "%s", cenn_status_message(status));
}

void *obtained(Messages *messages, void *memory)
{
    succeeded(messages, memory ? CENN_OK : CENN_ERROR_MEMORY);
    return memory;
}

void *obtain(Messages *messages, size_t count, size_t size)
{
    return obtained(messages, calloc(count ? count : 1, size));
}

void *enlarge(Messages *messages, void *items, size_t *capacity, size_t index, size_t size)
{
    if (index < *capacity)
        return items;
    const size_t wanted = index + index / 2 + 16;
    items = obtained(messages, realloc(items, wanted * size));
    *capacity = items ? wanted : *capacity;
    return items;
}
