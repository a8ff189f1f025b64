/*
 * Networks beyond one linear layer. The state of layer m follows
 *
 *     τₘ · dxₘ/dt = −xₘ + zₘ + Σ (the terms whose `to` is m)
 *     term[i,j]   = Σ w[l,k] · f(v),  or  Σ w[l,k] · f(v) · v  with `times_v`
 *     v           = neighbour[i+l, j+k] − centre[i,j]
 *
 * so A is the term (A, y), and B is (B, u). A fixed boundary value stands for u, x and y alike.
 * Several grids, such as the layers' states, stand one above the other in one plane.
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
    CENN_SIGNAL_NONE,  /* a centre of 0 */
    CENN_SIGNAL_INPUT, /* u, which all layers share */
    CENN_SIGNAL_STATE, /* x */
    CENN_SIGNAL_OUTPUT /* y = σ(x) */
} cenn_signal;

typedef enum cenn_function_kind {
    CENN_FUNCTION_NONE,       /* f(v) = v */
    CENN_FUNCTION_STEPS,      /* the q of the first point with v ≤ p, or else the last q */
    CENN_FUNCTION_OPEN_STEPS, /* the same with v < p */
    CENN_FUNCTION_LINES       /* through two points or more; the end segments go on for ever */
} cenn_function_kind;

typedef struct cenn_function {
    cenn_function_kind kind;
    size_t count;
    const double *points; /* p, q, p, q, ... with p ascending */
} cenn_function;

typedef struct cenn_term {
    cenn_plane weights; /* of either type; each side is odd and at most CENN_MAX_K */
    cenn_signal neighbour, centre;
    cenn_function f;
    int times_v;
    size_t source, to; /* the neighbour's layer and the centre's, counted from 0 */
    /*
     * The neighbour is as it was so long ago, and before t = 0 as it was at first. Between two
     * steps, the term is interpolated.
     */
    double delay;
    /* Optional: a grid for each weight, row by row, which multiplies it cell by cell. */
    cenn_plane maps;
} cenn_term;

/* A signal of one layer, at the centre and at the present time. */
typedef struct cenn_factor {
    cenn_signal signal;
    size_t layer; /* counted from 0; ignored for the input */
} cenn_factor;

/* What a term is multiplied by, as reactions and memristors need. A count of 0 is 1. */
typedef struct cenn_product {
    size_t count; /* at most CENN_MAX_FACTORS */
    const cenn_factor *factors;
} cenn_product;

/* The cells of one layer. */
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
