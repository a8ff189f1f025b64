#include "tools/formats/data/collector.h"

#include <cenn/classifier.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/formats/error.h"
#include "tools/formats/json/document.h"

Collector collector_start(const char *path, DatasetLayout layout)
{
    return (Collector){.dataset = {.path = path,
                                   .labels = layout.unlabelled ? NULL : allocated(json_array()),
                                   .lowest = INFINITY,
                                   .highest = -INFINITY},
                       .layout = layout,
                       .wanted_pixels = layout.shape[0] * layout.shape[1],
                       .class_by_text = allocated(json_object())};
}

void check_data_size(const char *path, size_t line, size_t count, size_t pixels)
{
    if (pixels > MAX_PIXELS || count > MAX_ROWS || count * pixels > MAX_VALUES)
        fail("%s:%zu: past the limit of %d pixels an image, %d images or %d values", path, line,
             MAX_PIXELS, MAX_ROWS, MAX_VALUES);
}

float *collect_image(Collector *collector, size_t line)
{
    Dataset *d = &collector->dataset;
    const size_t row = d->count++;
    check_data_size(d->path, line, d->count, d->pixels);
    d->images = reserve(d->images, &collector->image_capacity, d->count * d->pixels, sizeof(float));
    d->lines = reserve(d->lines, &collector->line_capacity, row, sizeof *d->lines);
    d->lines[row] = line;
    return d->images + row * d->pixels;
}

void collect_label(Collector *collector, const char *text, const char *path, size_t line)
{
    Dataset *d = &collector->dataset;
    const char *fault;
    if (!d->labels)
        return;
    json_t *label = label_parse(text, &fault);
    if (!label)
        fail("%s:%zu: the label '%.40s' %s", path, line, text, fault);
    const LabelText key = label_text(label);
    if (!json_object_get(collector->class_by_text, key.text)) {
        const size_t known = json_array_size(d->labels);
        if (known == CENN_MAX_CLASSES)
            fail("%s:%zu: more than the limit of %d classes", path, line, CENN_MAX_CLASSES);
        document_set(collector->class_by_text, key.text, json_integer((json_int_t)known));
        document_append(d->labels, json_incref(label));
    }
    json_decref(label);
    check_data_size(path, line, collector->label_count + 1, 0);
    d->classes =
        reserve(d->classes, &collector->class_capacity, collector->label_count, sizeof(int));
    d->classes[collector->label_count++] =
        (int)json_integer_value(json_object_get(collector->class_by_text, key.text));
}

void collect_hot_label(Collector *collector, size_t hot, const char *path, size_t line)
{
    char text[24];
    if (hot == SIZE_MAX && collector->dataset.labels)
        fail("%s:%zu: the label is not one-hot: one 1, and otherwise 0", path, line);
    (void)snprintf(text, sizeof text, "%zu", hot);
    collect_label(collector, text, path, line);
}

bool has_label(const Collector *collector, const char *text)
{
    return json_object_get(collector->class_by_text, text) != NULL;
}

/* Classes were numbered in order of appearance. This renumbers them by ascending label. */
static void sort_labels(Dataset *dataset)
{
    const size_t count = json_array_size(dataset->labels);
    int *rank = allocate(count, sizeof *rank);
    json_t *sorted = allocated(json_copy(dataset->labels));
    for (size_t a = 0; a < count; a++) {
        json_t *label = json_array_get(dataset->labels, a);
        for (size_t b = 0; b < count; b++)
            rank[a] += label_compare(json_array_get(dataset->labels, b), label) < 0;
        json_array_set(sorted, (size_t)rank[a], label);
    }
    for (size_t i = 0; i < dataset->count; i++)
        dataset->classes[i] = rank[dataset->classes[i]];
    json_decref(dataset->labels);
    dataset->labels = sorted;
    free(rank);
}

Dataset collector_finish(Collector *collector)
{
    Dataset d = collector->dataset;
    json_decref(collector->class_by_text);
    if (d.labels)
        sort_labels(&d);
    for (const float *v = d.images; v < d.images + d.count * d.pixels; v++) {
        d.lowest = *v < d.lowest ? *v : d.lowest;
        d.highest = *v > d.highest ? *v : d.highest;
    }
    return d;
}
