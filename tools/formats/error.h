/* How the command reports a failure: one line on standard error, and then it exits. */
#ifndef CENN_TOOLS_FORMATS_ERROR_H
#define CENN_TOOLS_FORMATS_ERROR_H

#include <stddef.h>

#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))

/* Status 1: bad data or a failed run. */
_Noreturn void fail(const char *format, ...) PRINTF_LIKE(1);

/* Status 2. */
_Noreturn void fail_usage(const char *format, ...) PRINTF_LIKE(1);

void warn(const char *format, ...) PRINTF_LIKE(1);

/* Returns its argument, or fails as out of memory if that is NULL. */
void *allocated(void *memory) __attribute__((returns_nonnull));

/* Zeroed; fails rather than return NULL. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));

/* Makes room in a growing array for item `index`. */
void *reserve(void *items, size_t *capacity, size_t index, size_t size)
    __attribute__((returns_nonnull));

#endif
