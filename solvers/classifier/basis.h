/*
 * A matrix of overlapping triangular windows along one axis. Multiplying by it averages the cells
 * under each window, and multiplying by its transpose interpolates between the windows.
 *
 *         /\  /\  /\
 *        /  \/  \/  \
 *       /   /\  /\   \
 *      . . . . . . . . .   cells
 */
#ifndef CENN_SOLVERS_CLASSIFIER_BASIS_H
#define CENN_SOLVERS_CLASSIFIER_BASIS_H

#include <stdlib.h>

#include "dispatch/runtime/os.h"
#include "solvers/views.h"

typedef struct {
    cenn_plane gather; /* windows × cells */
    cenn_plane spread; /* its transpose */
} LinearBasis;

/* Zeros, aligned for packed cells. It may be empty, and its data is NULL only if out of memory. */
static inline cenn_plane allocate_matrix(size_t rows, size_t cols)
{
    const size_t bytes = (rows * cols * sizeof(float) / MAX_VECTOR_BYTES + 1) * MAX_VECTOR_BYTES;
    float *data = cenn_os_aligned_alloc(MAX_VECTOR_BYTES, bytes);
    if (data)
        memset(data, 0, bytes);
    return cenn_plane_f32(data, rows, cols, (ptrdiff_t)cols);
}

static inline void release_matrix(const cenn_plane *matrix)
{
    cenn_os_aligned_free(matrix->data);
}

typedef struct {
    double first, spacing, reach; /* in cells: the first peak, peak to peak, and peak to foot */
    bool averaging;               /* each window has a sum of 1; otherwise it has a peak of 1 */
} WindowShape;

static inline bool basis_init(LinearBasis *basis, size_t windows, size_t cells, WindowShape shape)
{
    *basis = (LinearBasis){allocate_matrix(windows, cells), allocate_matrix(cells, windows)};
    if (!basis->gather.data || !basis->spread.data)
        return false;
    for (size_t w = 0; w < windows; w++) {
        double total = 0;
        for (size_t c = 0; c < cells; c++) {
            const double distance = fabs((double)c - shape.first - (double)w * shape.spacing);
            set_value(&basis->gather, w, c, fmax(0, 1 - distance / shape.reach));
            total += value_at(&basis->gather, w, c);
        }
        for (size_t c = 0; c < cells; c++) {
            const double height = value_at(&basis->gather, w, c) / (shape.averaging ? total : 1);
            set_value(&basis->gather, w, c, height);
            set_value(&basis->spread, c, w, height);
        }
    }
    return true;
}

static inline void basis_release(LinearBasis *basis)
{
    release_matrix(&basis->gather);
    release_matrix(&basis->spread);
}

#endif
