/*
 * How a program fails: with one line on standard error, and an exit. This is for the command, the
 * benchmarks and the readers of data sets. Code that Python can reach keeps to messages.h.
 */
#ifndef CENN_TOOLS_FORMATS_ERROR_H
#define CENN_TOOLS_FORMATS_ERROR_H

#include "tools/formats/messages.h"

/* Messages that are printed at once. A call that is given these returns only if it succeeds. */
extern Messages *const or_exit;

/* Status 1: bad data or a failed run. */
_Noreturn void fail(const char *format, ...) PRINTF_LIKE(1);

/* The same where the system refused: "PATH: cannot VERB: " and what the errno value means. */
_Noreturn void fail_to(const char *verb, const char *path, int error);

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
