#ifndef CENN_TOOLS_FORMATS_IMAGE_RESAMPLE_H
#define CENN_TOOLS_FORMATS_IMAGE_RESAMPLE_H

#include <stddef.h>

/* Each pixel of `out`, whose shape is `grid`, is the mean of the area of `image` that it covers. */
void resample(const float *image, const size_t shape[2], const size_t grid[2], float *out);

/* `out` gets `cols` rows. */
void transpose(const float *image, size_t rows, size_t cols, float *out);

#endif
