#include "tools/formats/data/table.h"

#include <float.h>
#include <stdint.h>
#include <strings.h>

#include "tools/formats/data/record.h"
#include "tools/formats/error.h"
#include "tools/formats/number.h"

#define NO_COLUMN SIZE_MAX

enum {
    MAX_HEADING_LINES = 100,
    ROWS_TO_JUDGE_BY = 20
};

static const char *const label_names[] = {"label",    "labels", "class", "target",
                                          "category", "digit",  "y",     NULL};
static const char *const row_names[] = {"", "id", "index", "Unnamed: 0", NULL};

typedef struct {
    size_t width, first; /* a column of row numbers comes before `first` */
    size_t label;
    bool assumed; /* nothing showed that the label is first */
    /* How far the two outer columns lie from their neighbours, summed over the rows. */
    double first_jump, last_jump;
} Columns;

static bool is_among(const char *text, const char *const names[])
{
    for (; *names; names++)
        if (strcasecmp(text, *names) == 0)
            return true;
    return false;
}

/* `names` may lack the one for the row numbers, as R writes them. */
static size_t column_named(const Record *names, size_t width, const char *const wanted[])
{
    for (size_t n = 0; n < names->count; n++)
        if (is_among(names->fields[n], wanted))
            return n + width - names->count;
    return NO_COLUMN;
}

static void find_label(Columns *columns, const Record *row, const Record *names, const char *given,
                       const Input *input)
{
    double number;
    const size_t last = columns->width - 1;
    if (given && is_among(given, (const char *[]){"first", "last", NULL})) {
        columns->label = strcasecmp(given, "last") == 0 ? last : columns->first;
        return;
    }
    columns->label =
        column_named(names, columns->width, given ? (const char *[]){given, NULL} : label_names);
    if (columns->label != NO_COLUMN)
        return;
    if (given)
        fail("%s:%zu: no header above this row has a column named '%s'", input->path,
             input->line_number, given);
    const bool number_first = parse_decimal(row->fields[columns->first], &number);
    columns->label =
        number_first && !parse_decimal(row->fields[last], &number) ? last : columns->first;
    columns->assumed = number_first && columns->label != last;
}

static Columns find_columns(const Collector *collector, const Record *row, Record names,
                            const Input *input)
{
    const DatasetLayout *layout = &collector->layout;
    Columns columns = {.width = row->count, .label = NO_COLUMN};
    if (names.count != row->count && names.count + 1 != row->count)
        names.count = 0; /* a title */
    columns.first =
        names.count > 2 &&
        (names.count < row->count ||
         (is_among(names.fields[0], row_names) &&
          !(layout->label_column && strcasecmp(names.fields[0], layout->label_column) == 0)));
    const size_t values = columns.width - columns.first, wanted = collector->wanted_cells;
    const bool labelled = !layout->labels_path && !(layout->unlabelled && values == wanted);
    if (values <= labelled)
        fail("%s:%zu: a label but no pixels", input->path, input->line_number);
    if (wanted && values - labelled != wanted)
        fail("%s:%zu: %zu columns, but expected %s%zu pixels", input->path, input->line_number,
             values, labelled && !layout->unlabelled ? "a label and " : "", wanted);
    if (labelled)
        find_label(&columns, row, &names, layout->label_column, input);
    if (columns.label < columns.first)
        fail("%s:%zu: the label's column holds row numbers", input->path, input->line_number);
    return columns;
}

static float pixel_in(const Record *row, size_t column, const Input *input)
{
    double value;
    const char *field = row->fields[column];
    if (!*field)
        fail("%s:%zu: column %zu is empty", input->path, input->line_number, column + 1);
    if (!parse_decimal(field, &value) || !(fabs(value) <= FLT_MAX))
        fail("%s:%zu: column %zu holds '%.40s', not a finite number", input->path,
             input->line_number, column + 1, field);
    return (float)value;
}

static void add_row(Collector *collector, Columns *columns, const Record *row, const Input *input)
{
    const Dataset *dataset = &collector->dataset;
    if (row->count != columns->width)
        fail("%s:%zu: %zu columns, but line %zu has %zu", input->path, input->line_number,
             row->count, dataset->lines[0], columns->width);
    float *const image = collect_image(collector, input->line_number), *pixel = image;
    for (size_t c = columns->first; c < columns->width; c++)
        if (c != columns->label)
            *pixel++ = pixel_in(row, c, input);
    if (columns->label == NO_COLUMN)
        return;
    collect_label(collector, row->fields[columns->label], input->path, input->line_number);
    double label;
    columns->assumed &= dataset->cells > 2 && pixel[-1] == floorf(pixel[-1]) &&
                        parse_decimal(row->fields[columns->label], &label);
    if (columns->assumed) {
        columns->first_jump += fabs(label - image[0]);
        columns->last_jump += fabsf(pixel[-1] - pixel[-2]);
    }
}

void table_read(Collector *collector, Input *input, char *line, char *heading)
{
    Record row = {0}, names = {0};
    const char separator = separator_of(line);
    if (heading)
        record_split(&names, heading, separator, input);
    record_split(&row, line, separator, input);
    Columns columns = find_columns(collector, &row, names, input);
    collector->dataset.cells = columns.width - columns.first - (columns.label != NO_COLUMN);
    add_row(collector, &columns, &row, input);
    while ((line = next_filled_line(input))) {
        record_split(&row, line, separator, input);
        add_row(collector, &columns, &row, input);
    }
    /* A pixel resembles its neighbour, and a label does not. */
    if (columns.assumed && columns.last_jump > 3 * columns.first_jump &&
        collector->dataset.count >= ROWS_TO_JUDGE_BY)
        fail("%s: the last column looks more like labels than the first; give --label-column "
             "first or last",
             input->path);
    free(row.fields);
    free(names.fields);
}

typedef struct {
    char *text;
    size_t line;
} Entry;

/* Lines beyond the count of images may be a heading, if they are words that do not recur. */
static size_t heading_lines(const Entry *entries, size_t count, size_t images)
{
    double number;
    const size_t surplus = count > images ? count - images : 0;
    for (size_t h = 0; h < surplus; h++) {
        if (surplus > MAX_HEADING_LINES || parse_decimal(entries[h].text, &number))
            return 0;
        for (size_t e = surplus; e < count; e++)
            if (strcmp(entries[e].text, entries[h].text) == 0)
                return 0;
    }
    return surplus;
}

void table_read_labels(Collector *collector, Input *input)
{
    Record record = {0};
    Entry *entries = NULL;
    size_t count = 0, capacity = 0;
    for (char *line; (line = next_filled_line(input));) {
        check_data_size(input->path, input->line_number, count + 1, 0);
        entries = reserve(entries, &capacity, count, sizeof *entries);
        entries[count++] = (Entry){allocated(strdup(line)), input->line_number};
    }
    const size_t skipped = heading_lines(entries, count, collector->dataset.count);
    for (size_t e = 0; e < count; e++) {
        double number;
        char *text = entries[e].text;
        const bool in_columns = strpbrk(text, ",;\t") && !parse_decimal(text, &number);
        record_split(&record, text, (char)(in_columns ? separator_of(text) : '\n'), input);
        if (e >= skipped && record.count != 1)
            fail("%s:%zu: %zu columns, but a file of labels has one", input->path, entries[e].line,
                 record.count);
        if (e >= skipped)
            collect_label(collector, record.fields[0], input->path, entries[e].line);
        free(text);
    }
    free(record.fields);
    free(entries);
}
