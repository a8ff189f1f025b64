/*
 * Reading a file, plain or compressed. "-" is standard input. Once its messages hold a failure, an
 * Input seems to be at its end.
 */
#ifndef CENN_TOOLS_FORMATS_INPUT_H
#define CENN_TOOLS_FORMATS_INPUT_H

#include <stdbool.h>
#include <stddef.h>

#include "tools/formats/unpack.h"

#define DOS_END_OF_FILE '\x1a'

typedef struct {
    const char *path;
    Messages *messages;
    size_t byte_limit;  /* after decompression; a reader may lower it */
    size_t line_number; /* of the line read last */
    int descriptor;
    Unpacker *unpacker;
    const char *next, *end; /* what is left of the current block */
    bool is_standard, after_return, ended;
    char *line;
    size_t capacity, bytes_read, stored_bytes;
} Input;

/* Close it even if this fails. Damage may show only at the end of the file. */
void input_open(Input *input, const char *path, Messages *messages);

/* The next byte, which stays unread, or EOF. */
int input_peek(Input *input);

/*
 * Peeks whether `bytes` are at `offset` ahead. It sees only one block, which is enough for a
 * signature.
 */
bool input_shows(Input *input, size_t offset, const char *bytes, size_t size);

/* Whether the next block could be text, by having no NUL. */
bool input_shows_text(Input *input);

int input_byte(Input *input);

/* Reads up to `size` bytes, and returns their number, which is 0 at the end. */
size_t input_read(Input *input, void *buffer, size_t size);

/*
 * Like input_read, but into the input's own buffer, which grows as needed. The next read reuses it.
 */
size_t input_hold(Input *input, size_t size, const unsigned char **bytes);

/* Like input_hold, but fewer than `size` bytes are a failure, and give NULL. */
const unsigned char *input_take(Input *input, size_t size);

/* Records the failure "PATH: " and the rest, and returns false. */
bool input_refuse(const Input *input, const char *format, ...) PRINTF_LIKE(2);

/*
 * The next line, without its LF, CRLF or CR or a byte-order mark; NULL at the end. The caller may
 * change it until the next call.
 */
char *input_line(Input *input);

void input_close(Input *input);

#endif
