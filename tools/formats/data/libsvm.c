#include "tools/formats/data/libsvm.h"

#include <float.h>
#include <stdint.h>

#include "tools/formats/data/record.h"
#include "tools/formats/error.h"
#include "tools/formats/number.h"

#define BLANKS " \t"
#define DIGITS "0123456789"

typedef struct {
    uint32_t cell;
    float value;
} Pixel;

typedef struct {
    size_t line, end; /* of its pixels */
} Row;

/* The size of an image is known only after the last row. */
typedef struct {
    Pixel *pixels;
    Row *rows;
    size_t pixel_count, pixel_capacity, row_count, row_capacity, cells;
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

/* One pair after a word could be a title with a time in it. */
bool is_libsvm_line(const char *line)
{
    line += strspn(line, BLANKS);
    const bool numeric = strspn(line, DIGITS "+-.") == strcspn(line, BLANKS);
    return is_pair(line) ||
           (is_pair(next_word(line)) && (numeric || is_pair(next_word(next_word(line)))));
}

/* Returns the pair's index. */
static size_t add_pair(Sparse *sparse, const char *pair, size_t previous, size_t wanted,
                       const Input *input)
{
    char *colon;
    double value;
    const size_t index = strtoull(pair, &colon, 10);
    if (!is_pair(pair) || !parse_decimal(colon + 1, &value) || !(fabs(value) <= FLT_MAX))
        fail("%s:%zu: '%.40s' is not INDEX:VALUE with a finite value", input->path,
             input->line_number, pair);
    if (index <= previous)
        fail("%s:%zu: at '%.40s': indices must start from 1 and ascend%s", input->path,
             input->line_number, pair, index ? "" : " (in scikit-learn: zero_based=False)");
    if (wanted && index > wanted)
        fail("%s:%zu: the index %zu is past the %zu pixels expected", input->path,
             input->line_number, index, wanted);
    sparse->cells = index > sparse->cells ? index : sparse->cells;
    check_data_size(input->path, input->line_number, sparse->row_count + 1, sparse->cells);
    sparse->pixels =
        reserve(sparse->pixels, &sparse->pixel_capacity, sparse->pixel_count, sizeof(Pixel));
    sparse->pixels[sparse->pixel_count++] = (Pixel){(uint32_t)index - 1, (float)value};
    return index;
}

static void add_row(Collector *collector, Sparse *sparse, char *line, const Input *input)
{
    char *rest;
    line += strspn(line, BLANKS);
    line[1 + strcspn(line + 1, "#")] = '\0'; /* a label may be a spreadsheet's #N/A */
    const char *word = strtok_r(line, BLANKS, &rest);
    if (!collector->layout.labels_path)
        collect_label(collector, is_pair(word) ? "" : word, input->path, input->line_number);
    if (!is_pair(word))
        word = strtok_r(NULL, BLANKS, &rest);
    for (size_t index = 0; word; word = strtok_r(NULL, BLANKS, &rest))
        index = add_pair(sparse, word, index, collector->wanted_cells, input);
    check_data_size(input->path, input->line_number, sparse->row_count + 1, sparse->cells);
    sparse->rows = reserve(sparse->rows, &sparse->row_capacity, sparse->row_count, sizeof(Row));
    sparse->rows[sparse->row_count++] = (Row){input->line_number, sparse->pixel_count};
}

/* The last pixels may be 0 in every image, so the size is the next square. */
static size_t cells_of(const Sparse *sparse, size_t wanted, const char *path)
{
    const size_t side = (size_t)ceil(sqrt((double)sparse->cells));
    if (!wanted && side == 0)
        fail("%s: labels but no pixels", path);
    if (wanted && sparse->pixel_count == sparse->row_count * sparse->cells &&
        sparse->row_count > 1 && sparse->cells > 1 && sparse->cells < wanted)
        fail("%s: every row has %zu pixels, but expected %zu", path, sparse->cells, wanted);
    return wanted ? wanted : side * side;
}

void libsvm_read(Collector *collector, Input *input, char *line)
{
    Sparse sparse = {0};
    for (; line; line = next_filled_line(input))
        add_row(collector, &sparse, line, input);
    const size_t cells = cells_of(&sparse, collector->wanted_cells, input->path);
    check_data_size(input->path, input->line_number, sparse.row_count, cells);
    collector->dataset.cells = cells;
    for (size_t row = 0, p = 0; row < sparse.row_count; row++) {
        float *image = collect_image(collector, sparse.rows[row].line);
        memset(image, 0, cells * sizeof *image);
        for (; p < sparse.rows[row].end; p++)
            image[sparse.pixels[p].cell] = sparse.pixels[p].value;
    }
    free(sparse.pixels);
    free(sparse.rows);
}
