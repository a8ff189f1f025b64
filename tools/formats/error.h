/*
 * For programs, which report a failure on standard error and exit: the command, the benchmarks and
 * the readers of data sets. Code that Python can reach must not exit, and uses messages.h instead.
 */
#ifndef CENN_TOOLS_FORMATS_ERROR_H
#define CENN_TOOLS_FORMATS_ERROR_H

#include "tools/formats/messages.h"

/* Messages that are printed at once. A call that is given these returns only if it succeeds. */
extern Messages *const or_exit;

/* Exits with status 1, for bad data or a failed run. */
_Noreturn void fail(const char *format, ...) PRINTF_LIKE(1);

/* The same for a system call: prints "PATH: cannot VERB: " and what the errno value means. */
_Noreturn void fail_to(const char *verb, const char *path, int error);

/* Exits with status 2, for a wrong command line. */
_Noreturn void fail_usage(const char *format, ...) PRINTF_LIKE(1);

void warn(const char *format, ...) PRINTF_LIKE(1);

/* Returns its argument, or fails as out of memory if that is NULL. */
void *allocated(void *memory) __attribute__((returns_nonnull));

/* Returns zeroed memory, or exits if there is none. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));

/* Makes room in a growing array for item `index`. */
void *reserve(void *items, size_t *capacity, size_t index, size_t size)
    __attribute__((returns_nonnull));

#endif
