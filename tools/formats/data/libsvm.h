/* LIBSVM's format: a label, and then INDEX:VALUE for each pixel that is not 0. */
#ifndef CENN_TOOLS_FORMATS_DATA_LIBSVM_H
#define CENN_TOOLS_FORMATS_DATA_LIBSVM_H

#include "tools/formats/data/collector.h"

bool is_libsvm_line(const char *line);

/* `line` is the first row, and was read last. */
void libsvm_read(Collector *collector, Input *input, char *line);

#endif
