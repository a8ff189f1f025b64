/* Images and labels in .npy and IDX files. */
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "tools/formats/array.h"
#include "tools/formats/data/readers.h"
#include "tools/formats/error.h"

/* Checks the shape, and reduces the axes to (images, rows, columns) or to (images, pixels). */
static void take_shape(Collector *collector, Array *array)
{
    Dataset *d = &collector->dataset;
    const DatasetLayout *layout = &collector->layout;
    size_t *sizes = array->sizes;
    if (array->axes == 4 && (sizes[3] == 1 || sizes[1] == 1))
        array_squeeze(array, sizes[3] == 1 ? 3 : 1);
    if (layout->unlabelled && array->axes <= 2 && sizes[0] * sizes[1] == collector->wanted_pixels &&
        sizes[0] > 1) { /* one image */
        memmove(sizes + 1, sizes, 2 * sizeof *sizes);
        sizes[0] = 1;
        array->axes++;
    }
    if (array->axes == 1 || array->axes == 4 || array_has_text(array))
        fail("%s: holds %s, not grey images", d->path,
             array->axes == 4 ? "several channels" : "labels");
    d->pixels = sizes[1] * sizes[2];
    check_data_size(d->path, 1, sizes[0], d->pixels);
    const size_t rows = sizes[1 + layout->transposed], cols = sizes[2 - layout->transposed];
    if (array->axes == 3)
        memcpy(d->shape, (size_t[]){rows, cols}, sizeof d->shape);
    if ((layout->shape[0] && d->pixels != collector->wanted_pixels) ||
        (layout->shape[0] > 1 && d->shape[0] && rows != layout->shape[0]))
        fail("%s: the images are %zux%zu, but expected %zux%zu", d->path, rows, cols,
             layout->shape[0], layout->shape[1]);
    if (d->labels && !layout->labels_path)
        fail("%s: an array has no labels; give their file with --labels or --test-labels", d->path);
}

void array_read_images(Collector *collector, Input *input)
{
    Array array;
    array_open(&array, input);
    take_shape(collector, &array);
    array_load(&array, input);
    for (size_t n = 0; n < array.sizes[0]; n++) {
        float *pixel = collect_image(collector, n + 1);
        for (size_t i = 0; i < array.sizes[1]; i++) {
            for (size_t j = 0; j < array.sizes[2]; j++) {
                const double value = array_number(&array, n, i, j);
                if (!(fabs(value) <= FLT_MAX))
                    fail("%s:%zu: a pixel is %g, not a finite float", input->path, n + 1, value);
                *pixel++ = (float)value;
            }
        }
    }
}

static size_t hot_column(const Array *array, size_t row)
{
    size_t hot = SIZE_MAX, others = 0;
    for (size_t c = 0; c < array->sizes[1]; c++) {
        const double value = array_number(array, row, c, 0);
        if (value == 1 && hot == SIZE_MAX)
            hot = c;
        else
            others += value != 0;
    }
    return others ? SIZE_MAX : hot;
}

void array_read_labels(Collector *collector, Input *input)
{
    Array array;
    array_open(&array, input);
    const bool one_hot = array.sizes[1] > 1;
    if (array.sizes[2] != 1 || array.sizes[3] != 1 || (one_hot && array_has_text(&array)))
        fail("%s: holds images, not labels", input->path);
    check_data_size(input->path, 1, array.sizes[0], array.sizes[1]);
    array_load(&array, input);
    for (size_t n = 0; n < array.sizes[0]; n++) {
        char text[MAX_ITEM_BYTES + 1];
        if (one_hot) {
            collect_hot_label(collector, hot_column(&array, n), input->path, n + 1);
        } else {
            array_text(&array, n, text);
            collect_label(collector, text, input->path, n + 1);
        }
    }
}
