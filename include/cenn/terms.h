/*
 * Networks with several layers, nonlinear templates or delays. The state of layer m follows
 *
 *     τₘ · dxₘ/dt = −xₘ + zₘ + Σ (the terms whose `to` is m)
 *     term[i,j]   = Σ w[l,k] · f(v),  or  Σ w[l,k] · f(v) · v  with `times_v`
 *     v           = neighbour[i+l, j+k] − centre[i,j]
 *
 * where `neighbour` and `centre` are each one of the signals u, x and y. The usual A is a term
 * whose neighbour is y, with no centre and no f, and B is the same on u. A fixed boundary value
 * applies to all three signals. Several grids, such as the layers' states, are stacked one above
 * the other in one plane.
 */
#ifndef CENN_TERMS_H
#define CENN_TERMS_H

#include "plane.h"

#define CENN_MAX_SYSTEM_LAYERS 8
#define CENN_MAX_TERMS 64
#define CENN_MAX_POINTS 64
#define CENN_MAX_FACTORS 4
#define CENN_MAX_DELAY_STEPS 4096

typedef enum cenn_signal {
    CENN_SIGNAL_NONE,  /* for a term that subtracts no centre */
    CENN_SIGNAL_INPUT, /* u, which all layers share */
    CENN_SIGNAL_STATE, /* x */
    CENN_SIGNAL_OUTPUT /* y = σ(x) */
} cenn_signal;

typedef enum cenn_function_kind {
    CENN_FUNCTION_NONE,       /* f(v) = v */
    CENN_FUNCTION_STEPS,      /* the q of the first point with v ≤ p, or else the last q */
    CENN_FUNCTION_OPEN_STEPS, /* the same with v < p */
    CENN_FUNCTION_LINES       /* straight lines through 2 or more points, extended at both ends */
} cenn_function_kind;

/* A step function or a piecewise-linear function, given by `count` points (p, q). */
typedef struct cenn_function {
    cenn_function_kind kind;
    size_t count;
    const double *points; /* p, q, p, q, ... with p ascending */
} cenn_function;

typedef struct cenn_term {
    cenn_plane weights; /* f32 or f64; each side is odd and at most CENN_MAX_K */
    cenn_signal neighbour, centre;
    cenn_function f;
    int times_v;
    size_t source, to; /* the layers of the neighbour and of the centre, counted from 0 */
    /*
     * The term reads the neighbour as it was this long ago. Before t = 0, a signal has its initial
     * value. Between two steps, the term is interpolated.
     */
    double delay;
    /* Optional. For each weight in row order, a grid that multiplies it cell by cell. */
    cenn_plane maps;
} cenn_term;

/* A factor is the present value of one layer's signal at the centre cell. */
typedef struct cenn_factor {
    cenn_signal signal;
    size_t layer; /* counted from 0; ignored for the input */
} cenn_factor;

/* The factors that multiply a term, as reactions and memristors need. The count may be 0. */
typedef struct cenn_product {
    size_t count; /* at most CENN_MAX_FACTORS */
    const cenn_factor *factors;
} cenn_product;

/* The cell model of one layer: its bias z and its time constant τ. */
typedef struct cenn_cell {
    double bias, tau; /* the discrete methods ignore τ */
} cenn_cell;

typedef enum cenn_output {
    CENN_OUTPUT_CLAMP,      /* σ(x) = clamp(x, −1, 1) */
    CENN_OUTPUT_FULL_RANGE, /* the same, and each step clamps x itself */
    CENN_OUTPUT_SIGN,
    CENN_OUTPUT_TANH /* needs SLEEF */
} cenn_output;

#endif
