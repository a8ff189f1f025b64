/*
 * A team's readout sees each output through Z×Z zones, which are local averages under overlapping
 * windows (see basis.h). They are taken in two steps, and the adjoint reverses them:
 *
 *     output                 bands                  averages
 *     . . . . . .    down                 across
 *     . . . . . .    --->    . . . . . .    --->    . .
 *     . . . . . .            . . . . . .            . .
 *     . . . . . .
 */
#ifndef CENN_SOLVERS_CLASSIFIER_ZONES_H
#define CENN_SOLVERS_CLASSIFIER_ZONES_H

#include <cenn/classifier.h>

#include "solvers/batch/group.h"
#include "solvers/classifier/basis.h"

typedef struct {
    const Strips *group;
    LinearBasis down, across;
    Range rows[CENN_MAX_ZONES]; /* the rows in which each band's window is not 0 */
    cenn_plane bands;           /* Z rows of vectors, averaged only down the columns */
    cenn_plane averages;        /* Z × Z vectors */
} Zones;

void cenn_zones_init(Zones *zones, Arena *arena, const Strips *group, size_t count);

/* `rows` has a row of Z² averages for each lane. Spreading is the adjoint of gathering. */
void cenn_zones_gather(const Zones *zones, const void *plane, const cenn_batch *rows);
void cenn_zones_spread(const Zones *zones, const cenn_batch *rows, void *plane);

#endif
