#include "tools/formats/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/formats/error.h"

enum {
    WINDOW_BYTES = 1024,
    MAX_LINE_MIB = 128,
    MAX_FILE_MIB = 16384
};

static void release(void *resource)
{
    Input *input = resource;
    unpacker_close(input->unpacker);
    if (!input->is_standard)
        close(input->descriptor);
    free(input->line);
}

void input_open(Input *input, const char *path)
{
    const bool standard = strcmp(path, "-") == 0;
    if (!*path)
        fail_usage("a file name is empty");
    *input = (Input){.path = standard ? "standard input" : path,
                     .byte_limit = (size_t)MAX_FILE_MIB << 20,
                     .is_standard = standard,
                     .descriptor = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC)};
    struct stat file;
    if (input->descriptor < 0)
        fail_to("read", path, errno);
    if (fstat(input->descriptor, &file) == 0 && S_ISREG(file.st_mode))
        input->stored_bytes = (size_t)file.st_size;
    guard(input, release);
    unpacker_open(&input->unpacker, input->descriptor, input->path);
}

static bool has_bytes(Input *input)
{
    if (input->next != input->end || input->ended)
        return !input->ended;
    const size_t size = unpacker_next(input->unpacker, &input->next);
    input->bytes_read += size;
    if (input->bytes_read > input->byte_limit || input->stored_bytes > input->byte_limit)
        fail("%s: larger than the limit of %zu MiB", input->path, input->byte_limit >> 20);
    input->end = size ? input->next + size : input->next;
    input->ended = size == 0;
    return size > 0;
}

bool input_shows(Input *input, size_t offset, const char *bytes, size_t size)
{
    return has_bytes(input) && offset + size <= (size_t)(input->end - input->next) &&
           memcmp(input->next + offset, bytes, size) == 0;
}

int input_byte(Input *input)
{
    return has_bytes(input) ? (unsigned char)*input->next++ : EOF;
}

int input_peek(Input *input)
{
    return has_bytes(input) ? (unsigned char)*input->next : EOF;
}

size_t input_read(Input *input, void *buffer, size_t size)
{
    size_t done = 0;
    while (done < size && has_bytes(input)) {
        const size_t left = (size_t)(input->end - input->next);
        const size_t part = size - done < left ? size - done : left;
        memcpy((char *)buffer + done, input->next, part);
        input->next += part;
        done += part;
    }
    return done;
}

size_t input_hold(Input *input, size_t size, const unsigned char **bytes)
{
    size_t done = 0;
    while (done < size && has_bytes(input)) {
        input->line = reserve(input->line, &input->capacity, done, 1);
        done += input_read(input, input->line + done,
                           (size < input->capacity ? size : input->capacity) - done);
    }
    *bytes = (const unsigned char *)input->line;
    return done;
}

const unsigned char *input_take(Input *input, size_t size)
{
    const unsigned char *bytes;
    if (input_hold(input, size, &bytes) != size)
        fail("%s: the file is cut short", input->path);
    return bytes;
}

/* The first LF, CR or NUL, or else `end`. By windows, as a file may have none of one kind. */
static const char *line_end(const char *next, const char *end)
{
    for (; next < end; next += WINDOW_BYTES) {
        const char *const last = end - next < WINDOW_BYTES ? end : next + WINDOW_BYTES,
                          *stop = last;
        for (size_t c = 0; c < sizeof "\n\r"; c++) {
            const char *found = memchr(next, "\n\r"[c], (size_t)(stop - next));
            stop = found ? found : stop;
        }
        if (stop < last || last == end)
            return stop;
    }
    return end;
}

/* Copies up to the next line break or NUL, or the block's end. Returns the line's new length. */
static size_t extend_line(Input *input, size_t length)
{
    const char *stop = line_end(input->next, input->end);
    const size_t count = (size_t)(stop - input->next);
    if ((length + count) >> 20 >= MAX_LINE_MIB)
        fail("%s:%zu: a line is longer than the limit of %d MiB", input->path, input->line_number,
             MAX_LINE_MIB);
    input->line = reserve(input->line, &input->capacity, length + count, 1);
    memcpy(input->line + length, input->next, count);
    input->next = stop;
    return length + count;
}

char *input_line(Input *input)
{
    if (input->after_return && has_bytes(input) && *input->next == '\n')
        input->next++;
    input->after_return = false;
    if (!has_bytes(input))
        return NULL;
    input->line_number++;
    size_t length = 0;
    do
        length = extend_line(input, length);
    while (input->next == input->end && has_bytes(input));
    const int last = input->next == input->end ? '\n' : *input->next++;
    if (last == '\0')
        fail("%s:%zu: not plain text; if it is UTF-16 or a workbook, save it as UTF-8 text",
             input->path, input->line_number);
    input->after_return = last == '\r';
    input->line[length] = '\0';
    return input->line + (strncmp(input->line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
}

void input_close(Input *input)
{
    unguard(input);
    release(input);
}
