/* A simulation of the simple kind that the direct ways understand. */
#ifndef CENN_SOLVERS_SETTLE_NETWORK_H
#define CENN_SOLVERS_SETTLE_NETWORK_H

#include <cenn/kernels.h>
#include <cenn/settle.h>
#include <math.h>

#include "kernels/boundary.h"

/* A weight other than 0, on the neighbour so many rows down and columns to the east. */
typedef struct {
    ptrdiff_t down, east;
    double weight;
} Link;

typedef struct {
    int count;
    ptrdiff_t reach; /* of the farthest link, along either axis */
    double total;    /* Σ |weight| */
    Link links[CENN_MAX_K * CENN_MAX_K];
} Links;

/* One layer with τ = 1 and no mask, under Euler or a discrete method. */
typedef struct {
    const cenn_simulation *simulation;
    cenn_first_state start;
    double centre, bias;   /* A's own tap, and z */
    Links a, b;            /* A is without its centre */
    const cenn_term *term; /* NULL, or the only one */
    Links term_links;
    Boundaries boundaries;
    double step;
    double deadline; /* the time by which cells must have arrived; it may be infinite */
    double rounding; /* a speed below this may be lost in a step */
} Network;

/*
 * False if the simulation is of any other kind, or is not sound. cenn_simulate then has the word on
 * it. `grid` gives the size and type, and no cells.
 */
bool cenn_read_network(Network *network, const cenn_simulation *simulation, cenn_first_state start,
                       const cenn_plane *grid);

static inline bool starts_at_value(const Network *network)
{
    return !network->start.from_input && !network->start.picture.data;
}

/* The least speed at which a cell is sure to go so far by the deadline. */
static inline double speed_to_cover(const Network *network, double distance)
{
    const double time = network->deadline - network->step;
    return time > 0 ? distance / time : INFINITY;
}

#endif
