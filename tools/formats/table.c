#include "tools/formats/table.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "tools/formats/error.h"
#include "tools/formats/input.h"

enum {
    MAX_FIELDS = 4096 * 4096 + 1,
    MAX_VALUES = 1 << 30
};

/* One line, split and converted. */
typedef struct {
    double *values;
    size_t count, capacity;
    size_t words;          /* fields that hold something other than a number */
    size_t numbers;        /* fields that hold one */
    const char *bad_field; /* the first that is not a finite number */
    size_t bad_column;
    bool unnamed_first; /* the first field is empty */
} Record;

/* A comma is the separator only if nothing else can be; elsewhere it is a decimal mark. */
static char separator_of(const char *line)
{
    if (strchr(line, ';'))
        return ';';
    const char *comma = strchr(line, ',');
    for (const char *c = line + strspn(line, " \t"); comma && *c; c++) {
        c += strcspn(c, " \t");
        const char *after = c + strspn(c, " \t");
        if (*after && *after != ',' && c[-1] != ',')
            comma = NULL; /* white space alone parts two fields */
        c = after - 1;
    }
    if (comma || strstr(line, "\",\""))
        return ',';
    return strchr(line, '\t') && !strchr(line, ' ') ? '\t' : ' ';
}

static char *trim(char *text, const char *unwanted)
{
    text += strspn(text, unwanted);
    for (char *end = text + strlen(text); end > text && strchr(unwanted, end[-1]);)
        *--end = '\0';
    return text;
}

static void add_field(Record *record, char *field)
{
    field = trim(field, " \t\"");
    char *comma = strchr(field, ','), *end;
    if (comma)
        *comma = '.';
    const double value = strtod(field, &end);
    if (comma)
        *comma = ',';
    const bool number = end != field && *end == '\0';
    record->numbers += number;
    record->words += !number && *field;
    record->unnamed_first |= record->count == 0 && !*field;
    if (!(number && fabs(value) <= FLT_MAX) && !record->bad_field) {
        record->bad_field = field;
        record->bad_column = record->count + 1;
    }
    record->values = reserve(record->values, &record->capacity, record->count, sizeof(double));
    record->values[record->count++] = value;
}

static void split(Record *record, char *line, const Input *input)
{
    *record = (Record){.values = record->values, .capacity = record->capacity};
    const char separator = separator_of(line);
    const char marks[] = {separator, separator == ' ' ? '\t' : '\0', '\0'};
    for (char *end = line + strlen(line);
         end > line && (end[-1] == separator || end[-1] <= ' ') && end[-1] > 0;)
        *--end = '\0'; /* empty last columns, and DOS's end-of-file byte */
    while (*line) {
        if (separator == ' ')
            line += strspn(line, marks);
        const char *closing_quote = *line == '"' ? strchr(line + 1, '"') : NULL;
        const size_t quoted = closing_quote ? (size_t)(closing_quote - line) : 0;
        char *field = line;
        line += quoted + strcspn(line + quoted, marks);
        if (*line)
            *line++ = '\0';
        if (record->count == MAX_FIELDS)
            fail("%s:%zu: more than the limit of %d columns", input->path, input->line_number,
                 MAX_FIELDS);
        add_field(record, field);
    }
}

/* By any separator, and however badly its numbers are written. Such a line is never skipped. */
static bool is_mostly_numbers(const char *line)
{
    ptrdiff_t lead = 0;
    while (*(line += strspn(line, " \t,;"))) {
        const size_t length = strcspn(line, " \t,;");
        bool digits = false, letters = false;
        for (size_t c = 0; c < length; c++) {
            digits |= isdigit((unsigned char)line[c]) != 0;
            letters |= isalpha((unsigned char)line[c]) && line[c] != 'e' && line[c] != 'E';
        }
        lead += digits && !letters ? 1 : -1;
        line += length;
    }
    return lead > 0;
}

/* A title or column names: mostly words, or the numbering that pandas gives nameless columns. */
static bool is_heading(const Record *record, bool mostly_numbers)
{
    if (record->words > 0 && record->words >= record->numbers && !mostly_numbers)
        return true;
    const size_t first = record->bad_column == 1; /* the label's column may have a name */
    bool numbered = record->count > 8 && (record->values[first] == 0 || first);
    for (size_t c = first + 1; c < record->count; c++)
        numbered &= record->values[c] == record->values[c - 1] + 1;
    return numbered;
}

typedef struct {
    Table table;
    size_t capacities[3];
} Builder;

static void add_row(Builder *builder, const Record *record, size_t line)
{
    Table *table = &builder->table;
    if (record->bad_field && *record->bad_field)
        fail("%s:%zu: column %zu holds '%.40s', not a finite number", table->path, line,
             record->bad_column, record->bad_field);
    if (record->bad_field)
        fail("%s:%zu: column %zu is empty", table->path, line, record->bad_column);
    if (table->rows > 0 && record->count != table->width)
        fail("%s:%zu: %zu columns, but line %zu has %zu", table->path, line, record->count,
             table->lines[0], table->width);
    table->width = record->count;
    const size_t row = table->rows++;
    if (table->rows * table->width > MAX_VALUES)
        fail("%s:%zu: more than the limit of %d values", table->path, line, MAX_VALUES);
    table->values =
        reserve(table->values, &builder->capacities[0], table->rows * table->width, sizeof(float));
    table->first_field = reserve(table->first_field, &builder->capacities[1], row, sizeof(double));
    table->lines = reserve(table->lines, &builder->capacities[2], row, sizeof(size_t));
    for (size_t c = 0; c < table->width; c++)
        table->values[row * table->width + c] = (float)record->values[c];
    table->first_field[row] = record->values[0];
    table->lines[row] = line;
}

Table table_read(const char *path)
{
    Input input;
    input_open(&input, path);
    Builder builder = {.table.path = input.path};
    Record record = {0};
    for (char *line; (line = input_line(&input));) {
        if (line[strspn(line, " \t")] == '#')
            continue;
        const bool mostly_numbers = builder.table.rows == 0 && is_mostly_numbers(line);
        split(&record, line, &input);
        if (record.numbers + record.words == 0)
            continue;
        if (builder.table.rows > 0 || !is_heading(&record, mostly_numbers))
            add_row(&builder, &record, input.line_number);
        else if (record.unnamed_first && record.count > 4)
            fail("%s:%zu: the first column has no name, so it looks like row numbers; save the "
                 "table without them",
                 input.path, input.line_number);
    }
    if (builder.table.rows == 0)
        fail("%s: no rows of numbers", input.path);
    free(record.values);
    input_close(&input);
    return builder.table;
}

void table_free(Table *table)
{
    free(table->values);
    free(table->first_field);
    free(table->lines);
}
