#include "tools/formats/data/record.h"

#include <ctype.h>

#include "tools/formats/data/collector.h"
#include "tools/formats/error.h"
#include "tools/formats/number.h"

#define BLANKS " \t"
#define SEPARATORS BLANKS ",;"
#define DOS_END_OF_FILE "\x1a"

enum {
    MIN_NUMBERED_COLUMNS = 9
};

/* By any separator, and however badly its numbers are written. Such a line is never skipped. */
static bool is_mostly_numbers(const char *line)
{
    ptrdiff_t lead = 0;
    while (*(line += strspn(line, SEPARATORS))) {
        const size_t length = strcspn(line, SEPARATORS);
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

/* A row may start with a spreadsheet's error, such as #N/A, and must not be lost for it. */
static bool is_comment(const char *line)
{
    line += strspn(line, BLANKS);
    return *line == '#' && !(isupper((unsigned char)line[1]) && is_mostly_numbers(line));
}

char *next_filled_line(Input *input)
{
    for (char *line; (line = input_line(input));)
        if (line[strspn(line, SEPARATORS "\"" DOS_END_OF_FILE)] && !is_comment(line))
            return line;
    return NULL;
}

/* A comma may be a decimal mark, and a blank may be part of a label, so the commoner one wins. */
char separator_of(const char *line)
{
    size_t commas = 0, gaps = 0, tab_gaps = 0;
    bool quoted = false;
    for (const char *c = line + strspn(line, BLANKS); *c; c++) {
        quoted ^= *c == '"' && (quoted || c == line || strchr(SEPARATORS "\"", c[-1]));
        const size_t run = quoted ? 0 : strspn(c, BLANKS);
        if (!quoted && *c == ';')
            return ';';
        commas += !quoted && *c == ',';
        if (run && c[run] && c[run] != ',' && c[-1] != ',')
            ++*(memchr(c, '\t', run) ? &tab_gaps : &gaps);
        c += run ? run - 1 : 0;
    }
    if (commas > gaps + tab_gaps + 1 || (commas && !gaps && !tab_gaps))
        return ',';
    return tab_gaps > gaps ? '\t' : ' ';
}

static bool is_blank(char c, char separator)
{
    return c == ' ' || (c == '\t' && separator != '\t');
}

/* Ends the field at `text` in place, and returns where the next one starts. */
static char *cut_field(char *text, char separator)
{
    char *in = text, *out = text;
    for (bool quoted = false; *in; in++) {
        if (!quoted && (*in == separator || (separator == ' ' && *in == '\t'))) {
            in++;
            break;
        }
        if (*in == '"' && (in == text || (quoted && in[1] != '"')))
            quoted = !quoted;
        else
            *out++ = *(in += quoted && *in == '"');
    }
    while (out > text && is_blank(out[-1], ' '))
        out--;
    *out = '\0';
    return in;
}

void record_split(Record *record, char *line, char separator, const Input *input)
{
    for (char *end = line + strlen(line);
         end > line && (end[-1] == separator || strchr(BLANKS DOS_END_OF_FILE, end[-1]));)
        *--end = '\0';
    for (record->count = 0; *line; record->count++) {
        while (is_blank(*line, separator))
            line++;
        if (record->count == MAX_CELLS + 2)
            check_data_size(input->path, input->line_number, 1, record->count);
        record->fields = reserve(record->fields, &record->capacity, record->count, sizeof(char *));
        record->fields[record->count] = line;
        line = cut_field(line, separator);
    }
}

bool is_heading(const char *line, const Input *input)
{
    Record record = {0};
    char *copy = allocated(strdup(line));
    record_split(&record, copy, separator_of(line), input);
    size_t numbers = 0, words = 0;
    bool counts_up = true;
    double value, last = -1;
    for (size_t f = 0; f < record.count; f++) {
        if (!parse_decimal(record.fields[f], &value)) {
            words += *record.fields[f] != '\0';
            continue;
        }
        counts_up &= value == last + 1 || (numbers == 0 && value == 1 && f == 1);
        last = value;
        numbers++;
    }
    free(record.fields);
    free(copy);
    return (words > 0 && words >= numbers && !is_mostly_numbers(line)) ||
           (counts_up && numbers >= MIN_NUMBERED_COLUMNS);
}
