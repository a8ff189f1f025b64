#include "bench/profile/table.h"

#include <csv.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "bench/profile/records.h"
#include "tools/formats/error.h"
#include "tools/formats/json/document.h"

enum {
    FIELD_BYTES = 1024
};

static void format_seconds(char field[FIELD_BYTES], double seconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s "};
    int unit = 0;
    for (seconds *= 1e9; seconds >= 1000 && unit < 3; unit++)
        seconds /= 1000;
    (void)snprintf(field, FIELD_BYTES, "%.*f %s", seconds < 100 ? 2 : 1, seconds, units[unit]);
}

static void format_number(char field[FIELD_BYTES], FieldStyle style, double x)
{
    const double kib = 1 << 10, mib = 1 << 20;
    switch (style) {
    case SHOW_TEXT:
    case SHOW_COUNT:
        (void)snprintf(field, FIELD_BYTES, "%.0f", x);
        break;
    case SHOW_RATE:
        (void)snprintf(field, FIELD_BYTES, "%.1f", x);
        break;
    case SHOW_RATIO:
        (void)snprintf(field, FIELD_BYTES, "%.2fx", x);
        break;
    case SHOW_PERCENT:
        (void)snprintf(field, FIELD_BYTES, "%.0f%%", 100 * x);
        break;
    case SHOW_SECONDS:
        format_seconds(field, x);
        break;
    case SHOW_BYTES:
        (void)snprintf(field, FIELD_BYTES, "%.0f %s", x / (x < 2 * mib ? kib : mib),
                       x < 2 * mib ? "KiB" : "MiB");
        break;
    }
}

/* Returns `field`, which is empty if the row has no value to show. */
static char *format_field(char field[FIELD_BYTES], const TableColumn *column, const json_t *row)
{
    const json_t *value = json_object_get(row, column->key);
    if (json_is_number(value))
        format_number(field, column->style, json_number_value(value));
    else
        (void)snprintf(field, FIELD_BYTES, "%s", text_at(row, column->key));
    return field;
}

static int characters_in(const char *text)
{
    int count = 0;
    for (; *text; text++)
        count += (*text & 0xc0) != 0x80; /* which marks the later bytes of a UTF-8 character */
    return count;
}

/* An underscore between two letters means nothing in Markdown, so kernels' names stay readable. */
static void put_markdown(const char *text)
{
    for (const char *c = text; *c; c++) {
        const bool in_word = c > text && c[-1] >= 'a' && c[-1] <= 'z' && c[1] >= 'a' && c[1] <= 'z';
        if (strchr("\\`*[]<>|&~$#!", *c) || (*c == '_' && !in_word))
            putchar('\\');
        putchar(*c);
    }
}

static void put_csv_field(const json_t *row, const char *key)
{
    char field[FIELD_BYTES];
    const json_t *value = json_object_get(row, key);
    const char *text = text_at(row, key);
    if (json_is_number(value)) {
        const double x = json_number_value(value);
        printf("%.*g", x == floor(x) ? 15 : 6, x); /* counts stay exact */
    } else if (json_is_boolean(value)) {
        printf("%s", json_is_true(value) ? "true" : "false");
    } else if (*text) {
        /* A spreadsheet would take text that starts with one of these for a formula. */
        (void)snprintf(field, sizeof field, "%s%s", strchr("=+-@", *text) ? "'" : "", text);
        csv_fwrite(stdout, field, strlen(field));
    }
}

static void print_csv(const TableColumn columns[], const json_t *rows)
{
    for (const TableColumn *c = columns; c->key; c++)
        printf("%s%c", c->key, c[1].key ? ',' : '\n');
    for (size_t r = 0; r < json_array_size(rows); r++) {
        for (const TableColumn *c = columns; c->key; c++) {
            put_csv_field(json_array_get(rows, r), c->key);
            putchar(c[1].key ? ',' : '\n');
        }
    }
}

/* The characters that a column needs, or 0 if it is empty. */
static int width_of(const TableColumn *column, const json_t *rows)
{
    char field[FIELD_BYTES];
    int width = 0;
    for (size_t r = 0; r < json_array_size(rows); r++) {
        const int own = characters_in(format_field(field, column, json_array_get(rows, r)));
        width = own > width ? own : width;
    }
    const int heading = characters_in(column->heading);
    return width == 0 || width > heading ? width : heading;
}

/* Prints the headings if `row` is NULL. Text goes to the left, and numbers to the right. */
static void print_line(TableFormat format, const TableColumn columns[], const int widths[],
                       const json_t *row)
{
    char field[FIELD_BYTES];
    int spaces = 0; /* held back, so that no line ends in spaces */
    for (size_t c = 0; columns[c].key; c++) {
        if (widths[c] == 0)
            continue;
        const char *text = row ? format_field(field, &columns[c], row) : columns[c].heading;
        const bool is_text = columns[c].style == SHOW_TEXT;
        text = *text || is_text ? text : "-";
        const int padding = widths[c] - characters_in(text);
        if (format == AS_MARKDOWN) {
            printf("| ");
            put_markdown(text);
            putchar(' ');
        } else if (*text) {
            printf("%*s%s", spaces + (is_text ? 0 : padding), "", text);
            spaces = 2 + (is_text ? padding : 0);
        } else {
            spaces += 2 + padding;
        }
    }
    puts(format == AS_MARKDOWN ? "|" : "");
}

void print_table(TableFormat format, const TableColumn columns[], const json_t *rows)
{
    if (format == AS_CSV)
        print_csv(columns, rows);
    if (format == AS_CSV || json_array_size(rows) == 0)
        return;
    int widths[MAX_TABLE_COLUMNS] = {0};
    for (size_t c = 0; columns[c].key; c++)
        widths[c] = width_of(&columns[c], rows);
    print_line(format, columns, widths, NULL);
    if (format == AS_MARKDOWN) {
        for (size_t c = 0; columns[c].key; c++)
            printf("%s", !widths[c] ? "" : columns[c].style == SHOW_TEXT ? "| --- " : "| ---: ");
        puts("|");
    }
    for (size_t r = 0; r < json_array_size(rows); r++)
        print_line(format, columns, widths, json_array_get(rows, r));
    putchar('\n');
}

void add_phrase(json_t *row, const char *key, const char *phrase, ...)
{
    va_list arguments;
    va_start(arguments, phrase);
    json_t *added = allocated(json_vsprintf(phrase, arguments));
    va_end(arguments);
    const char *before = text_at(row, key);
    document_set(row, key,
                 json_sprintf("%s%s%s", before, *before ? "; " : "", json_string_value(added)));
    json_decref(added);
}

void print_sentence(TableFormat format, const char *sentence, ...)
{
    char line[FIELD_BYTES];
    va_list arguments;
    va_start(arguments, sentence);
    (void)vsnprintf(line, sizeof line, sentence, arguments);
    va_end(arguments);
    if (format == AS_TEXT) {
        puts(line);
    } else if (format == AS_MARKDOWN) {
        printf("- ");
        put_markdown(line);
        putchar('\n');
    }
}
