/* Writes files atomically: a file is either complete or left as it was. "-" is standard output. */
#ifndef CENN_TOOLS_FORMATS_OUTPUT_H
#define CENN_TOOLS_FORMATS_OUTPUT_H

#include <stdio.h>

#include "tools/formats/messages.h"

/* Whether the path is "-", /dev/stdout, or a link to that. */
bool output_is_standard(const char *path);

/*
 * Whether the path is a device, a pipe or an open descriptor. Those are written to, never replaced.
 */
bool output_is_stream(const char *path);

/* Fails now, before a long run, if `path` could not be written then. */
bool output_check(const char *path, Messages *messages);

/* Fails if writing `path` would replace `input`, which may be NULL. */
bool output_check_apart(const char *path, const char *input, Messages *messages);

/* Makes both checks and refuses "-", for a command whose report goes to standard output. */
bool output_check_model(const char *path, const char *const inputs[], size_t count,
                        Messages *messages);

bool output_write(const char *path, const void *bytes, size_t size, Messages *messages);

/*
 * Writes in parts, in constant memory. A stream gets each part at once, and a file all of them on
 * closing.
 */
typedef struct {
    const char *path;
    Messages *messages;
    int descriptor;
    bool is_stream;
} Output;

bool output_open(Output *output, const char *path, Messages *messages);
bool output_append(const Output *output, const void *bytes, size_t size);

/* Closes an output that was opened. After any failure, a file stays as it was. */
bool output_close(const Output *output);

#endif
