#include "tools/formats/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    WINDOW_BYTES = 1024,
    MAX_LINE_MIB = 128,
    MAX_FILE_MIB = 16384
};

void input_open(Input *input, const char *path, Messages *messages)
{
    const bool standard = strcmp(path, "-") == 0;
    *input = (Input){.path = standard ? "standard input" : path,
                     .messages = messages,
                     .byte_limit = (size_t)MAX_FILE_MIB << 20,
                     .is_standard = standard,
                     .descriptor = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC)};
    struct stat file;
    if (!*path)
        refuse_usage(messages, "a file name is empty");
    else if (input->descriptor < 0)
        refuse_to(messages, "read", path, errno);
    else if (fstat(input->descriptor, &file) == 0 && S_ISREG(file.st_mode))
        input->stored_bytes = (size_t)file.st_size;
    if (!has_failed(messages))
        input->unpacker = unpacker_open(input->descriptor, input->path, messages);
}

bool input_refuse(const Input *input, const char *format, ...)
{
    Messages reason = {0};
    ADD_MESSAGE(&reason, STATUS_FAILED, format);
    return refuse(input->messages, "%s: %s", input->path, reason.failure);
}

static bool has_bytes(Input *input)
{
    input->ended |= has_failed(input->messages);
    if (input->next != input->end || input->ended)
        return !input->ended;
    const size_t size = unpacker_next(input->unpacker, &input->next);
    input->bytes_read += size;
    input->end = size ? input->next + size : input->next;
    input->ended = size == 0;
    if (input->bytes_read > input->byte_limit || input->stored_bytes > input->byte_limit)
        return input_refuse(input, "larger than the limit of %zu MiB", input->byte_limit >> 20);
    return size > 0;
}

static bool make_room(Input *input, size_t index)
{
    char *line = enlarge(input->messages, input->line, &input->capacity, index, 1);
    input->line = line ? line : input->line;
    return line != NULL;
}

bool input_shows(Input *input, size_t offset, const char *bytes, size_t size)
{
    return has_bytes(input) && offset + size <= (size_t)(input->end - input->next) &&
           memcmp(input->next + offset, bytes, size) == 0;
}

bool input_shows_text(Input *input)
{
    return has_bytes(input) && !memchr(input->next, 0, (size_t)(input->end - input->next));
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
    while (done < size && has_bytes(input) && make_room(input, done))
        done += input_read(input, input->line + done,
                           (size < input->capacity ? size : input->capacity) - done);
    *bytes = (const unsigned char *)input->line;
    return done;
}

const unsigned char *input_take(Input *input, size_t size)
{
    const unsigned char *bytes;
    if (input_hold(input, size, &bytes) != size)
        input_refuse(input, "the file is cut short");
    return has_failed(input->messages) ? NULL : bytes;
}

/*
 * Finds the first LF, CR or NUL, or else `end`. It searches a window at a time, since looking for a
 * byte that the file never has would otherwise scan the whole block for every line.
 */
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

/* Copies up to the next line break or NUL, or the block's end, and adds that to the length. */
static bool extend_line(Input *input, size_t *length)
{
    const char *stop = line_end(input->next, input->end);
    const size_t count = (size_t)(stop - input->next);
    if ((*length + count) >> 20 >= MAX_LINE_MIB)
        return refuse(input->messages, "%s:%zu: a line is longer than the limit of %d MiB",
                      input->path, input->line_number, MAX_LINE_MIB);
    if (!make_room(input, *length + count))
        return false;
    memcpy(input->line + *length, input->next, count);
    input->next = stop;
    *length += count;
    return true;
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
    while (extend_line(input, &length) && input->next == input->end && has_bytes(input))
        continue;
    const int last = input->next == input->end ? '\n' : *input->next++;
    if (last == '\0')
        refuse(input->messages,
               "%s:%zu: not plain text; if it is UTF-16 or a workbook, save it as UTF-8 text",
               input->path, input->line_number);
    if (has_failed(input->messages))
        return NULL;
    input->after_return = last == '\r';
    input->line[length] = '\0';
    return input->line + (strncmp(input->line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
}

void input_close(Input *input)
{
    unpacker_close(input->unpacker);
    if (!input->is_standard && input->descriptor >= 0)
        close(input->descriptor);
    free(input->line);
}
