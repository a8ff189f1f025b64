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

/* What a tap adds. The first two are the common cases of the third, and take a cycle a tap. */
typedef enum {
    FORM_LINEAR, /* weight · neighbour */
    FORM_ABOVE,  /* weight, where centre < neighbour */
    FORM_PIECES  /* share · weight · f(v), times any of v, a map and some factors */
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
    const void *maps;      /* NULL, or the first tap's plane */
    ptrdiff_t map_spacing; /* in cells */
    const TermSignal *factors;
    size_t factor_count;
} PackedTerm;

/* One layer's sum, in place of a Motion's `a` and `y`. It is added up tap by tap, in order. */
typedef struct {
    const PackedTerm *terms;
    size_t count;
    double bias;      /* stands for a drive of NULL */
    double rate;      /* 1/τ, which multiplies a derivative and a step */
    bool full_range;  /* x stops at ±1, and a derivative that points beyond is 0 */
    int repeats;      /* further steps, each from the last. No term may then see a neighbour's x */
    const void *taus; /* NULL, or a plane by which the rate is divided */
} TermSum;

#endif
