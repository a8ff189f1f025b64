#include "kernels/scalar/sum.h"

static real add_cell(real sum, const void *plane, ptrdiff_t i, ptrdiff_t j)
{
    return sum + *cell(plane, i, j);
}

double KERNEL(mean)(const cenn_plane *plane)
{
    return sum_grid(plane, add_cell, plane) / (real)(plane->rows * plane->cols);
}
