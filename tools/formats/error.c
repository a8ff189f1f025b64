#include "tools/formats/error.h"

#include <assert.h>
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

static void print_line(Status status, const char *line)
{
    if (current) {
        (status == STATUS_OK ? caution
                             : (void (*)(Messages *, const char *, ...))(void (*)(void))refuse)(
            current->messages, "%s", line);
        if (!status)
            return;
        current->messages->error = or_exit->error;
        current->messages->cause = or_exit->cause;
        or_exit->error = 0;
        or_exit->cause = CENN_OK;
        while (current->guard_count) { /* before the jump, while their frames are alive */
            const Guard last = current->guards[--current->guard_count];
            last.release(last.resource);
        }
        longjmp(current->start, 1);
    }
    (void)fprintf(stderr, "cenn: %s%s\n", status ? "" : "warning: ", line);
    if (status)
        _Exit((int)status);
}

Messages *const or_exit = &(Messages){.tell = print_line};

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
