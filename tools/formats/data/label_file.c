/* A text file of one label a line, or of one-hot rows. */
#include <ctype.h>

#include "tools/formats/data/columns.h"
#include "tools/formats/data/readers.h"
#include "tools/formats/error.h"
#include "tools/formats/number.h"

enum {
    MAX_HEADING_LINES = 100
};

/* Whether a line is a comment: a #, a blank and some text. A lone # is a label. */
static bool is_remark(Line line)
{
    return line.text[0] == '#' && isblank((unsigned char)line.text[1]) &&
           line.text[1 + strspn(line.text + 1, " \t")];
}

/*
 * Counts the heading's lines. Surplus lines at the top are a heading if they are words that never
 * recur.
 */
static size_t heading_lines(const LineReader *lines, size_t labels, size_t images)
{
    double number;
    size_t end = 0;
    if (labels <= images || labels - images > MAX_HEADING_LINES)
        return 0;
    for (size_t surplus = labels - images; surplus > 0; end++)
        surplus -= !is_remark(lines->held[end]);
    for (size_t h = 0; h < end; h++) {
        if (parse_decimal(lines->held[h].text, &number))
            return 0;
        for (size_t l = end; l < lines->count && !is_remark(lines->held[h]); l++)
            if (strcmp(lines->held[l].text, lines->held[h].text) == 0)
                return 0;
    }
    return end;
}

static bool are_one_hot(LineReader *lines, size_t first)
{
    for (size_t l = first; l < lines->count; l++)
        if (!is_remark(lines_peek(lines, l)) &&
            (lines->record.filled < 2 ||
             hot_field(lines->record.fields, lines->record.filled) == NO_COLUMN))
            return false;
    return true;
}

void label_file_read(Collector *collector, LineReader *lines)
{
    const char *path = lines->input->path;
    SplitLine *record = &lines->record;
    size_t labels = 0, column = NO_COLUMN, width = 1;
    for (Line line; (line = lines_peek(lines, lines->count)).text; labels += !is_remark(line))
        check_data_size(path, line.number, lines->count, 0);
    lines->next = heading_lines(lines, labels, collector->dataset.count);
    const Line header = lines->next ? lines_peek(lines, lines->next - 1) : (Line){0};
    if (header.text &&
        (column = label_named(record, collector->layout.label_column)) != NO_COLUMN &&
        record->separator != ' ')
        width = record->filled;
    const bool one_hot = width == 1 && are_one_hot(lines, lines->next);
    for (Line line; (line = lines_next(lines)).text;) {
        double number;
        if (is_remark(line))
            continue;
        if (one_hot) {
            collect_hot_label(collector, hot_field(record->fields, record->filled), path,
                              line.number);
            continue;
        }
        if (width == 1 && (record->separator == ' ' || parse_decimal(line.text, &number)))
            record_split(record, line.text, ';'); /* "big dog" is one label, and so is 6,0 */
        if (record->filled != width)
            fail("%s:%zu: %zu columns, but expected %zu", path, line.number, record->filled, width);
        collect_label(collector, record->fields[width > 1 ? column : 0], path, line.number);
    }
    if (header.text && column == NO_COLUMN &&
        json_is_string(json_array_get(collector->dataset.labels, 0)))
        warn("%s:%zu: skipped as a heading, since there are more lines than images", path,
             header.number);
}
