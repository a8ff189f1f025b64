/* Writing a file so that it is either whole or as it was. "-" is standard output. */
#ifndef CENN_TOOLS_FORMATS_OUTPUT_H
#define CENN_TOOLS_FORMATS_OUTPUT_H

#include <stddef.h>

/* Fails now, before a long run, if `path` could not be written then. */
void output_check(const char *path);

/* Fails if writing `path` would replace `input`, which may be NULL. */
void output_check_apart(const char *path, const char *input);

void output_write(const char *path, const void *bytes, size_t size);

#endif
