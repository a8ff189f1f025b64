/* MNIST's format: two zeros, a type, a count of dimensions, their sizes and the values. */
#ifndef CENN_TOOLS_FORMATS_DATA_IDX_H
#define CENN_TOOLS_FORMATS_DATA_IDX_H

#include "tools/formats/data/collector.h"

/* Takes nothing from the input. */
bool is_idx(Input *input);

void idx_read_images(Collector *collector, Input *input);
void idx_read_labels(Collector *collector, Input *input);

#endif
