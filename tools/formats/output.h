/* Writing a file so that it is either whole or as it was. "-" is standard output. */
#ifndef CENN_TOOLS_FORMATS_OUTPUT_H
#define CENN_TOOLS_FORMATS_OUTPUT_H

#include <stdio.h>

#include "tools/formats/messages.h"

/* "-", /dev/stdout, or a link to that. */
bool output_is_standard(const char *path);

/* Devices, pipes and open descriptors are written to, never replaced. */
bool output_is_stream(const char *path);

/* Fails now, before a long run, if `path` could not be written then. */
bool output_check(const char *path, Messages *messages);

/* Fails if writing `path` would replace `input`, which may be NULL. */
bool output_check_apart(const char *path, const char *input, Messages *messages);

/* Both checks, for a command whose results go to standard output. */
bool output_check_model(const char *path, const char *const inputs[], size_t count,
                        Messages *messages);

bool output_write(const char *path, const void *bytes, size_t size, Messages *messages);

/* The same in parts, in constant memory. A stream gets each at once, and a file all at the end. */
typedef struct {
    const char *path;
    Messages *messages;
    int descriptor;
    bool is_stream;
} Output;

bool output_open(Output *output, const char *path, Messages *messages);
bool output_append(const Output *output, const void *bytes, size_t size);

/* For one that was opened. After any failure, a file stays as it was. */
bool output_close(const Output *output);

#endif
