/* A template under trial, held as its free parameters. */
#ifndef CENN_SOLVERS_LEARNING_CANDIDATE_H
#define CENN_SOLVERS_LEARNING_CANDIDATE_H

#include <cenn/learning.h>
#include <stdlib.h>

#include "solvers/views.h"
#include "solvers/weights.h"

enum {
    MAX_TAPS = CENN_MAX_LEARNED_TAPS,
    MAX_PARAMETERS = LAYER_INPUTS * MAX_TAPS + 1
};

/* An orbit is a set of taps that the symmetry makes equal. Orbit 0 is the centre. */
typedef struct {
    cenn_symmetry symmetry;
    int radius, k, orbits;
    uint8_t orbit_of[MAX_TAPS], sizes[MAX_TAPS];
} Ties;

typedef struct {
    cenn_start kind;
    double value;
} FirstState;

typedef struct {
    Ties ties;
    FirstState start;
    cenn_boundary boundary;
    double w[MAX_PARAMETERS]; /* in the order of weights.h, with one entry for each orbit */
} Candidate;

/* The offset that stands for the whole orbit of (l, m), as an index into a 7×7 table. */
static inline int orbit_key(cenn_symmetry symmetry, int l, int m)
{
    const bool isotropic = symmetry == CENN_SYMMETRY_ISOTROPIC;
    const int down = isotropic || symmetry == CENN_SYMMETRY_UP_DOWN ? abs(l) : l,
              across = isotropic || symmetry == CENN_SYMMETRY_LEFT_RIGHT ? abs(m) : m;
    const int key = isotropic && down > across ? 7 * across + down : 7 * down + across;
    return MAX_TAPS / 2 + (symmetry == CENN_SYMMETRY_POINT ? abs(key) : key);
}

static inline Ties ties_of(cenn_symmetry symmetry, int radius)
{
    Ties ties = {symmetry, radius, 2 * radius + 1, .orbits = 1};
    uint8_t orbit_of_key[MAX_TAPS] = {0};
    for (int tap = 0; tap < ties.k * ties.k; tap++) {
        const int key = orbit_key(symmetry, tap / ties.k - radius, tap % ties.k - radius);
        if (key != MAX_TAPS / 2 && !orbit_of_key[key])
            orbit_of_key[key] = (uint8_t)ties.orbits++;
        ties.orbit_of[tap] = orbit_of_key[key];
        ties.sizes[orbit_of_key[key]]++;
    }
    return ties;
}

static inline int bias_index(const Ties *ties)
{
    return (int)piece_offset(ties->orbits, PIECE_BIAS);
}

/* Returns the parameter that sets a tap. `tap` counts through A, B and the bias, row by row. */
static inline int parameter_of(const Ties *ties, int tap)
{
    const int count = ties->k * ties->k, piece = tap / count;
    return (int)piece_offset(ties->orbits, piece) +
           (piece == PIECE_BIAS ? 0 : ties->orbit_of[tap % count]);
}

static inline int tap_count(const Ties *ties)
{
    return (int)layer_length((ptrdiff_t)ties->k * ties->k);
}

/* The same network, with every tap free. */
static inline Candidate untied(const Candidate *tied)
{
    Candidate loose = *tied;
    loose.ties = ties_of(CENN_SYMMETRY_NONE, tied->ties.radius);
    for (int tap = 0; tap < tap_count(&tied->ties); tap++)
        loose.w[parameter_of(&loose.ties, tap)] = tied->w[parameter_of(&tied->ties, tap)];
    return loose;
}

/* Counts the nonzero parameters, apart from the bias and A's centre. */
static inline int complexity_of(const Candidate *c)
{
    int count = 0;
    for (int p = 1; p < bias_index(&c->ties); p++)
        count += c->w[p] != 0;
    return count;
}

/* Rounds to the nearest multiple of 1 / `parts`, and never to −0. */
static inline double rounded(double value, double parts)
{
    return round(value * parts) / parts + 0.0;
}

#endif
