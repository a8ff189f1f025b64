#include "tools/formats/table/record.h"

#include <csv.h>
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "tools/formats/error.h"

static void take_field(void *field, size_t length, void *context)
{
    SplitLine *record = context;
    if ((!field && record->separator == ' ') || record->count == MAX_FIELDS)
        return;
    const char *text = field ? field : "";
    while (length && text[length - 1] == ' ') /* inside quotes */
        length--;
    char *copy = record->fields[record->count++] = record->end;
    for (size_t c = 0; c < length; c++)
        copy[c] = text[c];
    copy[length] = '\0';
    record->end += length + 1;
    if (length)
        record->filled = record->count;
}

bool record_split(SplitLine *record, const char *line, char separator)
{
    const size_t length = strlen(line);
    record->fields = reserve(record->fields, &record->field_capacity,
                             length < MAX_FIELDS ? length : MAX_FIELDS, sizeof(char *));
    record->end = record->text = reserve(record->text, &record->text_capacity, length, 1);
    record->count = record->filled = 0;
    record->separator = separator;

    struct csv_parser parser;
    csv_init(&parser, CSV_EMPTY_IS_NULL);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_blk_size(&parser, length + 2);
    while (*line) { /* libcsv knows one separator, so a tab that is a blank becomes a space */
        const size_t part = separator == ' ' ? strcspn(line, "\t") : length;
        csv_parse(&parser, part ? line : " ", part ? part : 1, take_field, NULL, record);
        line += part ? part : 1;
    }
    const bool has_memory = csv_error(&parser) == CSV_SUCCESS;
    /* Quotes are strict only at the end, so that a stray one, as in 5" nail, is accepted. */
    csv_set_opts(&parser, CSV_EMPTY_IS_NULL | CSV_STRICT | CSV_STRICT_FINI);
    const bool closed = csv_fini(&parser, take_field, NULL, record) == 0;
    csv_free(&parser);
    if (!has_memory)
        allocated(NULL);
    return closed;
}

bool record_split_best(SplitLine *record, const char *line)
{
    char best = ' ';
    size_t most_values = 0, most_fields = 0;
    bool has_one_label = false;
    for (const char *separator = ";\t, "; *separator; separator++) {
        if (*separator != ' ' && !strchr(line, *separator))
            continue;
        const bool closed = record_split(record, line, *separator);
        const size_t fields = record->count + !closed;
        size_t values = 0;
        for (size_t f = 0; f < record->count; f++) /* "1 2 3" is no value, though "1,2" is */
            values += is_value(record->fields[f]) && !strpbrk(record->fields[f], " \t;");
        /* A row has one label, which may hold numbers and other separators, as "5 kg, 2 m" does. */
        const size_t words = record->filled - count_values(record);
        if (has_one_label && words > 1)
            continue;
        if (values > most_values ||
            (most_values == 0 && fields > most_fields && (*separator != ' ' || most_fields < 2))) {
            best = *separator;
            most_values = values;
            most_fields = fields;
            has_one_label = words == 1 && values > 1;
        }
    }
    return record_split(record, line, best);
}

void record_free(SplitLine *record)
{
    free(record->fields);
    free(record->text);
}

/* Whether a UTF-8 byte starts a non-ASCII letter. c2 and e2 start signs, such as − and €. */
static bool starts_letter(unsigned char byte)
{
    return byte >= 0xc3 && byte != 0xe2;
}

bool is_value(const char *field)
{
    static const char *const missing[] = {"NA",   "N/A",  "#N/A", "NaN",     "-nan",
                                          "<NA>", "null", "none", "missing", "inf",
                                          "-inf", "?",    "-",    ".",       NULL};
    bool digits = false, letters = false;
    for (const unsigned char *c = (const unsigned char *)field; *c; c++) {
        letters |= (isalpha(*c) || starts_letter(*c)) && !(digits && tolower(*c) == 'e');
        digits |= isdigit(*c) != 0;
    }
    return digits ? !letters || strcmp(field, "#DIV/0!") == 0 : is_among(field, missing);
}

size_t count_values(const SplitLine *record)
{
    size_t count = 0;
    for (size_t f = 0; f < record->filled; f++)
        count += is_value(record->fields[f]);
    return count;
}

bool is_among(const char *text, const char *const names[])
{
    for (const int first = tolower((unsigned char)*text); *names; names++)
        if (tolower((unsigned char)**names) == first && strcasecmp(text, *names) == 0)
            return true;
    return false;
}
