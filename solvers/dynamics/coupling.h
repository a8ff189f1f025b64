/* How a network's cells drive each other, as far as that decides the length of a step. */
#ifndef CENN_SOLVERS_DYNAMICS_COUPLING_H
#define CENN_SOLVERS_DYNAMICS_COUPLING_H

#include <complex.h>

#include "solvers/dynamics/settings.h"

#define USUAL_STEP 0.25

/* A term, with the range of each weight over the cells. */
typedef struct {
    Term term;
    Interval *weights;
    size_t weight_count;
} CouplingTerm;

typedef struct {
    cenn_simulation simulation;
    double taus[CENN_MAX_SYSTEM_LAYERS]; /* the smallest τ of each layer */
    CouplingTerm *links;                 /* A, and the terms that depend on the states */
    size_t layer_count, link_count;
} Coupling;

/* The longest step that the oscillating waves allow, and whether any fixed step is in doubt. */
typedef struct {
    double limit;
    bool doubtful;
} Rotation;

Rotation cenn_find_rotation(const Coupling *coupling);

/* The least and the greatest slope of f(v), or of f(v) · v within |v| ≤ 2. */
Interval cenn_slopes(const cenn_term *term);

static inline double magnitude_of(Interval range)
{
    return fmax(fabs(range.low), fabs(range.high));
}

static inline double middle_of(Interval range)
{
    return range.low / 2 + range.high / 2;
}

/*
 * A point on the unit circle. Rotating these needs no libm, so every platform gets the same step.
 */
typedef double complex Angle;

static inline Angle half_of(Angle angle)
{
    const double cos = sqrt((1 + creal(angle)) / 2);
    return cos + cimag(angle) / (2 * cos) * I;
}

static inline Angle multiple_of(Angle angle, ptrdiff_t count)
{
    Angle total = 1;
    for (ptrdiff_t n = max_index(count, -count); n > 0; n--)
        total *= angle;
    return count < 0 ? conj(total) : total;
}

/* Checks a template for the calls that take a simulation without any grid. */
static inline cenn_status check_template_alone(const cenn_plane *a)
{
    Checks checks;
    start_checks(&checks, a, false);
    check_square(&checks, a, a->rows);
    return checks.status || is_finite_plane(a) ? checks.status : CENN_ERROR_NOT_FINITE;
}

#endif
