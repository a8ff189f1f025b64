/* A Collector builds a data set, as a reader hands it one image or label at a time. */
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
    bool has_scaled; /* a picture was resampled, and the user has been warned */
    json_t *class_by_text;
    size_t image_capacity, line_capacity, class_capacity;
} Collector;

Collector collector_start(const char *path, DatasetLayout layout);

/* Fails if so many images of that size are past the limits. */
void check_data_size(const char *path, size_t line, size_t count, size_t pixels);

/* Appends an image of dataset.pixels values, and returns its memory for the reader to fill. */
float *collect_image(Collector *collector, size_t line);

void collect_label(Collector *collector, const char *text, const char *path, size_t line);

/* Adds a one-hot label. `hot` is the index of the 1, or SIZE_MAX if the row is not one-hot. */
void collect_hot_label(Collector *collector, size_t hot, const char *path, size_t line);

bool has_label(const Collector *collector, const char *text);

Dataset collector_finish(Collector *collector);

#endif
