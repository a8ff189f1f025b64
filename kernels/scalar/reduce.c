#include "kernels/scalar/sum.h"

static real add_cell(real sum, const void *plane, ptrdiff_t i, ptrdiff_t j)
{
    return sum + *cell(plane, i, j);
}

double KERNEL(mean)(const cenn_plane *plane)
{
    return sum_grid(plane, add_cell, plane) / (real)(plane->rows * plane->cols);
}

static real add_product(real sum, const void *context, ptrdiff_t i, ptrdiff_t j)
{
    const cenn_plane *pair = context;
    return multiply_add(*cell(&pair[0], i, j), *cell(&pair[1], i, j), sum);
}

double KERNEL(dot)(const cenn_plane *a, const cenn_plane *b)
{
    return sum_grid(a, add_product, (cenn_plane[]){*a, *b});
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
