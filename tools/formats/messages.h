/*
 * Error reporting for the code that the command and Python share. A function that can fail takes a
 * Messages, records its failure and warnings there, and returns false, NULL or something empty. It
 * has then released whatever it allocated.
 *
 * Only the first failure is kept, like a FILE's error flag. A reader may therefore read several
 * fields in a row and call has_failed() once, before it relies on any of them.
 */
#ifndef CENN_TOOLS_FORMATS_MESSAGES_H
#define CENN_TOOLS_FORMATS_MESSAGES_H

#include <cenn/base.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))

/* These are also the command's exit statuses. */
typedef enum {
    STATUS_OK,
    STATUS_FAILED, /* bad data, or a run that went wrong */
    STATUS_USAGE   /* the request itself is wrong */
} Status;

enum {
    MAX_MESSAGE_BYTES = 1024
};

/* Initialise it to all zeros. */
typedef struct {
    Status status;
    int error;         /* the errno value behind the failure, or 0 */
    cenn_status cause; /* the library's status behind it, or CENN_OK */
    char failure[MAX_MESSAGE_BYTES];
    char warnings[4 * MAX_MESSAGE_BYTES]; /* as many as fit, each ending in a line feed */
    /* If set, this gets each line, and nothing is stored above. A warning has STATUS_OK. */
    void (*tell)(Status status, const char *line);
    bool is_command_line;
} Messages;

/* The prefix of an option's name in a message: "--" for the command, and nothing for Python. */
static inline const char *dashes(const Messages *messages)
{
    return messages->is_command_line ? "--" : "";
}

static inline bool has_failed(const Messages *messages)
{
    return messages->status != STATUS_OK;
}

/* Each of these records a failure, and returns false. */
bool refuse(Messages *messages, const char *format, ...) PRINTF_LIKE(2);
bool refuse_usage(Messages *messages, const char *format, ...) PRINTF_LIKE(2);

/* Records "PATH: cannot VERB: " and what the errno value means, and returns false. */
bool refuse_to(Messages *messages, const char *verb, const char *path, int error);

/* Records a warning, unless there has been a failure. */
void caution(Messages *messages, const char *format, ...) PRINTF_LIKE(2);

/* The four functions above call this. The macro passes on a function's arguments after `format`. */
void add_message(Messages *messages, Status status, const char *format, va_list arguments);
#define ADD_MESSAGE(messages, status, format)         \
    va_list arguments;                                \
    va_start(arguments, format);                      \
    add_message(messages, status, format, arguments); \
    va_end(arguments)

/* Whether the library returned CENN_OK. Any other status becomes the failure. */
bool succeeded(Messages *messages, cenn_status status);

/* Returns its argument. NULL is recorded as a lack of memory. */
void *obtained(Messages *messages, void *memory);

/* Returns zeroed memory, or records a failure and returns NULL. */
void *obtain(Messages *messages, size_t count, size_t size);

/* Makes room in a growing array for item `index`. After NULL, the array is as it was. */
void *enlarge(Messages *messages, void *items, size_t *capacity, size_t index, size_t size);

#endif
