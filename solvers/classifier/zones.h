/* The Z×Z local averages of an output that a team's readout weighs, and their adjoint. */
#ifndef CENN_SOLVERS_CLASSIFIER_ZONES_H
#define CENN_SOLVERS_CLASSIFIER_ZONES_H

#include <cenn/classifier.h>

#include "solvers/batch/group.h"
#include "solvers/classifier/basis.h"

typedef struct {
    const Strips *group;
    LinearBasis down, across;
    Range rows[CENN_MAX_ZONES]; /* those that each band weighs at all */
    cenn_plane bands;           /* Z rows of cells, averaged down the columns alone */
    cenn_plane cells;           /* Z × Z */
} Zones;

/* False if out of memory. Release it either way. */
bool cenn_zones_init(Zones *zones, const Strips *group, size_t count);

void cenn_zones_release(Zones *zones);

/* Each lane's averages are one row of Z² in a batch. */
void cenn_zones_gather(const Zones *zones, const void *plane, const cenn_batch *rows);
void cenn_zones_spread(const Zones *zones, const cenn_batch *rows, void *plane);

#endif
