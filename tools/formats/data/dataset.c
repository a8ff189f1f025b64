#include "tools/formats/data/dataset.h"

#include <strings.h>
#include <sys/stat.h>

#include "tools/formats/array.h"
#include "tools/formats/data/readers.h"
#include "tools/formats/error.h"
#include "tools/formats/image/image.h"
#include "tools/formats/image/resample.h"
#include "tools/formats/number.h"
#include "tools/formats/table/heading.h"

enum {
    IMAGES_TO_JUDGE_BY = 10,
    MAX_HEADING_MIB = 64
};

/*
 * Finds the first line that is plainly a row. One that starts with # counts only if no other does.
 */
static size_t find_pattern(LineReader *lines)
{
    size_t pattern = SIZE_MAX;
    Line line;
    for (size_t l = 0;
         lines->held_bytes >> 20 < MAX_HEADING_MIB && (line = lines_peek(lines, l)).text; l++) {
        if (strncasecmp(line.text, "@relation", strlen("@relation")) == 0)
            fail("%s:%zu: ARFF is not read; keep only the rows below @data, and give "
                 "--label-column last",
                 lines->input->path, line.number);
        if (is_libsvm_line(line.text) || !is_heading(&lines->record))
            pattern = l;
        if (pattern == l && line.text[strspn(line.text, "\t")] != '#')
            break;
    }
    if (pattern == SIZE_MAX)
        fail("%s: no rows of numbers", lines->input->path);
    return pattern;
}

static void read_text(Collector *collector, Input *input)
{
    LineReader lines = {.input = input};
    const size_t pattern = find_pattern(&lines);
    const char *row = lines_peek(&lines, pattern).text;
    double label; /* a LIBSVM row is a label alone if its image is blank */
    const bool sparse =
        is_libsvm_line(row) || (collector->wanted_pixels != 1 && parse_number(row, &label));
    (sparse ? libsvm_read : table_read)(collector, &lines, pattern);
    lines_free(&lines);
}

static void open_data(Input *input, const char *path)
{
    input_open(input, path, or_exit);
    if (input_shows(input, 0, "PK\3\4", 4))
        fail("%s: a zip file, such as a workbook or .npz; unpack it, or save it as CSV",
             input->path);
}

static void read_labels(Collector *collector, const char *path)
{
    Input input;
    open_data(&input, path);
    LineReader lines = {.input = &input};
    if (is_array(&input))
        array_read_labels(collector, &input);
    else
        label_file_read(collector, &lines);
    if (collector->label_count != collector->dataset.count)
        fail("%s: %zu labels for the %zu images of %s", input.path, collector->label_count,
             collector->dataset.count, collector->dataset.path);
    lines_free(&lines);
    input_close(&input);
}

static void transpose_images(Dataset *dataset, const size_t wanted[2])
{
    size_t shape[] = {wanted[0], wanted[1]};
    if (shape[0] <= 1)
        dataset_shape(dataset, shape);
    float *stored = allocate(dataset->pixels, sizeof *stored);
    for (size_t i = 0; i < dataset->count; i++) {
        float *image = dataset->images + i * dataset->pixels;
        memcpy(stored, image, dataset->pixels * sizeof *stored);
        transpose(stored, shape[1], shape[0], image);
    }
    free(stored);
}

static void read_file(Collector *collector, const char *path)
{
    Input input;
    open_data(&input, path);
    collector->dataset.path = input.path;
    if (is_picture(&input)) {
        pictures_read(collector, &input);
    } else {
        (is_array(&input) ? array_read_images : read_text)(collector, &input);
        if (collector->layout.transposed)
            transpose_images(&collector->dataset, collector->layout.shape);
    }
    input_close(&input);
}

Dataset dataset_read(const char *path, DatasetLayout layout)
{
    struct stat status;
    Collector collector = collector_start(path, layout);
    const bool is_folder =
        strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    (is_folder ? folder_read : read_file)(&collector, path);
    if (layout.labels_path)
        read_labels(&collector, layout.labels_path);
    return collector_finish(&collector);
}

void dataset_check_range(const Dataset *dataset, float from, float to)
{
    const double low = fminf(from, to);
    const double high = fmaxf(from, to), slack = (high - low) / 2;
    for (size_t i = 0; i < dataset->count * dataset->pixels; i++)
        if (dataset->images[i] < low - slack || dataset->images[i] > high + slack)
            fail("%s:%zu: a pixel is %g, but the model is for values from %g to %g", dataset->path,
                 dataset->lines[i / dataset->pixels], dataset->images[i], low, high);
    if (!dataset->is_fitted &&
        dataset->highest - dataset->lowest <= 1.1 * slack) /* a few images may just be faint */
        (dataset->count < IMAGES_TO_JUDGE_BY ? warn : fail)(
            "%s: pixels run only from %g to %g, but the model is for values from %g to %g",
            dataset->path, dataset->lowest, dataset->highest, low, high);
}

void dataset_shape(const Dataset *dataset, size_t shape[2])
{
    const size_t side = (size_t)sqrt((double)dataset->pixels);
    shape[0] = dataset->shape[0] ? dataset->shape[0] : side;
    shape[1] = dataset->shape[0] ? dataset->shape[1] : side;
    if (shape[0] * shape[1] != dataset->pixels)
        fail("%s:%zu: %zu pixels do not make a square; give --shape ROWSxCOLS, or --one-hot N if "
             "the last N columns are the label",
             dataset->path, dataset->lines[0], dataset->pixels);
}

void dataset_free(Dataset *dataset)
{
    free(dataset->images);
    free(dataset->lines);
    free(dataset->classes);
    json_decref(dataset->labels);
    json_decref(dataset->columns);
}
