/* A simulation's layers and terms: checked, and made ready for the kernel. */
#ifndef CENN_SOLVERS_DYNAMICS_TERMS_H
#define CENN_SOLVERS_DYNAMICS_TERMS_H

#include <cenn/dynamics.h>

#include "solvers/packing/strips.h"

typedef struct {
    cenn_term given;
    cenn_factor factors[CENN_MAX_FACTORS];
    size_t factor_count;
    PackedTerm packed; /* region/layers.c adds its planes */
    double lag;        /* the delay, in steps */
    ptrdiff_t first_map;
} Term;

/*
 * A layer's states take turns in a ring of slots: the next state, the present one, and as many past
 * ones as a delay needs. A ring of one slot is stepped in place. A method with several stages has
 * one more slot after the ring.
 */
typedef struct {
    double bias, rate; /* the rate is 1/τ */
    bool driven;       /* it needs a drive plane, as the bias is not its only constant term */
    ptrdiff_t history; /* how many steps back the longest delay reads this layer */
    ptrdiff_t first_slot, ring, slot_count;
} LayerPlan;

typedef struct {
    size_t layer_count, term_count;
    LayerPlan layers[CENN_MAX_SYSTEM_LAYERS];
    Term *terms;
    void *spare; /* the unused rest of the terms' memory */
    ptrdiff_t slot_count, map_count;
    Reach reach, input_reach; /* how far the terms read in the states, and in u */
    bool keeps_input;         /* a moving term reads u, so u needs a plane of its own */
    double longest_delay;
} System;

/* Returns a term with its factors. The simulation must have passed cenn_check_terms. */
static inline Term term_at(const cenn_simulation *s, size_t index)
{
    Term term = {.given = s->terms[index]};
    for (; s->products && term.factor_count < s->products[index].count; term.factor_count++)
        term.factors[term.factor_count] = s->products[index].factors[term.factor_count];
    return term;
}

/* Whether a term reads this signal, as its neighbour, its centre or a factor. */
static inline bool term_sees(const Term *term, cenn_signal signal)
{
    bool sees = term->given.neighbour == signal || term->given.centre == signal;
    for (size_t n = 0; n < term->factor_count; n++)
        sees |= term->factors[n].signal == signal;
    return sees;
}

/* A term moves if it reads a state or an output. Any other is constant, and part of the drive. */
static inline bool term_moves(const Term *term)
{
    return term_sees(term, CENN_SIGNAL_STATE) || term_sees(term, CENN_SIGNAL_OUTPUT);
}

static inline double delay_of(const cenn_term *term)
{
    return term->neighbour == CENN_SIGNAL_INPUT ? 0 : term->delay;
}

/* Whether a term is a plain template on its own layer's output or on the input, like A and B. */
static inline bool is_plain(const Term *term, size_t layer, cenn_signal signal)
{
    const cenn_term *t = &term->given;
    return t->neighbour == signal && t->to == layer &&
           (signal == CENN_SIGNAL_INPUT || t->source == layer) && !t->centre && !t->f.kind &&
           !t->times_v && !term->factor_count && delay_of(t) == 0;
}

static inline bool has_jumps(cenn_function f)
{
    return f.kind == CENN_FUNCTION_STEPS || f.kind == CENN_FUNCTION_OPEN_STEPS;
}

/* The slope from one point of a function to the next. */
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

/* The reach of a template's nonzero taps. It is 0 for an absent template. */
static inline Reach nonzero_reach(const cenn_plane *weights)
{
    const Reach own = reach_of(weights);
    Reach reach = {0, 0};
    for (ptrdiff_t l = -own.rows; weights->data && l <= own.rows; l++)
        for (ptrdiff_t m = -own.cols; m <= own.cols; m++)
            if (value_at(weights, (size_t)(own.rows + l), (size_t)(own.cols + m)) != 0)
                reach = wider_reach(reach, (Reach){max_index(l, -l), max_index(m, -m)});
    return reach;
}

static inline size_t count_layers(const cenn_simulation *s)
{
    return s->layers ? s->layer_count : 1;
}

static inline cenn_cell cell_model_of(const cenn_simulation *s, size_t layer)
{
    return s->layers ? s->layers[layer] : (cenn_cell){0, 1};
}

/* Returns one of several grids of `rows` rows that are stacked in one plane. */
static inline cenn_plane grid_in(const cenn_plane *stack, size_t rows, size_t index)
{
    const ptrdiff_t top = (ptrdiff_t)(index * rows);
    return view_of(stack, (Box){{top, top + (ptrdiff_t)rows}, box_of(stack).cols});
}

typedef struct {
    double low, high;
} Interval;

Interval cenn_extremes(const cenn_plane *plane);

/* Makes all the checks that need neither the grid nor the step. */
cenn_status cenn_check_terms(const cenn_simulation *simulation);

/* Makes room for all of the simulation's terms, and one more. False if out of memory. */
bool cenn_system_reserve(System *system, const cenn_simulation *simulation);

void cenn_system_add(System *system, Term term, cenn_type type, double step);

#endif
