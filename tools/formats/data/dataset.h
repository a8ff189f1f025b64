/* Labelled images, from a table, LIBSVM, IDX, .npy or a folder of pictures. */
#ifndef CENN_TOOLS_FORMATS_DATA_DATASET_H
#define CENN_TOOLS_FORMATS_DATA_DATASET_H

#include "tools/formats/data/types.h"

/* Reads a data set, which has at least one image. Exits the program on a fault. */
Dataset dataset_read(const char *path, DatasetLayout layout);

/* Fails if the pixels are on another scale than a model's, and warns if they only may be. */
void dataset_check_range(const Dataset *dataset, float from, float to);

/* The file's own shape, or else a square. Fails if there is none. */
void dataset_shape(const Dataset *dataset, size_t shape[2]);

void dataset_free(Dataset *dataset);

#endif
