/* A simulation's layers and terms: checked, and made ready for the kernel. */
#ifndef CENN_SOLVERS_DYNAMICS_TERMS_H
#define CENN_SOLVERS_DYNAMICS_TERMS_H

#include <cenn/dynamics.h>

#include "solvers/packing/strips.h"

typedef struct {
    cenn_term given;
    PackedTerm packed; /* without its planes */
    double lag;        /* the delay, in steps */
    ptrdiff_t first_map;
} Term;

/*
 * A layer's states take turns in a ring of slots: the next, the present, and as many past ones as a
 * delay needs. RK4 has one more slot after those.
 */
typedef struct {
    double bias, rate; /* 1/τ */
    bool driven;       /* by more than its bias and the moving terms */
    ptrdiff_t first_slot, history;
} LayerPlan;

typedef struct {
    size_t layer_count, term_count;
    LayerPlan layers[CENN_MAX_SYSTEM_LAYERS];
    Term *terms;
    void *spare; /* of their memory */
    ptrdiff_t slot_count, map_count;
    Reach reach, input_reach; /* into the states, and into u */
    bool keeps_input;         /* for a term that moves */
    double longest_delay;
} System;

static inline ptrdiff_t ring_of(const LayerPlan *layer)
{
    return layer->history + 2;
}

static inline ptrdiff_t count_slots(const LayerPlan *layer, const cenn_simulation *s)
{
    return ring_of(layer) + (s->method == CENN_METHOD_RK4);
}

/* One that does not is part of the drive. */
static inline bool term_moves(const cenn_term *term)
{
    return term->neighbour != CENN_SIGNAL_INPUT || term->centre > CENN_SIGNAL_INPUT;
}

static inline bool term_needs_input(const cenn_term *term)
{
    return term->neighbour == CENN_SIGNAL_INPUT || term->centre == CENN_SIGNAL_INPUT;
}

static inline double delay_of(const cenn_term *term)
{
    return term->neighbour == CENN_SIGNAL_INPUT ? 0 : term->delay;
}

/* Whether it is part of the layer's A, for the output, or of its B, for the input. */
static inline bool is_own_linear(const cenn_term *term, size_t layer, cenn_signal signal)
{
    return term->neighbour == signal && term->to == layer &&
           (signal == CENN_SIGNAL_INPUT || term->source == layer) && !term->centre &&
           !term->f.kind && !term->times_v && !term->maps.data && delay_of(term) == 0;
}

/* From a function's point to the next. */
static inline double slope_after(const double *point)
{
    return (point[3] - point[1]) / (point[2] - point[0]);
}

typedef struct {
    double sum, magnitude; /* Σ w and Σ |w| */
} Totals;

static inline Totals totals_of(const cenn_plane *weights)
{
    Totals totals = {0, 0};
    for (size_t l = 0; l < weights->rows; l++) {
        for (size_t m = 0; m < weights->cols; m++) {
            totals.sum += value_at(weights, l, m);
            totals.magnitude += fabs(value_at(weights, l, m));
        }
    }
    return totals;
}

static inline size_t count_layers(const cenn_simulation *s)
{
    return s->layers ? s->layer_count : 1;
}

static inline cenn_cell cell_of(const cenn_simulation *s, size_t layer)
{
    return s->layers ? s->layers[layer] : (cenn_cell){0, 1};
}

/* Grid `index` of those that stand one above the other. */
static inline cenn_plane grid_in(const cenn_plane *stack, size_t rows, size_t index)
{
    const ptrdiff_t top = (ptrdiff_t)(index * rows);
    return view_of(stack, (Box){{top, top + (ptrdiff_t)rows}, box_of(stack).cols});
}

/* All that can be told without the grid and the step. */
cenn_status cenn_check_terms(const cenn_simulation *simulation);

/* A layer's whole A or B, as a square. */
cenn_plane cenn_gather_taps(const cenn_simulation *simulation, size_t layer, cenn_signal signal,
                            double storage[CENN_MAX_K * CENN_MAX_K]);

/* Makes room for all of the simulation's terms, and one more. False if out of memory. */
bool cenn_system_reserve(System *system, const cenn_simulation *simulation);

void cenn_system_add(System *system, const cenn_term *given, cenn_type type, double step);

#endif
