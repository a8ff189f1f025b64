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

#include "solvers/arena.h"

typedef struct {
    cenn_plane gather; /* windows × cells */
    cenn_plane spread; /* its transpose */
} LinearBasis;

static inline cenn_plane allocate_matrix(Arena *arena, size_t rows, size_t cols)
{
    return arena_plane(arena, CENN_F32, rows, cols);
}

typedef struct {
    double first, spacing, reach; /* in cells: the first peak, peak to peak, and peak to foot */
    bool averaging;               /* each window has a sum of 1; otherwise it has a peak of 1 */
} WindowShape;

static inline LinearBasis basis_of(Arena *arena, size_t windows, size_t cells, WindowShape shape)
{
    const LinearBasis basis = {allocate_matrix(arena, windows, cells),
                               allocate_matrix(arena, cells, windows)};
    for (size_t w = 0; w < windows && !arena->failed; w++) {
        double total = 0;
        for (size_t c = 0; c < cells; c++) {
            const double distance = fabs((double)c - shape.first - (double)w * shape.spacing);
            set_value(&basis.gather, w, c, fmax(0, 1 - distance / shape.reach));
            total += value_at(&basis.gather, w, c);
        }
        for (size_t c = 0; c < cells; c++) {
            const double height = value_at(&basis.gather, w, c) / (shape.averaging ? total : 1);
            set_value(&basis.gather, w, c, height);
            set_value(&basis.spread, c, w, height);
        }
    }
    return basis;
}

#endif
