/*
 * How long a step may be. Where cells are not saturated, a wave of frequency ω changes at the rate
 * Â(ω) − 1, for A's Fourier symbol Â. Saturated cells decay at the rate −1.
 */
#include "solvers/dynamics/settings.h"
#include "solvers/views.h"

#define USUAL_STEP 0.25
#define EULER_INTERVAL 2.0 /* of the negative real axis, on which the method is stable */
#define RK4_INTERVAL 2.785

enum {
    REFINEMENTS = 12
};

/* A point on the unit circle. Turning these needs no libm, so every platform gets the same step. */
typedef struct {
    double cos, sin;
} Angle;

static Angle sum_of(Angle a, Angle b)
{
    return (Angle){a.cos * b.cos - a.sin * b.sin, a.sin * b.cos + a.cos * b.sin};
}

static Angle times(Angle a, ptrdiff_t count)
{
    Angle total = {1, 0};
    for (a.sin = count < 0 ? -a.sin : a.sin; count; count += count < 0 ? 1 : -1)
        total = sum_of(total, a);
    return total;
}

static Angle half_of(Angle a)
{
    const double cos = sqrt((1 + a.cos) / 2);
    return (Angle){cos, a.sin / (2 * cos)};
}

typedef struct {
    Angle down, across;
    double symbol; /* its real part */
} Wave;

static Wave wave_of(const cenn_plane *a, Angle down, Angle across)
{
    Wave wave = {down, across, 0};
    Angle row =
        sum_of(times(down, -(ptrdiff_t)(a->rows / 2)), times(across, -(ptrdiff_t)(a->cols / 2)));
    for (size_t l = 0; l < a->rows; l++, row = sum_of(row, down)) {
        Angle phase = row;
        for (size_t m = 0; m < a->cols; m++, phase = sum_of(phase, across))
            wave.symbol += value_at(a, l, m) * phase.cos;
    }
    return wave;
}

/* The lowest of the waves that are up to `reach` spacings from `centre`, each way. */
static Wave lowest_around(const cenn_plane *a, Wave centre, Angle spacing, ptrdiff_t reach)
{
    Wave lowest = centre;
    const Angle back = times(spacing, -reach);
    Angle down = sum_of(centre.down, back);
    for (ptrdiff_t i = -reach; i <= reach; i++, down = sum_of(down, spacing)) {
        Angle across = sum_of(centre.across, back);
        for (ptrdiff_t j = -reach; j <= reach; j++, across = sum_of(across, spacing)) {
            const Wave wave = wave_of(a, down, across);
            lowest = wave.symbol < lowest.symbol ? wave : lowest;
        }
    }
    return lowest;
}

/* Samples the symbol's shortest period eight times or more, and closes in on the lowest sample. */
static double least_symbol(const cenn_plane *a)
{
    Angle spacing = {0, 1};
    ptrdiff_t half_turn = 2;
    for (; half_turn < 4 * (ptrdiff_t)(a->rows / 2); half_turn *= 2)
        spacing = half_of(spacing);
    Wave lowest = lowest_around(a, wave_of(a, (Angle){1, 0}, (Angle){1, 0}), spacing, half_turn);
    for (int round = 0; round < REFINEMENTS; round++) {
        spacing = half_of(spacing);
        lowest = lowest_around(a, lowest, spacing, 1);
    }
    return lowest.symbol;
}

cenn_status cenn_step_limit(const cenn_simulation *simulation, double *limit)
{
    cenn_simulation s = CENN_SIMULATION_INIT;
    if (!limit || !adopt_options(&s, simulation) || !is_method(s.method))
        return CENN_ERROR_ARGUMENT;
    if (s.a.data) {
        Checks checks;
        start_checks(&checks, &s.a, false);
        check_template(&checks, &s.a, s.a.rows);
        if (checks.status)
            return checks.status;
        if (!is_finite_plane(&s.a))
            return CENN_ERROR_NOT_FINITE;
    }
    const double fastest_decay = 1 - (s.a.data ? fmin(least_symbol(&s.a), 0) : 0);
    *limit = is_discrete(s.method)
                 ? INFINITY
                 : (s.method == CENN_METHOD_RK4 ? RK4_INTERVAL : EULER_INTERVAL) / fastest_decay;
    return CENN_OK;
}

cenn_status cenn_default_step(const cenn_simulation *simulation, double *step)
{
    double limit;
    const cenn_status status = step ? cenn_step_limit(simulation, &limit) : CENN_ERROR_ARGUMENT;
    if (status)
        return status;
    /* Near the limit the fastest wave dies slowly; from half of it down, it does not even ring. */
    *step = isinf(limit) ? 1 : USUAL_STEP;
    if (*step > 0.8 * limit)
        while (*step > limit / 2)
            *step /= 2;
    return CENN_OK;
}
