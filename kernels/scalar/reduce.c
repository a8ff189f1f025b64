#include "kernels/scalar/sum.h"

static real add_cell(real sum, const void *plane, ptrdiff_t i, ptrdiff_t j)
{
    return sum + *cell(plane, i, j);
}

double KERNEL(mean)(const cenn_plane *plane)
{
    return sum_grid(plane, add_cell, plane) / (real)(plane->rows * plane->cols);
}

double KERNEL(largest)(const cenn_plane *plane)
{
    double largest = 0;
    for (ptrdiff_t i = 0; i < rows_of(plane); i++) {
        for (ptrdiff_t j = 0; j < cols_of(plane); j++) {
            const double size = fabs(*cell(plane, i, j));
            if (!(size <= largest))
                largest = isnan(size) ? INFINITY : size;
        }
    }
    return largest;
}
