/* Tables of one image a line: the USPS text format, CSV and TSV. */
#ifndef CENN_TOOLS_FORMATS_DATA_TABLE_H
#define CENN_TOOLS_FORMATS_DATA_TABLE_H

#include "tools/formats/data/collector.h"

/* `line` is the first row, and was read last. `heading` is the line above it, or NULL. */
void table_read(Collector *collector, Input *input, char *line, char *heading);

/* One label a line, for the images collected so far. */
void table_read_labels(Collector *collector, Input *input);

#endif
