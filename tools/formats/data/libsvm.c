/* LIBSVM's format: a label, and then INDEX:VALUE for each pixel that is not 0. */
#include <float.h>
#include <stdint.h>

#include "tools/formats/data/readers.h"
#include "tools/formats/error.h"
#include "tools/formats/number.h"

#define BLANKS " \t"
#define DIGITS "0123456789"

typedef struct {
    uint32_t index;
    float value;
} Pixel;

typedef struct {
    size_t line, end; /* `end` is the index just past the row's last pixel */
} SparseRow;

/*
 * The rows so far. They are kept sparse, as the size of an image is known only after the last row.
 */
typedef struct {
    Pixel *pixels;
    SparseRow *rows;
    size_t pixel_count, pixel_capacity, row_count, row_capacity;
    size_t last_index, last_line; /* the highest, and where it first stands */
    size_t zero_line;             /* where an index of 0 first occurs, or 0 */
} Sparse;

static bool is_pair(const char *text)
{
    return strspn(text, DIGITS) > 0 && text[strspn(text, DIGITS)] == ':';
}

static const char *next_word(const char *text)
{
    text += strcspn(text, BLANKS);
    return text + strspn(text, BLANKS);
}

/*
 * A word followed by a single pair does not count, since it could be a title with a time like
 * 10:30.
 */
bool is_libsvm_line(const char *line)
{
    line += strspn(line, BLANKS);
    const bool numeric = strspn(line, DIGITS "+-.") == strcspn(line, BLANKS);
    return is_pair(line) ||
           (is_pair(next_word(line)) && (numeric || is_pair(next_word(next_word(line)))));
}

/* `least` is the lowest index that may come now. Returns the same for the next pair. */
static size_t add_pair(Sparse *sparse, const char *pair, size_t least, const char *path,
                       size_t line)
{
    char *colon;
    double value;
    const size_t index = strtoull(pair, &colon, 10);
    if (!is_pair(pair) || !parse_decimal(colon + 1, &value) || !(fabs(value) <= FLT_MAX))
        fail("%s:%zu: '%.40s' is not INDEX:VALUE with a finite value", path, line, pair);
    if (index < least)
        fail("%s:%zu: at '%.40s': indices must ascend", path, line, pair);
    if (index == 0 && !sparse->zero_line)
        sparse->zero_line = line;
    if (index > sparse->last_index) {
        sparse->last_index = index;
        sparse->last_line = line;
    }
    check_data_size(path, line, sparse->row_count + 1, sparse->last_index);
    sparse->pixels =
        reserve(sparse->pixels, &sparse->pixel_capacity, sparse->pixel_count, sizeof(Pixel));
    sparse->pixels[sparse->pixel_count++] = (Pixel){(uint32_t)index, (float)value};
    return index + 1;
}

static void add_row(Collector *collector, Sparse *sparse, char *text, size_t line)
{
    char *rest;
    const char *path = collector->dataset.path;
    text[1 + strcspn(text + 1, "#")] = '\0'; /* a label may start with one */
    const char *word = strtok_r(text, BLANKS, &rest);
    if (!collector->layout.labels_path)
        collect_label(collector, is_pair(word) ? "" : word, path, line);
    if (!is_pair(word))
        word = strtok_r(NULL, BLANKS, &rest);
    for (size_t least = 0; word; word = strtok_r(NULL, BLANKS, &rest))
        least = add_pair(sparse, word, least, path, line);
    check_data_size(path, line, sparse->row_count + 1, sparse->last_index);
    sparse->rows =
        reserve(sparse->rows, &sparse->row_capacity, sparse->row_count, sizeof(SparseRow));
    sparse->rows[sparse->row_count++] = (SparseRow){line, sparse->pixel_count};
}

/* As in a table, # and #word are labels where a row follows them. */
static bool skip_comment(Collector *collector, const char *text, size_t line)
{
    if (*text != '#')
        return false;
    const bool holds_row = is_libsvm_line(text + 1) || is_pair(next_word(text));
    if (is_pair(next_word(text)) && !strchr(DIGITS "+-", text[1]))
        return false;
    if (holds_row)
        warn("%s:%zu: skipped as a comment", collector->dataset.path, line);
    const bool zero = strstr(text, "indices are zero-based"); /* as scikit-learn may write */
    if (!collector->layout.first_index && (zero || strstr(text, "indices are one-based")))
        collector->layout.first_index = zero ? FROM_ZERO : FROM_ONE;
    return true;
}

/* The last pixels may be 0 in every image, so the size is the next square. */
static void settle_size(Collector *collector, const Sparse *sparse)
{
    Dataset *d = &collector->dataset;
    const FirstIndex given = (FirstIndex)collector->layout.first_index;
    if (sparse->zero_line && given == FROM_ONE)
        fail("%s:%zu: an index is 0, though they were said to start from 1", d->path,
             sparse->zero_line);
    const bool from_zero = sparse->zero_line || given == FROM_ZERO;
    const size_t wanted = collector->wanted_pixels, used = sparse->last_index + from_zero;
    const size_t side = (size_t)ceil(sqrt((double)used));
    if (!wanted && sparse->pixel_count == 0)
        fail("%s: labels but no pixels", d->path);
    if (wanted && used > wanted)
        fail("%s:%zu: the index %zu is past the %zu pixels expected", d->path, sparse->last_line,
             sparse->last_index, wanted);
    if (wanted && sparse->pixel_count == sparse->row_count * used && sparse->row_count > 1 &&
        used > 1 && used < wanted)
        fail("%s: every row has %zu pixels, but expected %zu", d->path, used, wanted);
    d->pixels = wanted ? wanted : side * side;
    d->first_index = from_zero ? FROM_ZERO : FROM_ONE;
    if (!given && !from_zero && used < d->pixels && sparse->pixel_count)
        warn("%s: indices were taken to start from 1; if from 0, as scikit-learn writes them, give "
             "--first-index 0",
             d->path);
}

void libsvm_read(Collector *collector, LineReader *lines, size_t pattern)
{
    Sparse sparse = {0};
    Dataset *d = &collector->dataset;
    lines->separator = ';'; /* any that leaves a line whole */
    for (Line line; (line = lines_next(lines)).text;) {
        char *text = line.text + strspn(line.text, BLANKS);
        const bool is_title = lines->next <= pattern && *text != '#';
        if (!is_title && !skip_comment(collector, text, line.number))
            add_row(collector, &sparse, text, line.number);
    }
    if (sparse.row_count == 0)
        fail("%s: no rows of numbers", d->path);
    settle_size(collector, &sparse);
    check_data_size(d->path, lines->input->line_number, sparse.row_count, d->pixels);
    for (size_t row = 0, p = 0; row < sparse.row_count; row++) {
        float *image = collect_image(collector, sparse.rows[row].line);
        memset(image, 0, d->pixels * sizeof *image);
        for (; p < sparse.rows[row].end; p++)
            image[sparse.pixels[p].index - (d->first_index == FROM_ONE)] = sparse.pixels[p].value;
    }
    free(sparse.pixels);
    free(sparse.rows);
}
