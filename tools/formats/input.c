#include "tools/formats/input.h"

#include <archive.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tools/formats/error.h"

enum {
    BLOCK_BYTES = 1 << 16,
    MAX_LINE_MIB = 128,
    MAX_FILE_MIB = 16384,
    /* Data sets unpack to some ten times their size, and a bomb should not take minutes to show. */
    MAX_RATIO = 300,
    ANY_RATIO_BYTES = 4 << 20
};

static _Noreturn void fail_to_read(const Input *input)
{
    const int error = archive_errno(input->archive);
    const char *reason = archive_error_string(input->archive);
    if (error == ENOENT || error == EACCES || error == EISDIR)
        reason = strerror(error);
    fail("%s: cannot read: %s", input->path, reason ? reason : "the file is damaged");
}

void input_open(Input *input, const char *path)
{
    const bool standard = strcmp(path, "-") == 0;
    *input = (Input){.path = standard ? "standard input" : path,
                     .byte_limit = (size_t)MAX_FILE_MIB << 20,
                     .archive = allocated(archive_read_new())};
    archive_read_support_filter_gzip(input->archive);
    archive_read_support_filter_bzip2(input->archive);
    archive_read_support_filter_xz(input->archive);
    archive_read_support_filter_zstd(input->archive);
    archive_read_support_filter_compress(input->archive);
    archive_read_support_format_raw(input->archive);
    archive_read_support_format_empty(input->archive);
    if (!*path)
        fail_usage("a file name is empty");
    if (archive_read_open_filename(input->archive, standard ? NULL : path, BLOCK_BYTES))
        fail_to_read(input);
    struct stat file;
    if (!standard && stat(path, &file) == 0 && S_ISREG(file.st_mode))
        input->stored_bytes = (size_t)file.st_size;
    struct archive_entry *entry;
    const int status = archive_read_next_header(input->archive, &entry);
    if (status == ARCHIVE_EOF)
        fail("%s: the file is empty", input->path);
    if (status != ARCHIVE_OK)
        fail_to_read(input);
}

static bool has_bytes(Input *input)
{
    if (input->next != input->end)
        return true;
    const void *block;
    size_t size;
    la_int64_t offset;
    const int status = archive_read_data_block(input->archive, &block, &size, &offset);
    if (status == ARCHIVE_EOF)
        return false;
    if (status != ARCHIVE_OK)
        fail_to_read(input);
    input->bytes_read += size;
    if (input->bytes_read > input->byte_limit || input->stored_bytes > input->byte_limit)
        fail("%s: larger than the limit of %zu MiB", input->path, input->byte_limit >> 20);
    const size_t packed = (size_t)archive_filter_bytes(input->archive, -1);
    if (input->bytes_read > ANY_RATIO_BYTES && input->bytes_read / MAX_RATIO > packed)
        fail("%s: unpacks to more than the limit of %d times its size; if that is right, unpack it "
             "first",
             input->path, MAX_RATIO);
    input->next = block;
    input->end = input->next + size;
    return size > 0;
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

/* Copies up to the next line break or NUL, or the block's end. Returns the line's new length. */
static size_t extend_line(Input *input, size_t length)
{
    const char *stop = input->next;
    while (stop < input->end &&
           ((unsigned char)*stop > '\r' || (*stop && *stop != '\n' && *stop != '\r')))
        stop++;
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
    archive_read_free(input->archive);
    free(input->line);
}
