/*
 * Takes a tile through a round of several steps while reading and writing memory only once.
 *
 * The tile is copied with a halo as wide as the round can be felt, so tiles are independent. A
 * sheet slides down it a band at a time, and each step trails the one before by its reach:
 *
 *     rows →   ......0000000000   loaded
 *              .....1111111111.   after one step
 *              ....2222222222..   after two, stored
 */
#ifndef CENN_SOLVERS_DYNAMICS_WAVE_H
#define CENN_SOLVERS_DYNAMICS_WAVE_H

#include "solvers/dynamics/activity.h"
#include "solvers/dynamics/sheet.h"

enum {
    MAX_HALO = PATCH_SIDE,
    BAND_UNIT = 16 /* rows and columns that suit every variant's blocks */
};

typedef struct {
    const Kernels *kernels;
    const cenn_simulation *simulation;
    const cenn_plane *source, *target; /* no target: measure only */
    const cenn_plane *drive;           /* NULL: the round is one "step" from u to the drive */
    int steps;
    double step;
    bool measure; /* the speed of each patch of the source */
    Activity *activity;
} Round;

/* Room for SHEET_PLANES planes, each of the given size. */
typedef struct {
    void *memory;
    size_t plane_bytes;
} Scratch;

/* The rows that a sheet holds besides its band. */
enum {
    CARRIED_ROWS = 2 * MAX_HALO
};

void cenn_wave_run(const Round *round, Box patches, Scratch scratch);

#endif
