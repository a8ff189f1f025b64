/* Reading a file, plain or compressed. "-" is standard input. Failures end the program. */
#ifndef CENN_TOOLS_FORMATS_INPUT_H
#define CENN_TOOLS_FORMATS_INPUT_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *path;
    size_t byte_limit;  /* after decompression; a reader may lower it */
    size_t line_number; /* of the line read last */
    struct archive *archive;
    const char *next, *end; /* what is left of the current block */
    bool after_return;
    char *line;
    size_t capacity, bytes_read, stored_bytes;
} Input;

void input_open(Input *input, const char *path);

/* The next byte, which stays unread, or EOF. */
int input_peek(Input *input);

/* Up to `size` bytes; 0 at the end. */
size_t input_read(Input *input, void *buffer, size_t size);

/*
 * The next line, without its LF, CRLF or CR or a byte-order mark; NULL at the end. The caller may
 * change it until the next call.
 */
char *input_line(Input *input);

void input_close(Input *input);

#endif
