#include "tools/formats/table/heading.h"

#include <ctype.h>
#include <strings.h>

#include "tools/formats/error.h"
#include "tools/formats/number.h"

enum {
    MIN_NUMBERED_COLUMNS = 9
};

size_t label_named(const SplitLine *names, const char *given)
{
    static const char *const usual[] = {"label",    "labels", "class", "target",
                                        "category", "digit",  "y",     NULL};
    for (const char *const *name = given ? (const char *[]){given, NULL} : usual; *name; name++)
        for (size_t n = 0; n < names->filled; n++)
            if (strcasecmp(names->fields[n], *name) == 0)
                return n;
    return NO_COLUMN;
}

bool counts_up(const SplitLine *record)
{
    double value, next = 0;
    for (size_t f = 0; f < record->filled; f++) {
        if (!parse_decimal(record->fields[f], &value))
            continue;
        if (value != next && !(next == 0 && value == 1 && f == 1))
            return false;
        next = value + 1;
    }
    return next > 0;
}

/* A row of dashes is a line of units in which no column has one. */
static bool is_all_dashes(const SplitLine *record)
{
    for (size_t f = 0; f < record->filled; f++)
        if (record->fields[f][strspn(record->fields[f], "-")])
            return false;
    return true;
}

bool is_heading(const SplitLine *record)
{
    const size_t values = count_values(record);
    size_t words = 0;
    for (size_t f = 0; f < record->filled; f++)
        words += *record->fields[f] && !is_value(record->fields[f]);
    return words >= values || is_all_dashes(record) ||
           (counts_up(record) && (values >= MIN_NUMBERED_COLUMNS ||
                                  (values > 2 && label_named(record, "label") != NO_COLUMN)));
}

bool skip_comment(const LineReader *lines, Line line, size_t width)
{
    const SplitLine *record = &lines->record;
    const char *text = line.text + strspn(line.text, "\t");
    if (*text != '#')
        return false;
    const bool holds_row = record->filled >= width && count_values(record) + 2 >= width &&
                           2 * count_values(record) >= width;
    const char *word = record->filled ? record->fields[0] + 1 : "";
    if (holds_row && record->filled == width && !isblank((unsigned char)*word) &&
        !(is_value(word) && strcmp(word, "N/A") != 0))
        return false;
    if (holds_row)
        warn("%s:%zu: skipped as a comment; if it is a row, put its label in quotes",
             lines->input->path, line.number);
    return true;
}

/*
 * Scores a line as the header; a title gets 0. The first of equal lines wins, since units come
 * second.
 */
static int header_merit(const SplitLine *record, size_t width, const char *label_name)
{
    if (record->filled + 1 < width || (record->filled > width && record->separator == ' ') ||
        record->filled < (width > 1 ? 2 : 1))
        return 0;
    const bool names_label =
        label_named(record, label_name) != NO_COLUMN || label_named(record, NULL) != NO_COLUMN;
    return 1 + (record->filled == width) + 2 * names_label;
}

Heading heading_read(LineReader *lines, size_t pattern, const char *label_name)
{
    lines_peek(lines, pattern);
    const SplitLine *record = &lines->record;
    const size_t columns = record->count;
    lines->separator = record->separator;
    Heading h = {.width = record->filled};
    int best = 0;
    for (Line line; (line = lines_peek(lines, h.first_row)).text && h.first_row < pattern;
         h.first_row++) {
        if (*line.text == '#' && !skip_comment(lines, line, h.width))
            break;
        const int merit = *line.text == '#' || record->filled > columns
                              ? 0
                              : header_merit(record, h.width, label_name);
        if (best > 1 && merit == 2 && 2 * count_values(record) >= h.width && !is_all_dashes(record))
            break; /* a damaged row under the header */
        if (merit && best)
            warn("%s:%zu: skipped, as it is neither a row of numbers nor the header",
                 lines->input->path, merit > best ? h.header.number : line.number);
        if (merit > best) {
            best = merit;
            h.header = line;
        }
    }
    if (!best)
        return h;
    record_split(&h.names, h.header.text, lines->separator);
    const size_t label = label_named(&h.names, label_name);
    if (label != NO_COLUMN && label >= h.width) /* the first row has no label */
        h.width = label + 1;
    if (h.names.filled > h.width) /* above empty columns */
        h.names.filled = h.width;
    if (count_values(&h.names) && label == NO_COLUMN)
        warn("%s:%zu: taken as the header, though it could be a row", lines->input->path,
             h.header.number);
    return h;
}
