/* The packed kernels' rows. Each call covers the whole grid once. */
#ifndef CENN_BENCH_KERNELS_PACKED_H
#define CENN_BENCH_KERNELS_PACKED_H

#include "bench/kernels/operands.h"
#include "solvers/packing/ghosts.h"

struct Packing {
    Strips strips;
    Range rows;
    Ghosts ghosts;
    Motion motion; /* from y under the drive u, with the outputs only where the kernel needs them */
    void *spare;   /* a fourth plane */
    void *taps, *tap_sums; /* K×K cells each */
    LaneSet *changes;
    void *memory;
};

/* Packs the operands' grids. Returns false if out of memory. */
bool packing_create(Operands *operands);

void packing_destroy(Operands *operands);

#endif
