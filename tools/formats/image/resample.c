#include "tools/formats/image/resample.h"

#include <math.h>

/* The share of new pixel `to` that old pixel `from` covers, along one axis. */
static double overlap(size_t to, size_t new_size, size_t from, size_t old_size)
{
    const double begin = fmax((double)(to * old_size), (double)(from * new_size));
    const double end = fmin((double)((to + 1) * old_size), (double)((from + 1) * new_size));
    return (end - begin) / (double)old_size;
}

void resample(const float *image, const size_t shape[2], const size_t grid[2], float *out)
{
    for (size_t i = 0; i < grid[0]; i++) {
        for (size_t j = 0; j < grid[1]; j++) {
            double sum = 0;
            for (size_t y = i * shape[0] / grid[0]; y * grid[0] < (i + 1) * shape[0]; y++)
                for (size_t x = j * shape[1] / grid[1]; x * grid[1] < (j + 1) * shape[1]; x++)
                    sum += overlap(i, grid[0], y, shape[0]) * overlap(j, grid[1], x, shape[1]) *
                           image[y * shape[1] + x];
            *out++ = (float)sum;
        }
    }
}

void transpose(const float *image, size_t rows, size_t cols, float *out)
{
    for (size_t j = 0; j < cols; j++)
        for (size_t i = 0; i < rows; i++)
            *out++ = image[i * cols + j];
}
