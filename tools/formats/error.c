#include "tools/formats/error.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_GUARDS = 32
};

typedef struct {
    void *resource;
    void (*release)(void *resource);
} Guard;

typedef struct {
    jmp_buf start;
    Messages *messages;
    Guard guards[MAX_GUARDS];
    size_t guard_count;
} Attempt;

static _Thread_local Attempt *current;

static void compose(char line[MAX_MESSAGE_BYTES], const char *format, va_list arguments)
{
    (void)vsnprintf(line, MAX_MESSAGE_BYTES, format, arguments);
    for (char *c = line; *c; c++) /* file names and contents must not steer the terminal */
        if (iscntrl((unsigned char)*c))
            *c = '?';
}

#define COMPOSE(line, format)         \
    char line[MAX_MESSAGE_BYTES];     \
    va_list arguments;                \
    va_start(arguments, format);      \
    compose(line, format, arguments); \
    va_end(arguments)

static _Noreturn void give_up(const char line[MAX_MESSAGE_BYTES], int status)
{
    if (!current) {
        (void)fprintf(stderr, "cenn: %s\n", line);
        _Exit(status);
    }
    memcpy(current->messages->failure, line, strlen(line) + 1);
    while (current->guard_count) { /* before the jump, while their frames are alive */
        const Guard last = current->guards[--current->guard_count];
        last.release(last.resource);
    }
    longjmp(current->start, 1);
}

static void blame(int error)
{
    if (current)
        current->messages->error = error;
}

void fail(const char *format, ...)
{
    COMPOSE(line, format);
    give_up(line, 1);
}

void fail_to(const char *verb, const char *path, int error)
{
    blame(error);
    fail("%s: cannot %s: %s", path, verb, strerror(error));
}

void fail_usage(const char *format, ...)
{
    COMPOSE(line, format);
    give_up(line, 2);
}

void warn(const char *format, ...)
{
    COMPOSE(line, format);
    if (!current) {
        (void)fprintf(stderr, "cenn: warning: %s\n", line);
        return;
    }
    char *warnings = current->messages->warnings;
    const size_t used = strlen(warnings), room = sizeof current->messages->warnings - used;
    if (snprintf(warnings + used, room, "%s\n", line) >= (int)room)
        warnings[used] = '\0';
}

void *allocated(void *memory)
{
    if (memory)
        return memory;
    blame(ENOMEM);
    fail("out of memory");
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

bool attempt(void (*work)(void *context), void *context, Messages *messages)
{
    Attempt *const outer = current, own = {.messages = messages};
    *messages = (Messages){0};
    current = &own;
    if (setjmp(own.start) != 0) {
        current = outer;
        return false;
    }
    work(context);
    assert(own.guard_count == 0);
    current = outer;
    return true;
}

void fail_again(const Messages *messages)
{
    blame(messages->error);
    give_up(messages->failure, 1);
}

void *guard(void *resource, void (*release)(void *resource))
{
    if (current && resource) {
        assert(current->guard_count < MAX_GUARDS);
        current->guards[current->guard_count++] = (Guard){resource, release};
    }
    return resource;
}

void unguard(const void *resource)
{
    for (size_t g = current ? current->guard_count : 0; g-- > 0;) {
        if (current->guards[g].resource != resource)
            continue;
        memmove(&current->guards[g], &current->guards[g + 1],
                (--current->guard_count - g) * sizeof(Guard));
        return;
    }
}
