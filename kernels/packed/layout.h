/*
 * The packed layout. A cell is one whole, aligned vector, and each lane belongs to a grid of its
 * own, such as one strip of a larger grid. Every neighbour is then a load at a fixed offset, and a
 * ring of ghost cells stands for whatever lies beyond the edges:
 *
 *     a b c d e f g h i j k l     a row of the caller's, in three strips
 *
 *     lane 0    · | a b c d | e
 *     lane 1    d | e f g h | i   four cells, and a ghost cell on each side
 *     lane 2    h | i j k l | ·
 */
#ifndef CENN_KERNELS_PACKED_LAYOUT_H
#define CENN_KERNELS_PACKED_LAYOUT_H

#include <cenn/dynamics.h>
#include <stdint.h>

#include "kernels/packed/term.h"

enum {
    MAX_LANES = 16,
    MAX_VECTOR_BYTES = 64
};

/* Of all packed planes in a call. It counts cells, and a plane is a pointer to its cell (0, 0). */
typedef struct {
    ptrdiff_t rows, cols, stride;
} Shape;

/* Where each lane's grid lies in plain memory. They may overlap. */
typedef struct {
    void *grids[MAX_LANES];
    ptrdiff_t stride;
} LaneGrids;

typedef uint16_t LaneSet;

/* Gives some lanes of a ghost cell their values, from lanes of another cell. */
typedef struct {
    /* For each 32-bit word of the ghost: the word of the source that it takes, or −1 to stay. */
    int32_t words[MAX_VECTOR_BYTES / 4];
    ptrdiff_t ghost, source; /* offsets, in cells */
} GhostCopy;

typedef enum {
    MOTION_SUM,        /* s = drive + a ⋆ y */
    MOTION_DERIVATIVE, /* s − x */
    MOTION_EULER       /* x + step · (s − x) */
} MotionResult;

/* The operands of a step. `out` may be any of the others whose neighbours are not read. */
typedef struct {
    Shape shape;
    const cenn_plane *a; /* any odd size each way; zero taps are skipped */
    double step;
    const void *x, *drive;
    /*
     * The outputs that the taps see. NULL stands for clamp(x, −1, 1), ghost cells included, and
     * needs an `a` of at most 3×3.
     */
    const void *y;
    const void *frozen; /* may be NULL. Where it is not 0, x stays, and its derivative is 0 */
    void *out;
    /*
     * Only without y. If `link` is not 0, `drive` is another layer's state, and stands for
     * bias + link · clamp(drive, −1, 1).
     */
    double link, bias;
} Motion;

/* The classic Runge-Kutta method: each stage's share of the step, and where the next one looks. */
enum {
    RK4_STAGES = 4
};

static inline double rk4_weight(double step, int stage)
{
    return stage == 0 || stage == 3 ? step / 6 : step / 3;
}

static inline double rk4_advance(double step, int stage)
{
    return stage < 2 ? step / 2 : step;
}

#endif
