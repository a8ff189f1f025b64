/* One reader for each kind of data file. Labels must be read after their images. */
#ifndef CENN_TOOLS_FORMATS_DATA_READERS_H
#define CENN_TOOLS_FORMATS_DATA_READERS_H

#include "tools/formats/data/collector.h"
#include "tools/formats/table/lines.h"

/* `pattern` is the index of the first line that is plainly a row. */
void table_read(Collector *collector, LineReader *lines, size_t pattern);
void libsvm_read(Collector *collector, LineReader *lines, size_t pattern);
bool is_libsvm_line(const char *line);
void label_file_read(Collector *collector, LineReader *lines);

void array_read_images(Collector *collector, Input *input);
void array_read_labels(Collector *collector, Input *input);

/* These read one file of unlabelled pictures, and a folder that has a folder for each class. */
void pictures_read(Collector *collector, Input *input);
void folder_read(Collector *collector, const char *path);

#endif
