/* The terms of <cenn/terms.h>, as the kernel takes them. */
#ifndef CENN_KERNELS_PACKED_TERM_H
#define CENN_KERNELS_PACKED_TERM_H

#include <stdbool.h>
#include <stddef.h>

typedef union {
    float f32;
    double f64;
} Number;

typedef struct {
    Number weight;
    int down, across;
} TermTap;

/* f(v) = slope · v + intercept, in the last piece with from < v, or else in the first. */
typedef struct {
    Number from, slope, intercept;
} Piece;

/*
 * What each tap adds to the sum. The first two forms are common special cases of the third, and
 * take only a cycle for each tap.
 */
typedef enum {
    FORM_LINEAR, /* weight · neighbour */
    FORM_ABOVE,  /* weight, where centre < neighbour */
    /* share · weight · f(v), for v = neighbour − centre; optionally times v, a map and factors. */
    FORM_PIECES
} TermForm;

/* A packed plane, as it is or clamped to ±1. */
typedef struct {
    const void *plane;
    bool clamped;
} TermSignal;

typedef struct {
    TermForm form;
    const TermTap *taps;
    const Piece *pieces;
    size_t tap_count, piece_count;
    TermSignal neighbour, centre; /* the centre's plane may be NULL */
    bool times_v;
    double share;
    /* NULL, or the first of the taps' maps. */
    const void *maps;
    ptrdiff_t map_spacing; /* vectors from one tap's map to the next */
    const TermSignal *factors;
    size_t factor_count;
} PackedTerm;

/* The terms of one layer, which replace a Motion's `a` and `y`. Their taps are added in order. */
typedef struct {
    const PackedTerm *terms;
    size_t count;
    double bias;     /* the drive, if the Motion's is NULL */
    double rate;     /* 1/τ, which multiplies a derivative and a step */
    bool full_range; /* x stops at ±1, and a derivative that points beyond is 0 */
    /* The number of steps after the first. If it is not 0, no term may see a neighbour's x. */
    int repeats;
    const void *taus; /* NULL, or a plane by which the rate is divided */
} TermSum;

#endif
