/* A simulation of the simple kind that the direct ways understand. */
#ifndef CENN_SOLVERS_SETTLE_NETWORK_H
#define CENN_SOLVERS_SETTLE_NETWORK_H

#include <cenn/settle.h>

#include "solvers/dynamics/settings.h"

/* A nonzero tap, with the offset of the neighbour that it weighs. */
typedef struct {
    ptrdiff_t down, east;
    double weight;
} Link;

typedef struct {
    int count;
    ptrdiff_t reach; /* the distance of the farthest link, along either axis */
    double total;    /* Σ |weight| */
    Link links[CENN_MAX_K * CENN_MAX_K];
} Links;

/* One layer with τ = 1 and no mask, under Euler or a discrete method. */
typedef struct {
    const cenn_simulation *simulation;
    cenn_first_state start;
    double centre, bias;   /* A's centre tap, and z */
    Links a, b;            /* `a` leaves out the centre */
    const cenn_term *term; /* the only term, or NULL */
    Links term_links;
    Boundaries boundaries;
    double step;
    double deadline; /* the time by which cells must have arrived; it may be infinite */
    double rounding; /* a speed below this may be lost in a step */
} SimpleNetwork;

/*
 * Returns false if the simulation is of any other kind, or is invalid. It then goes to
 * cenn_simulate, which reports any error. `grid` gives only the size and the type.
 */
bool cenn_read_network(SimpleNetwork *network, const cenn_simulation *simulation,
                       cenn_first_state start, const cenn_plane *grid);

static inline bool starts_at_value(const SimpleNetwork *network)
{
    return !network->start.from_input && !network->start.picture.data;
}

/* The least speed at which a cell is sure to cover `distance` by the deadline. */
static inline double speed_to_cover(const SimpleNetwork *network, double distance)
{
    const double time = network->deadline - network->step;
    return time > 0 ? distance / time : INFINITY;
}

#endif
