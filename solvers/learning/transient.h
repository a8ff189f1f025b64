/*
 * An Euler run on packed planes that keeps its outputs, and backpropagation through it; see
 * kernels/packed/euler.h. The caller loads the planes, computes the drive, and reads the gradients.
 */
#ifndef CENN_SOLVERS_LEARNING_TRANSIENT_H
#define CENN_SOLVERS_LEARNING_TRANSIENT_H

#include "solvers/packing/ghosts.h"
#include "solvers/weights.h"

/* The planes, in the order of their memory. */
typedef enum {
    INPUT,
    DRIVE,
    STATE,
    RING,       /* 0, except in y's constant ghost cells, such as those of a fixed boundary */
    GRAD,       /* the loss's gradient with respect to the state; its constant ghost cells hold 0 */
    OTHER_GRAD, /* takes turns with GRAD; see `grad_at` */
    GRAD_DRIVE,
    ZEROS,  /* never written */
    OUTPUTS /* the first of the kept outputs; any planes after those are the caller's */
} Role;

typedef struct {
    const void *taps;
    ptrdiff_t k;
} Square;

typedef struct {
    Strips strips; /* under zero-flux, with twice the margin that the templates need */
    Square templates[LAYER_INPUTS];
    /*
     * If set, each lane is a network of its own, and each tap is a vector. Otherwise each lane has
     * some whole rows of one grid. A tap's gradient is then summed separately for each row, so that
     * no sum depends on the number of lanes.
     */
    bool per_lane;
    bool full_range;
    ptrdiff_t steps;
    double step, last_step, slope;

    /* cenn_transient_open sets the rest. */
    Ghosts ghosts, adjoint_ghosts;
    ptrdiff_t k; /* the side of the larger template */
    Reach fold;  /* the folded cells for A; see `folded_cells` */
    /*
     * A vector for each weight. It has one row if per_lane, or else one for each packed or folded
     * row.
     */
    cenn_plane tap_sums;
    cenn_plane step_sums;  /* the sums for A that the steps add up */
    const void *a_vectors; /* A, with a vector for each tap */
    void *memory;
} Transient;

/*
 * Allocates `planes` planes, and zeroes the sums and the planes before OUTPUTS. Returns false if
 * out of memory. Free `memory` afterwards.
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

/* Call this after going back through all steps. It completes GRAD_DRIVE, and sets the tap sums. */
void cenn_transient_finish(const Transient *t);

/* Writes u's gradient to `out`. Call it after cenn_transient_finish. */
void cenn_transient_input_gradient(const Transient *t, void *out);

/* Returns the plane that holds the state's gradient after `steps` steps. */
static inline Role grad_at(const Transient *t, ptrdiff_t steps)
{
    return (t->steps - steps) % 2 ? OTHER_GRAD : GRAD;
}

static inline void *plane_for(const Transient *t, ptrdiff_t role)
{
    return planes_after(&t->strips, first_plane(&t->strips, t->memory), role);
}

/* Returns where a plane's memory begins, ghost cells included. */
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

/*
 * Under a zero-flux boundary, a ghost cell is a copy of the edge, so its gradient is added to the
 * edge's. These are the folded cells, and this returns how deep they go.
 */
static inline Reach folded_cells(Boundaries boundaries, ptrdiff_t radius)
{
    return (Reach){boundaries.ends.kind == CENN_BOUNDARY_ZERO_FLUX ? radius : 0,
                   boundaries.sides.kind == CENN_BOUNDARY_ZERO_FLUX ? radius : 0};
}

#endif
