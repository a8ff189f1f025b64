#include "tools/formats/data/columns.h"

#include <cenn/classifier.h>
#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "tools/formats/error.h"
#include "tools/formats/json/document.h"
#include "tools/formats/number.h"

enum {
    SAMPLED_ROWS = 64,
    SAMPLED_BYTES = 16 << 20,
    MAX_NAME_BYTES = 255
};

typedef struct {
    Columns columns;
    Collector *collector;
    LineReader *lines;
    const Heading *heading;
    const char *path;
    size_t line;     /* of the first row */
    size_t nameless; /* 1 if the header leaves the first column out */
    bool *taken;     /* for each column: matched to a model's name, or skipped as text */
} ColumnSearch;

size_t hot_field(char *const fields[], size_t count)
{
    size_t hot = NO_COLUMN;
    for (size_t f = 0; f < count; f++) {
        double value;
        if (!parse_decimal(fields[f], &value) || (value != 0 && (value != 1 || hot != NO_COLUMN)))
            return NO_COLUMN;
        hot = value == 1 ? f : hot;
    }
    return hot;
}

static const char *name_of(const ColumnSearch *s, size_t column)
{
    return s->heading->header.text && column >= s->nameless
               ? s->heading->names.fields[column - s->nameless]
               : "";
}

/*
 * Peeks at one of the first rows, or returns NULL after the sample. Ask for them in order from 0.
 */
static const SplitLine *sampled_row(const ColumnSearch *s, size_t row)
{
    const bool enough = row >= SAMPLED_ROWS || (row > 0 && s->lines->held_bytes > SAMPLED_BYTES);
    return !enough && lines_peek(s->lines, s->heading->first_row + row).text ? &s->lines->record
                                                                             : NULL;
}

/*
 * Whether the first column holds row names, judging by its header and by whether values recur. It
 * warns if a column that might be data is skipped.
 */
static bool has_row_names(const ColumnSearch *s)
{
    const DatasetLayout *layout = &s->collector->layout;
    const char *name = name_of(s, 0);
    const bool unnamed = is_among(name, (const char *[]){"", "Unnamed: 0", NULL});
    if (s->heading->names.filled <= 2 || s->taken[0] ||
        (layout->label_column && strcasecmp(name, layout->label_column) == 0) ||
        !(unnamed || is_among(name, (const char *[]){"id", "index", NULL})))
        return false;
    json_t *seen = allocated(json_object());
    bool recurs = false, counts = true;
    double number, last = NAN;
    const SplitLine *row;
    for (size_t r = 0; (row = sampled_row(s, r)); r++) {
        if (row->filled != s->columns.width)
            continue;
        recurs |= json_object_get(seen, row->fields[0]) != NULL;
        if (json_object_set_new_nocheck(seen, row->fields[0], json_null()) != 0)
            allocated(NULL);
        counts &= parse_number(row->fields[0], &number) && (isnan(last) || number == last + 1);
        last = number;
    }
    json_decref(seen);
    const size_t rest = s->columns.width - 1, wanted = s->collector->wanted_pixels;
    const bool labels_elsewhere = layout->labels_path || layout->one_hot || layout->label_column ||
                                  label_named(&s->heading->names, NULL) != NO_COLUMN;
    const bool is_spare =
        wanted ? rest > wanted || (rest == wanted && (layout->labels_path || layout->unlabelled))
               : labels_elsewhere || !recurs;
    if (is_spare && !counts && (recurs || !unnamed))
        warn("%s:%zu: column 1 was skipped as the rows' names; if it is data, give it another name",
             s->path, s->heading->header.number);
    return is_spare;
}

static const char *in_lower_case(const char *name, char lower[MAX_NAME_BYTES + 1])
{
    (void)snprintf(lower, MAX_NAME_BYTES + 1, "%s", name);
    for (char *c = lower; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return lower;
}

/* Finds the model's names in the header, in any letter case unless that tells two apart. */
static size_t match_names(const ColumnSearch *s, const json_t *wanted)
{
    char lower[MAX_NAME_BYTES + 1];
    json_t *places = allocated(json_object());
    for (size_t step = 0, width = s->columns.width; step < 2 * width; step++) {
        const char *name = name_of(s, step % width);
        if (json_object_set_new_nocheck(places, step < width ? in_lower_case(name, lower) : name,
                                        json_integer((json_int_t)(step % width))) != 0)
            allocated(NULL);
    }
    size_t found = 0;
    for (size_t p = 0; p < json_array_size(wanted); p++) {
        const char *name = json_string_value(json_array_get(wanted, p));
        const json_t *place = json_object_get(places, name);
        place = place ? place : json_object_get(places, in_lower_case(name, lower));
        const size_t column = (size_t)json_integer_value(place);
        s->columns.pixels[p] = place && !s->taken[column] ? column : NO_COLUMN;
        if (s->columns.pixels[p] != NO_COLUMN)
            found += s->taken[column] = true;
    }
    json_decref(places);
    return found;
}

static void find_label(ColumnSearch *s)
{
    Columns *c = &s->columns;
    const DatasetLayout *layout = &s->collector->layout;
    const char *given = layout->label_column;
    const size_t last = c->width - c->label_width, named = label_named(&s->heading->names, given);
    const SplitLine *row = sampled_row(s, 0);
    double number;
    if (given && is_among(given, (const char *[]){"first", "last", NULL})) {
        c->label = strcasecmp(given, "last") == 0 ? last : c->first;
    } else if (given && named == NO_COLUMN) {
        fail("%s:%zu: no header above this row has a column named '%s'", s->path, s->line, given);
    } else if (layout->one_hot && !given) {
        c->label = last;
    } else if (named != NO_COLUMN && (given || !s->taken[named + s->nameless])) {
        c->label = named + s->nameless;
    } else if (s->taken[c->first]) {
        for (c->label = c->first; c->label < last && s->taken[c->label];)
            c->label++;
    } else {
        const bool number_first = parse_decimal(row->fields[c->first], &number);
        const bool word_last =
            last < row->filled && !s->taken[last] && !parse_decimal(row->fields[last], &number);
        c->label = number_first && word_last ? last : c->first;
        c->assumed = number_first && !word_last && !s->taken[last];
    }
    if (c->label < c->first || c->label > last || s->taken[c->label])
        fail("%s:%zu: column %zu cannot be the label's, as it holds %s", s->path, s->line,
             c->label + 1, c->label < c->first ? "row numbers" : "pixels");
}

/*
 * Fails with a hint at --one-hot, if the rows look like a whole image followed by a one-hot label.
 */
static void suspect_one_hot(const ColumnSearch *s)
{
    const size_t values = s->columns.width - s->columns.first, wanted = s->collector->wanted_pixels;
    for (size_t count = 2;
         count < values && count <= CENN_MAX_CLASSES && !s->collector->layout.one_hot; count++) {
        const size_t side = (size_t)sqrt((double)(values - count));
        if (values - count != (wanted ? wanted : side * side))
            continue;
        size_t rows = 0;
        const SplitLine *row;
        while ((row = sampled_row(s, rows)) && row->filled == s->columns.width &&
               hot_field(row->fields + row->filled - count, count) != NO_COLUMN)
            rows++;
        if (!row && rows > 1)
            fail("%s:%zu: the last %zu columns look like one-hot labels; give --one-hot %zu",
                 s->path, s->line, count, count);
    }
}

static bool is_label_column(const Columns *c, size_t column)
{
    return column >= c->label && column - c->label < c->label_width;
}

/* Marks the columns of text, such as notes, where the header leaves no doubt about the label's. */
static size_t skip_notes(const ColumnSearch *s)
{
    const Columns *c = &s->columns;
    if (label_named(&s->heading->names, s->collector->layout.label_column) == NO_COLUMN)
        return 0;
    size_t count = 0;
    const SplitLine *row = sampled_row(s, 0);
    for (size_t column = c->first; column < row->filled && column < c->width; column++) {
        if (is_label_column(c, column) || !*row->fields[column] || is_value(row->fields[column]))
            continue;
        size_t rows = 1;
        while ((row = sampled_row(s, rows)) &&
               (column >= row->filled || !is_value(row->fields[column])))
            rows++;
        count += s->taken[column] =
            !row && rows > 1 && c->first + c->label_width + count + 1 < c->width;
        if (s->taken[column])
            warn("%s:%zu: the column '%s' was skipped, as it holds text", s->path,
                 s->heading->header.number, name_of(s, column));
        row = sampled_row(s, 0);
    }
    return count;
}

/*
 * Takes the pixels in column order. `found` counts the model's names that are in the header, and it
 * is an error if one of those has moved.
 */
static void take_in_order(const ColumnSearch *s, size_t found)
{
    const Columns *c = &s->columns;
    const json_t *wanted = s->heading->header.text ? s->collector->layout.columns : NULL;
    size_t differing = NO_COLUMN;
    for (size_t column = c->first, p = 0; column < c->width; column++) {
        if (is_label_column(c, column) || s->taken[column])
            continue;
        if (wanted && c->pixels[p] == column)
            found--;
        else if (wanted && differing == NO_COLUMN)
            differing = p;
        c->pixels[p++] = column;
    }
    if (differing != NO_COLUMN)
        (found ? fail : warn)("%s:%zu: column %zu is '%s', but in training it was '%s'%s", s->path,
                              s->heading->header.number, c->pixels[differing] + 1,
                              name_of(s, c->pixels[differing]),
                              json_string_value(json_array_get(wanted, differing)),
                              found ? "" : ", so columns are taken in their order");
}

static void warn_of_unused_column(const ColumnSearch *s)
{
    const Columns *c = &s->columns;
    bool label_is_spare = c->label == NO_COLUMN && s->collector->layout.unlabelled;
    for (size_t column = c->first; column < c->width; column++) {
        if (s->taken[column] || is_label_column(c, column))
            continue;
        if (!label_is_spare)
            warn("%s:%zu: the column '%s' was skipped, as it was not in training", s->path,
                 s->heading->header.number, name_of(s, column));
        label_is_spare = false;
    }
}

/*
 * The pixel columns' names, or NULL unless they are all different, valid UTF-8, and not mere
 * numbers.
 */
static json_t *names_of_pixels(const ColumnSearch *s)
{
    json_t *names = allocated(json_array()), *seen = allocated(json_object());
    const size_t pixels = s->collector->dataset.pixels;
    bool has_words = false;
    for (size_t p = 0; p < pixels; p++) {
        const char *text = name_of(s, s->columns.pixels[p]);
        json_t *name = *text && !json_object_get(seen, text) ? json_string(text) : NULL;
        if (!name)
            break;
        has_words |= text[strspn(text, "0123456789")] != '\0';
        document_set(seen, text, json_null());
        document_append(names, name);
    }
    json_decref(seen);
    if (has_words && json_array_size(names) == pixels)
        return names;
    json_decref(names);
    return NULL;
}

Columns columns_find(Collector *collector, LineReader *lines, const Heading *heading)
{
    const DatasetLayout *layout = &collector->layout;
    const size_t width = heading->width, wanted = collector->wanted_pixels;
    ColumnSearch s = {
        {width, .label = NO_COLUMN, .pixels = allocate(width + wanted, sizeof(size_t))},
        collector,
        lines,
        heading,
        lines->input->path,
        lines_peek(lines, heading->first_row).number,
        .nameless = heading->names.filled + 1 == width,
        .taken = allocate(width, sizeof(bool))};
    Columns *c = &s.columns;
    check_data_size(s.path, s.line, 1, width == MAX_FIELDS ? width : 0);
    if (lines->record.count < width)
        fail("%s:%zu: %zu columns, but the header has %zu", s.path, s.line, lines->record.count,
             width);
    const size_t found =
        layout->columns && heading->header.text ? match_names(&s, layout->columns) : 0;
    const bool by_name = found && found == wanted;
    c->first = has_row_names(&s);
    if (!by_name)
        memset(s.taken, 0, width);

    const size_t values = width - c->first;
    if (!layout->labels_path && !(layout->unlabelled && (by_name || values == wanted)))
        c->label_width = layout->one_hot ? (size_t)layout->one_hot : 1;
    if (values <= c->label_width)
        fail("%s:%zu: a label but no pixels", s.path, s.line);
    if (wanted &&
        (by_name ? values < wanted + c->label_width : values != wanted + c->label_width)) {
        suspect_one_hot(&s);
        fail("%s:%zu: %zu columns, but expected %s%zu pixels", s.path, s.line, values,
             c->label_width && !layout->unlabelled ? "a label and " : "", wanted);
    }
    if (c->label_width)
        find_label(&s);
    double label;
    if (c->assumed && parse_decimal(sampled_row(&s, 0)->fields[c->label], &label) &&
        label != floor(label))
        suspect_one_hot(&s);

    collector->dataset.pixels = wanted ? wanted : values - c->label_width - skip_notes(&s);
    if (by_name)
        warn_of_unused_column(&s);
    else
        take_in_order(&s, found);
    collector->dataset.columns = names_of_pixels(&s);
    free(s.taken);
    return *c;
}
