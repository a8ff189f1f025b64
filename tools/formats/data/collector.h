/* What the readers of data files fill, an image and a label at a time. */
#ifndef CENN_TOOLS_FORMATS_DATA_COLLECTOR_H
#define CENN_TOOLS_FORMATS_DATA_COLLECTOR_H

#include "tools/formats/data/types.h"
#include "tools/formats/input.h"

enum {
    MAX_PIXELS = 4096 * 4096,
    MAX_ROWS = 1 << 21,
    MAX_VALUES = 1 << 30
};

typedef struct {
    Dataset dataset;
    DatasetLayout layout;
    size_t wanted_pixels; /* 0 if any number will do */
    size_t label_count;
    bool has_scaled; /* a picture */
    json_t *class_by_text;
    size_t image_capacity, line_capacity, class_capacity;
} Collector;

Collector collector_start(const char *path, DatasetLayout layout);

/* Fails if so many images of that size are past the limits. */
void check_data_size(const char *path, size_t line, size_t count, size_t pixels);

/* Room for one more image of dataset.cells pixels. */
float *collect_image(Collector *collector, size_t line);

void collect_label(Collector *collector, const char *text, const char *path, size_t line);

/* `hot` is the place of the one 1 among zeros, or SIZE_MAX if the row is not like that. */
void collect_hot_label(Collector *collector, size_t hot, const char *path, size_t line);

bool has_label(const Collector *collector, const char *text);

Dataset collector_finish(Collector *collector);

#endif
