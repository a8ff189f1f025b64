/* Tables of one image a line: the USPS text format, CSV and TSV. */
#include <float.h>

#include "tools/formats/data/columns.h"
#include "tools/formats/data/readers.h"
#include "tools/formats/error.h"
#include "tools/formats/number.h"

enum {
    ROWS_TO_JUDGE_BY = 20
};

typedef struct {
    Collector *collector;
    const char *path;
    Columns columns;
    Marks marks;
    bool has_lost_digits;
    /* How far the two outer columns lie from their neighbours, summed over the rows. */
    double first_jump, last_jump;
} Table;

static float pixel_in(Table *table, const SplitLine *row, size_t column, size_t line)
{
    double value;
    const char *field = row->fields[column];
    if (!*field)
        fail("%s:%zu: column %zu is empty", table->path, line, column + 1);
    if (!marks_parse(&table->marks, field, line, &value) || !(fabs(value) <= FLT_MAX))
        fail("%s:%zu: column %zu holds '%.40s', not a finite number", table->path, line, column + 1,
             field);
    /* Such a column, as of times or serial numbers, may vary only in the digits that are lost. */
    if (fabs(value - (float)value) >= 1 && fabs(value) < 0x1p53 && !table->has_lost_digits) {
        table->has_lost_digits = true;
        warn("%s:%zu: column %zu holds %.40s, which is rounded to %.0f; if that matters, subtract "
             "an offset from the column",
             table->path, line, column + 1, field, (float)value);
    }
    return (float)value;
}

static void add_label(Table *table, const SplitLine *row, const float *image, size_t line)
{
    Columns *c = &table->columns;
    const size_t pixels = table->collector->dataset.pixels;
    const size_t known = json_array_size(table->collector->dataset.labels);
    if (c->label_width > 1)
        collect_hot_label(table->collector, hot_field(row->fields + c->label, c->label_width),
                          table->path, line);
    else
        collect_label(table->collector, row->fields[c->label], table->path, line);
    if (is_among(row->fields[c->label], (const char *[]){"total", "grand total", "sum", NULL}) &&
        json_array_size(table->collector->dataset.labels) > known)
        warn("%s:%zu: '%s' is read as a label; remove the row if it sums up the others",
             table->path, line, row->fields[c->label]);
    double label;
    c->assumed &= pixels > 2 && image[pixels - 1] == floorf(image[pixels - 1]) &&
                  parse_decimal(row->fields[c->label], &label);
    if (c->assumed) {
        table->first_jump += fabs(label - image[0]);
        table->last_jump += fabsf(image[pixels - 1] - image[pixels - 2]);
    }
}

static void add_row(Table *table, const SplitLine *row, size_t line)
{
    const Dataset *dataset = &table->collector->dataset;
    const Columns *c = &table->columns;
    if (row->filled > c->width || row->count < c->width)
        fail("%s:%zu: %zu columns, but line %zu has %zu", table->path, line, row->filled,
             dataset->count ? dataset->lines[0] : line, c->width);
    float *image = collect_image(table->collector, line);
    for (size_t p = 0; p < dataset->pixels; p++)
        image[p] = pixel_in(table, row, c->pixels[p], line);
    if (c->label_width)
        add_label(table, row, image, line);
}

/* Whether a row was commented out, such as #cat,1,2 in a file that has the label cat. */
static bool is_struck_out(const Table *table, Line line, const SplitLine *row)
{
    const bool struck = *line.text == '#' && table->columns.label == 0 &&
                        has_label(table->collector, row->fields[0] + 1);
    if (struck)
        warn("%s:%zu: skipped as a comment; if it is a row, put its label in quotes", table->path,
             line.number);
    return struck;
}

/*
 * Once all labels are known, warns if a heading line looks like a row, or the first row like a
 * heading.
 */
static void review_start(const Table *table, LineReader *lines, const Heading *heading)
{
    const SplitLine *record = &lines->record;
    const size_t label = table->columns.label;
    for (size_t l = 0; l < heading->first_row; l++) {
        const Line line = lines_peek(lines, l);
        if (label < record->filled && record->count >= heading->width &&
            has_label(table->collector, record->fields[label]) &&
            label != label_named(record, NULL))
            warn("%s:%zu: skipped as a heading, though '%s' is a label", table->path, line.number,
                 record->fields[label]);
    }
    const Line first = lines_peek(lines, heading->first_row);
    if (!heading->header.text && heading->width > 2 && counts_up(record))
        warn("%s:%zu: read as a row, though it could be the columns' numbers", table->path,
             first.number);
}

void table_read(Collector *collector, LineReader *lines, size_t pattern)
{
    Heading heading = heading_read(lines, pattern, collector->layout.label_column);
    Table table = {collector, lines->input->path, columns_find(collector, lines, &heading),
                   .marks.given = (DecimalMark)collector->layout.decimal_mark};
    lines->next = heading.first_row;
    for (Line line; (line = lines_next(lines)).text;) {
        const bool is_header = heading.header.text && strcmp(line.text, heading.header.text) == 0 &&
                               !counts_up(&lines->record);
        if (!is_header && !skip_comment(lines, line, heading.width) &&
            !is_struck_out(&table, line, &lines->record))
            add_row(&table, &lines->record, line.number);
    }
    if (collector->dataset.count == 0)
        fail("%s: no rows of numbers", table.path);
    marks_check(&table.marks, table.path, lines->separator);
    /* A pixel resembles its neighbour, and a label does not. */
    if (table.columns.assumed && table.last_jump > 3 * table.first_jump &&
        collector->dataset.count >= ROWS_TO_JUDGE_BY)
        fail("%s: the last column looks more like labels than the first; give --label-column "
             "first or last",
             table.path);
    review_start(&table, lines, &heading);
    free(table.columns.pixels);
    record_free(&heading.names);
}
