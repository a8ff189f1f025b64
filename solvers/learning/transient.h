/*
 * An Euler run on packed planes that keeps its outputs, and the recursion back through it; see
 * kernels/packed/euler.h. The caller loads the planes, makes the drive, and reads the gradients.
 */
#ifndef CENN_SOLVERS_LEARNING_TRANSIENT_H
#define CENN_SOLVERS_LEARNING_TRANSIENT_H

#include "solvers/packing/ghosts.h"
#include "solvers/packing/planes.h"
#include "solvers/weights.h"

/* The planes, in the order of their memory. */
typedef enum {
    INPUT,
    DRIVE,
    STATE,
    RING, /* 0, but for the ghost cells of y that are never copied, such as a fixed boundary's */
    GRAD, /* the loss's gradient by the state. Its ghost cells hold 0 where they are not copied */
    OTHER_GRAD, /* takes turns with GRAD; see `grad_at` */
    GRAD_DRIVE,
    ZEROS,  /* never written */
    OUTPUTS /* before each step that is kept, and after the last. Any later ones are the caller's */
} Role;

typedef struct {
    const void *taps;
    ptrdiff_t k;
} Square;

typedef struct {
    Strips strips; /* under zero-flux, with twice the margin that the templates need */
    Square templates[LAYER_INPUTS];
    /*
     * Each lane is a network of its own, and each tap is a cell. Otherwise the lanes share one grid
     * by whole rows, and a tap's gradient is summed for each row apart, so that no sum depends on
     * how many lanes there are.
     */
    bool per_lane;
    bool full_range;
    ptrdiff_t steps;
    double step, last_step, slope;

    /* cenn_transient_open sets the rest. */
    Ghosts ghosts, adjoint_ghosts;
    ptrdiff_t k; /* of the larger template */
    Reach fold;  /* of A; see `folded_cells` */
    /* A layer's weights, as cells: once per_lane, or else for each row and each folded row. */
    cenn_plane tap_sums;
    cenn_plane step_sums; /* A's, as the steps leave them */
    const void *a_cells;  /* A, with a cell for each tap */
    void *memory;
} Transient;

/*
 * Allocates so many planes, and zeroes the sums and the planes before the outputs. False if out
 * of memory. Free `memory` afterwards.
 */
bool cenn_transient_open(Transient *t, Boundaries boundaries, ptrdiff_t planes);

/* Zeroes the tap sums and the step sums, for another run. */
void cenn_transient_clear_sums(const Transient *t);

/* Advances the state. Unless it `keeps` the outputs, they take turns in two planes. */
void cenn_transient_forward(const Transient *t, Range steps, bool keeps);

/*
 * Takes the gradient back through steps that were kept, from grad_at(steps.to) to
 * grad_at(steps.from). It adds to GRAD_DRIVE and to the step sums.
 */
void cenn_transient_backward(const Transient *t, Range steps);

/* After the way back through all steps, completes GRAD_DRIVE and sets the tap sums. */
void cenn_transient_finish(const Transient *t);

/* After that, puts u's gradient in `out`. */
void cenn_transient_input_gradient(const Transient *t, void *out);

/* The plane that has the gradient by the state after so many steps. */
static inline Role grad_at(const Transient *t, ptrdiff_t steps)
{
    return (t->steps - steps) % 2 ? OTHER_GRAD : GRAD;
}

static inline void *plane_for(const Transient *t, ptrdiff_t role)
{
    return planes_after(&t->strips, first_plane(&t->strips, t->memory), role);
}

/* A plane with its ghost cells. */
static inline void *memory_for(const Transient *t, ptrdiff_t role)
{
    return planes_after(&t->strips, t->memory, role);
}

/* The sums of one piece of the weights, with its taps end to end in each row of `tap_sums`. */
static inline cenn_plane sums_of_piece(const Transient *t, int piece)
{
    const ptrdiff_t k = piece < LAYER_INPUTS ? t->templates[piece].k : 1, lanes = t->strips.lanes;
    const Range cols = shifted((Range){0, k * k * lanes}, piece_offset(t->k * t->k, piece) * lanes);
    return view_of(&t->tap_sums, (Box){box_of(&t->tap_sums).rows, cols});
}

/* Under zero-flux, the cells beyond an edge are the edge, and pass their sums on to it. */
static inline Reach folded_cells(Boundaries boundaries, ptrdiff_t radius)
{
    return (Reach){boundaries.ends.kind == CENN_BOUNDARY_ZERO_FLUX ? radius : 0,
                   boundaries.sides.kind == CENN_BOUNDARY_ZERO_FLUX ? radius : 0};
}

#endif
