/*
 * Overlapping triangular windows along one axis, as a matrix. Multiplying by it averages cells into
 * windows, and multiplying by its transpose interpolates between them.
 */
#ifndef CENN_SOLVERS_CLASSIFIER_TENTS_H
#define CENN_SOLVERS_CLASSIFIER_TENTS_H

#include <stdlib.h>

#include "solvers/views.h"

typedef struct {
    cenn_plane gather; /* windows × cells */
    cenn_plane spread; /* its transpose */
} Tents;

/* Its data is NULL if out of memory. */
static inline cenn_plane allocate_matrix(size_t rows, size_t cols)
{
    return cenn_plane_f32(calloc(rows * cols, sizeof(float)), rows, cols, (ptrdiff_t)cols);
}

typedef struct {
    double first, spacing, reach; /* in cells: the first peak, the next, and a peak to its foot */
    bool averaging;               /* each window sums to 1, rather than peak at 1 */
} TentShape;

static inline bool tents_init(Tents *tents, size_t windows, size_t cells, TentShape shape)
{
    *tents = (Tents){allocate_matrix(windows, cells), allocate_matrix(cells, windows)};
    if (!tents->gather.data || !tents->spread.data)
        return false;
    for (size_t w = 0; w < windows; w++) {
        double total = 0;
        for (size_t c = 0; c < cells; c++) {
            const double distance = fabs((double)c - shape.first - (double)w * shape.spacing);
            set_value(&tents->gather, w, c, fmax(0, 1 - distance / shape.reach));
            total += value_at(&tents->gather, w, c);
        }
        for (size_t c = 0; c < cells; c++) {
            const double height = value_at(&tents->gather, w, c) / (shape.averaging ? total : 1);
            set_value(&tents->gather, w, c, height);
            set_value(&tents->spread, c, w, height);
        }
    }
    return true;
}

static inline void tents_release(Tents *tents)
{
    free(tents->gather.data);
    free(tents->spread.data);
}

#endif
