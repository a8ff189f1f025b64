/*
 * How long a step may be. Where cells are not saturated, a wave of frequency ω changes at the rate
 * Â(ω) − 1, for A's Fourier symbol Â. Saturated cells decay at the rate −1.
 */
#include "solvers/dynamics/settings.h"
#include "solvers/views.h"

#define USUAL_STEP 0.25
#define EULER_INTERVAL 2.0 /* of the negative real axis, on which the method is stable */
#define RK4_INTERVAL 2.785
#define MOST_CHATTER (1.0 / 128) /* one level of an 8-bit image */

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

/* No wave's is lower. It costs next to nothing. */
static double symbol_floor(const cenn_plane *a)
{
    const double centre = value_at(a, a->rows / 2, a->cols / 2);
    return centre + fabs(centre) - totals_of(a).magnitude;
}

/* Of f(v), or of f(v) · v, between the function's points and within |v| ≤ 2. */
static double steepest_slope(const cenn_term *term)
{
    const cenn_function f = term->f;
    double slope = !f.kind, height = f.kind ? 0 : 2, product = 0;
    for (size_t n = 0; f.kind && n < f.count; n++) {
        const double *p = f.points + 2 * n;
        height = fmax(height, fabs(p[1]));
        if (f.kind != CENN_FUNCTION_LINES || n + 1 == f.count)
            continue;
        slope = fmax(slope, fabs(slope_after(p)));
        for (int end = 0; end <= 2; end += 2)
            product = fmax(product, fabs(p[end + 1] + slope_after(p) * fmax(fmin(p[end], 2), -2)));
    }
    return !term->times_v ? slope : f.kind ? fmax(height, product) : 2 * height;
}

static double weight_of(const cenn_term *term)
{
    const cenn_plane *maps = &term->maps;
    return totals_of(&term->weights).magnitude *
           (maps->data ? cenn_kernels(maps->type)->largest(maps) : 1);
}

/* What the terms beyond its A can add to a layer's rate of decay. */
static double stiffness_of_terms(const cenn_simulation *s, size_t layer)
{
    double total = 0;
    for (const cenn_term *t = s->terms; t && t < s->terms + s->term_count; t++) {
        const int moving = (t->neighbour > CENN_SIGNAL_INPUT) + (t->centre > CENN_SIGNAL_INPUT);
        if (t->to == layer && !is_own_linear(t, layer, CENN_SIGNAL_OUTPUT))
            total += moving * weight_of(t) * steepest_slope(t);
    }
    return total;
}

/* How fast a uniform change of one layer changes another, or itself. */
static double coupling(const cenn_simulation *s, size_t source, size_t to)
{
    double total = (source + to == 0 && s->a.data ? totals_of(&s->a).sum : 0) - (source == to);
    for (const cenn_term *t = s->terms; t && t < s->terms + s->term_count; t++)
        if (t->source == source && t->to == to && t->neighbour > CENN_SIGNAL_INPUT && !t->f.kind)
            total += totals_of(&t->weights).sum;
    return total / cell_of(s, to).tau;
}

/* Euler feeds a swing of two layers, at rates −damping ± iω. It may not outdo the damping. */
static double swing_limit(const cenn_simulation *s, size_t m, size_t n)
{
    const double own = coupling(s, m, m), other = coupling(s, n, n);
    const double omega_squared =
        -coupling(s, m, n) * coupling(s, n, m) - (own - other) * (own - other) / 4;
    /* Where it grows, saturation is what damps it. */
    const double saturated = (1 / cell_of(s, m).tau + 1 / cell_of(s, n).tau) / 2;
    const double damping = own + other < 0 ? fmax(-(own + other) / 2, saturated / 16) : saturated;
    return omega_squared > 0 ? 2 * damping / (damping * damping + omega_squared) : INFINITY;
}

static double limit_by(double (*least)(const cenn_plane *), const cenn_simulation *s)
{
    const double interval = s->method == CENN_METHOD_RK4 ? RK4_INTERVAL : EULER_INTERVAL;
    double limit = INFINITY, storage[CENN_MAX_K * CENN_MAX_K];
    for (size_t m = 0; m < count_layers(s) && !is_discrete(s->method); m++) {
        const cenn_plane a = cenn_gather_taps(s, m, CENN_SIGNAL_OUTPUT, storage);
        const double fastest_decay = 1 - fmin(least(&a), 0) + stiffness_of_terms(s, m);
        limit = fmin(limit, cell_of(s, m).tau * interval / fastest_decay);
        for (size_t n = 0; n < m && s->method == CENN_METHOD_EULER; n++)
            limit = fmin(limit, swing_limit(s, m, n));
    }
    return limit;
}

static cenn_status adopt(cenn_simulation *s, const cenn_simulation *given, const double *result)
{
    if (!result || !adopt_options(s, given) || !is_method(s->method))
        return CENN_ERROR_ARGUMENT;
    if (s->a.data) {
        Checks checks;
        start_checks(&checks, &s->a, false);
        check_square(&checks, &s->a, s->a.rows);
        if (checks.status)
            return checks.status;
        if (!is_finite_plane(&s->a))
            return CENN_ERROR_NOT_FINITE;
    }
    return cenn_check_terms(s);
}

cenn_status cenn_step_limit(const cenn_simulation *simulation, double *limit)
{
    cenn_simulation s = CENN_SIMULATION_INIT;
    const cenn_status status = adopt(&s, simulation, limit);
    if (!status)
        *limit = limit_by(least_symbol, &s);
    return status;
}

/* The most that dx/dt can jump by, where a function of steps holds its centre x at a step. */
static double chatter_speed(const cenn_simulation *s)
{
    double speed = 0;
    for (const cenn_term *t = s->terms; t && t < s->terms + s->term_count; t++) {
        const bool steps = t->f.kind && t->f.kind != CENN_FUNCTION_LINES;
        for (size_t n = 1; steps && t->centre == CENN_SIGNAL_STATE && n < t->f.count; n++)
            speed = fmax(speed, fabs(t->f.points[2 * n + 1] - t->f.points[2 * n - 1]) *
                                    weight_of(t) / cell_of(s, t->to).tau);
    }
    return speed;
}

cenn_status cenn_default_step(const cenn_simulation *simulation, double *step)
{
    cenn_simulation s = CENN_SIMULATION_INIT;
    const cenn_status status = adopt(&s, simulation, step);
    if (status)
        return status;
    *step = is_discrete(s.method) ? 1 : USUAL_STEP;
    if (*step > 0.8 * limit_by(symbol_floor, &s)) {
        /* Near the limit the fastest wave dies slowly; from half of it down, it does not ring. */
        const double limit = limit_by(least_symbol, &s);
        if (*step > 0.8 * limit)
            while (*step > limit / 2)
                *step /= 2;
    }
    const double chatter = is_discrete(s.method) ? 0 : chatter_speed(&s);
    while (*step * chatter > MOST_CHATTER)
        *step /= 2;
    return CENN_OK;
}
