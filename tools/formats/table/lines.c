#include "tools/formats/table/lines.h"

#include <stdlib.h>
#include <string.h>

#include "tools/formats/error.h"

enum {
    MAX_BREAKS = 4096 /* line breaks inside the quotes of one row */
};

static bool split(LineReader *lines, const char *text)
{
    const bool closed = lines->separator ? record_split(&lines->record, text, lines->separator)
                                         : record_split_best(&lines->record, text);
    return closed || *text == '#';
}

/*
 * Joins lines until a quote is closed. It fails at a line that looks like a row, so that a stray
 * quote cannot swallow data.
 */
static char *join(LineReader *lines, const char *part, size_t number)
{
    for (size_t length = 0, breaks = 0;; breaks++) {
        const size_t size = part ? strlen(part) + 1 : 0;
        lines->joined = reserve(lines->joined, &lines->joined_capacity, length + size, 1);
        if (part) {
            memcpy(lines->joined + length, part, size);
            if (length && split(lines, lines->joined))
                return lines->joined;
            const char *quote = strrchr(part, '"');
            record_split_best(&lines->record, quote ? quote + 1 : part);
        }
        if (!part || breaks == MAX_BREAKS || count_values(&lines->record) > 1)
            fail("%s:%zu: a quote is not closed", lines->input->path, number);
        length += size;
        lines->joined[length - 1] = ' ';
        part = input_line(lines->input);
    }
}

static Line read_line(LineReader *lines)
{
    for (char *text; (text = input_line(lines->input));) {
        char *end = strchr(text, DOS_END_OF_FILE);
        if (end && !end[1])
            *end = '\0';
        if (!text[strspn(text, " \t,;\"")] && strcmp(text, "\"") != 0)
            continue;
        text += strspn(text, " ");
        const size_t number = lines->input->line_number;
        return (Line){split(lines, text) ? text : join(lines, text, number), number};
    }
    return (Line){0};
}

Line lines_peek(LineReader *lines, size_t index)
{
    if (index < lines->count) {
        split(lines, lines->held[index].text);
        return lines->held[index];
    }
    Line line = read_line(lines);
    if (!line.text)
        return line;
    lines->held = reserve(lines->held, &lines->capacity, lines->count, sizeof(Line));
    lines->held_bytes += strlen(line.text) + sizeof(Line);
    line.text = allocated(strdup(line.text));
    return lines->held[lines->count++] = line;
}

Line lines_next(LineReader *lines)
{
    return lines->next < lines->count ? lines_peek(lines, lines->next++) : read_line(lines);
}

void lines_free(LineReader *lines)
{
    for (size_t l = 0; l < lines->count; l++)
        free(lines->held[l].text);
    free(lines->held);
    free(lines->joined);
    record_free(&lines->record);
}
