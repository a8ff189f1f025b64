/*
 * The packed layout. A packed plane is a two-dimensional array of aligned vectors. Each lane holds
 * a grid of its own, such as one strip of a larger grid, and vector (i, j) holds cell (i, j) of all
 * those grids. Ghost cells around each grid hold whatever lies beyond its edges. Every neighbour is
 * then one aligned load at a fixed offset, with no shuffle and no special case for the edges.
 *
 * A row of twelve cells, a to l, packed as three strips:
 *
 *     vector    −1    0  1  2  3    4
 *     lane 0     · |  a  b  c  d |  e      vectors −1 and 4 hold ghost cells:
 *     lane 1     d |  e  f  g  h |  i      copies from the next strip,
 *     lane 2     h |  i  j  k  l |  ·      or the boundary (·)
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

/*
 * The shape, in vectors, that all packed planes of a call share. A plane is passed as a pointer to
 * its vector (0, 0).
 */
typedef struct {
    ptrdiff_t rows, cols, stride;
} Shape;

/* Where each lane's grid lies in the caller's memory. The grids may overlap. */
typedef struct {
    void *grids[MAX_LANES];
    ptrdiff_t stride;
} LaneGrids;

/* Bit t stands for lane t. */
typedef uint16_t LaneSet;

/* Fills some lanes of a vector of ghost cells from lanes of another vector. */
typedef struct {
    /* For each 32-bit word of the ghost vector, the source's word to copy, or −1 to keep it. */
    int32_t words[MAX_VECTOR_BYTES / 4];
    ptrdiff_t ghost, source; /* offsets, in vectors */
} GhostCopy;

typedef enum {
    MOTION_SUM,        /* s = drive + a ⋆ y */
    MOTION_DERIVATIVE, /* s − x */
    MOTION_EULER       /* x + step · (s − x) */
} MotionResult;

/* The operands of a step. `out` may be the same plane as any other that no tap reads. */
typedef struct {
    Shape shape;
    const cenn_plane *a; /* any odd size each way; zero taps are skipped */
    double step;
    const void *x, *drive;
    /*
     * The outputs that the taps see. If it is NULL, they see clamp(x, −1, 1), ghost cells included,
     * and `a` must be at most 3×3.
     */
    const void *y;
    /* NULL, or a mask. Where the mask is not 0, x stays as it is and its derivative is 0. */
    const void *frozen;
    void *out;
    /*
     * These need a `y` of NULL. If `link` is not 0, `drive` points to another layer's state, and
     * the drive that is used is bias + link · clamp(that state, −1, 1).
     */
    double link, bias;
} Motion;

/*
 * The classic Runge–Kutta method. rk4_weight is the factor of a stage's derivative in the result,
 * and rk4_advance is how far along that derivative the next stage is evaluated.
 */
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
