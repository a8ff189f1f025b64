/*
 * Finds how long a step may be. Among unsaturated cells, a wave of frequency ω changes at the rate
 * Â(ω) − 1, where Â is A's Fourier transform, its symbol. Saturated cells decay at the rate −1.
 * This file bounds the real part of the rates, and rotation.c handles the waves that oscillate.
 */
#include <stdlib.h>

#include "solvers/dynamics/coupling.h"

/* A method is stable for a decaying wave while step × |rate| is below its interval. */
#define EULER_INTERVAL 2.0
#define RK4_INTERVAL 2.785
#define MOST_CHATTER (1.0 / 128) /* one level of an 8-bit image */

enum {
    REFINEMENTS = 12
};

typedef struct {
    Angle down, across;
    double symbol; /* its real part */
} FourierMode;

static FourierMode wave_of(const cenn_plane *a, Angle down, Angle across)
{
    FourierMode wave = {down, across, 0};
    Angle row = multiple_of(down, -reach_of(a).rows) * multiple_of(across, -reach_of(a).cols);
    for (size_t l = 0; l < a->rows; l++, row *= down) {
        Angle phase = row;
        for (size_t m = 0; m < a->cols; m++, phase *= across)
            wave.symbol += value_at(a, l, m) * creal(phase);
    }
    return wave;
}

/* Returns the wave with the lowest symbol, within `reach` spacings of `centre` on each axis. */
static FourierMode lowest_around(const cenn_plane *a, FourierMode centre, Angle spacing,
                                 ptrdiff_t reach)
{
    FourierMode lowest = centre;
    const Angle back = multiple_of(spacing, -reach);
    Angle down = centre.down * back;
    for (ptrdiff_t i = -reach; i <= reach; i++, down *= spacing) {
        Angle across = centre.across * back;
        for (ptrdiff_t j = -reach; j <= reach; j++, across *= spacing) {
            const FourierMode wave = wave_of(a, down, across);
            lowest = wave.symbol < lowest.symbol ? wave : lowest;
        }
    }
    return lowest;
}

/* Samples the symbol's shortest period eight times or more, and closes in on the lowest sample. */
static double least_symbol(const cenn_plane *a)
{
    Angle spacing = I;
    ptrdiff_t half_turn = 2;
    for (; half_turn < 4 * (ptrdiff_t)(a->rows / 2); half_turn *= 2)
        spacing = half_of(spacing);
    FourierMode lowest = lowest_around(a, wave_of(a, 1, 1), spacing, half_turn);
    for (int round = 0; round < REFINEMENTS; round++) {
        spacing = half_of(spacing);
        lowest = lowest_around(a, lowest, spacing, 1);
    }
    return lowest.symbol;
}

/* A lower bound on the symbol that takes almost no time. */
static double symbol_floor(const cenn_plane *a)
{
    const double centre = value_at(a, a->rows / 2, a->cols / 2);
    return centre + fabs(centre) - totals_of(a).magnitude;
}

static Interval taking_in(Interval range, double value)
{
    return (Interval){fmin(range.low, value), fmax(range.high, value)};
}

Interval cenn_slopes(const cenn_term *term)
{
    const cenn_function f = term->f;
    if (!f.kind)
        return term->times_v ? (Interval){-4, 4} : (Interval){1, 1};
    Interval slopes = {INFINITY, -INFINITY};
    for (const double *p = f.points; p < f.points + 2 * f.count; p += 2) {
        if (term->times_v || has_jumps(f))
            slopes = taking_in(slopes, term->times_v ? p[1] : 0);
        for (int end = 0; end <= 2 && !has_jumps(f) && p + 2 < f.points + 2 * f.count; end += 2)
            slopes = taking_in(slopes, term->times_v
                                           ? p[end + 1] + slope_after(p) * fmax(fmin(p[end], 2), -2)
                                           : slope_after(p));
    }
    return slopes;
}

static double weight_of(const CouplingTerm *link)
{
    double total = 0;
    for (size_t t = 0; t < link->weight_count; t++)
        total += magnitude_of(link->weights[t]);
    return total;
}

/* Bounds a layer's fastest rate of decay, from A's symbol and the most that other terms can add. */
static double stiffness_of(double (*least)(const cenn_plane *), const Coupling *c, size_t layer)
{
    double taps[CENN_MAX_K][CENN_MAX_K] = {{0}}, others = 0;
    size_t k = 1;
    for (const CouplingTerm *link = c->links; link < c->links + c->link_count; link++) {
        const cenn_term *term = &link->term.given;
        const size_t rows = term->weights.rows, cols = term->weights.cols;
        if (is_plain(&link->term, layer, CENN_SIGNAL_OUTPUT)) {
            k = (size_t)max_index((ptrdiff_t)k, (ptrdiff_t)(rows > cols ? rows : cols));
            for (size_t t = 0; t < link->weight_count; t++) {
                const double middle = middle_of(link->weights[t]);
                taps[(CENN_MAX_K - rows) / 2 + t / cols][(CENN_MAX_K - cols) / 2 + t % cols] +=
                    middle;
                others += link->weights[t].high - middle;
            }
        } else if (term->to == layer) {
            const double moving =
                (term->neighbour > CENN_SIGNAL_INPUT) + (term->centre > CENN_SIGNAL_INPUT);
            others += weight_of(link) *
                      (moving * magnitude_of(cenn_slopes(term)) + (double)link->term.factor_count);
        }
    }
    const size_t corner = (CENN_MAX_K - k) / 2;
    const cenn_plane a = cenn_plane_f64(&taps[corner][corner], k, k, CENN_MAX_K);
    return 1 - fmin(least(&a), 0) + others;
}

/* How fast a uniform change of one layer changes another, or itself. */
static double uniform_rate(const Coupling *c, size_t source, size_t to)
{
    double total = -(source == to);
    for (const CouplingTerm *link = c->links; link < c->links + c->link_count; link++) {
        const cenn_term *t = &link->term.given;
        if (t->source == source && t->to == to && t->neighbour > CENN_SIGNAL_INPUT && !t->f.kind)
            for (size_t n = 0; n < link->weight_count; n++)
                total += middle_of(link->weights[n]);
    }
    return total / c->taus[to];
}

/* Euler's method adds energy to two layers that oscillate. That must not exceed their damping. */
static double swing_limit(const Coupling *c, size_t m, size_t n)
{
    const double own = uniform_rate(c, m, m), other = uniform_rate(c, n, n);
    const double omega_squared =
        -uniform_rate(c, m, n) * uniform_rate(c, n, m) - (own - other) * (own - other) / 4;
    /* If the oscillation grows, it is saturation that damps it. */
    const double saturated = (1 / c->taus[m] + 1 / c->taus[n]) / 2;
    const double damping = own + other < 0 ? fmax(-(own + other) / 2, saturated / 16) : saturated;
    return omega_squared > 0 ? 2 * damping / (damping * damping + omega_squared) : INFINITY;
}

static double limit_by(double (*least)(const cenn_plane *), const Coupling *c)
{
    const bool euler = c->simulation.method == CENN_METHOD_EULER;
    double limit = INFINITY;
    for (size_t m = 0; m < c->layer_count; m++) {
        limit = fmin(limit, c->taus[m] * (euler ? EULER_INTERVAL : RK4_INTERVAL) /
                                stiffness_of(least, c, m));
        for (size_t n = 0; n < m && euler; n++)
            limit = fmin(limit, swing_limit(c, m, n));
    }
    return limit;
}

/* The largest jump in dx/dt from a step function of the cell's own x, which makes x chatter. */
static double chatter_speed(const Coupling *c)
{
    double speed = 0;
    for (const CouplingTerm *link = c->links; link < c->links + c->link_count; link++) {
        const cenn_term *t = &link->term.given;
        for (size_t n = 1; has_jumps(t->f) && t->centre == CENN_SIGNAL_STATE && n < t->f.count; n++)
            speed = fmax(speed, fabs(t->f.points[2 * n + 1] - t->f.points[2 * n - 1]) *
                                    weight_of(link) / c->taus[t->to]);
    }
    return speed;
}

static void measure_weights(CouplingTerm *link)
{
    const cenn_term *term = &link->term.given;
    const size_t cols = term->weights.cols, rows = term->maps.rows / link->weight_count;
    for (size_t t = 0; t < link->weight_count; t++) {
        const double weight = value_at(&term->weights, t / cols, t % cols);
        Interval map = {1, 1};
        if (term->maps.data && rows) {
            const cenn_plane grid = grid_in(&term->maps, rows, t);
            map = cenn_extremes(&grid);
        }
        link->weights[t] =
            taking_in((Interval){weight * map.low, weight * map.low}, weight * map.high);
    }
}

/* Free `c->links` afterwards, even if this fails. */
static cenn_status couple(Coupling *c, const cenn_simulation *given, const void *result)
{
    *c = (Coupling){.simulation = CENN_SIMULATION_INIT};
    const cenn_simulation *s = &c->simulation;
    if (!result || !adopt_options(&c->simulation, given) || !is_method(s->method))
        return CENN_ERROR_ARGUMENT;
    cenn_status status = s->a.data ? check_template_alone(&s->a) : CENN_OK;
    if (status || (status = cenn_check_terms(s)))
        return status;
    c->layer_count = count_layers(s);
    const double least = s->tau_map.data ? cenn_extremes(&s->tau_map).low : 1;
    for (size_t m = 0; m < c->layer_count; m++)
        c->taus[m] = cell_model_of(s, m).tau * least;
    size_t weights = s->a.data ? s->a.rows * s->a.cols : 0;
    for (size_t t = 0; t < s->term_count; t++)
        weights += s->terms[t].weights.rows * s->terms[t].weights.cols;
    const size_t most = s->term_count + 1;
    if (!(c->links = calloc(1, most * sizeof(CouplingTerm) + weights * sizeof(Interval))))
        return CENN_ERROR_MEMORY;
    Interval *spare = (Interval *)(c->links + most);
    for (size_t t = !s->a.data; t < most; t++) {
        const Term term = t ? term_at(s, t - 1)
                            : (Term){.given = {.weights = s->a, .neighbour = CENN_SIGNAL_OUTPUT}};
        if (!term_moves(&term))
            continue;
        CouplingTerm *link = &c->links[c->link_count++];
        *link = (CouplingTerm){term, spare, term.given.weights.rows * term.given.weights.cols};
        spare += link->weight_count;
        measure_weights(link);
    }
    return CENN_OK;
}

cenn_status cenn_step_limit(const cenn_simulation *simulation, double *limit)
{
    Coupling c;
    const cenn_status status = couple(&c, simulation, limit);
    if (!status && is_discrete(c.simulation.method))
        *limit = INFINITY;
    else if (!status)
        *limit = fmin(limit_by(least_symbol, &c), cenn_find_rotation(&c).limit);
    free(c.links);
    return status;
}

/* Near the limit the fastest wave decays slowly. At half the limit or less, it does not ring. */
static double kept_within(double step, double limit)
{
    if (step > 0.8 * limit)
        while (step > limit / 2)
            step /= 2;
    return step;
}

static double default_step(const Coupling *c)
{
    double step = USUAL_STEP;
    if (step > 0.8 * limit_by(symbol_floor, c))
        step = kept_within(step, limit_by(least_symbol, c));
    step = kept_within(step, cenn_find_rotation(c).limit);
    for (const double chatter = chatter_speed(c); step * chatter > MOST_CHATTER;)
        step /= 2;
    return step;
}

cenn_status cenn_default_step(const cenn_simulation *simulation, double *step)
{
    Coupling c;
    const cenn_status status = couple(&c, simulation, step);
    if (!status)
        *step = is_discrete(c.simulation.method) ? 1 : default_step(&c);
    free(c.links);
    return status;
}

const char *cenn_step_doubt(const cenn_simulation *simulation)
{
    Coupling c;
    const char *doubt = NULL;
    if (!couple(&c, simulation, &doubt) &&
        (c.simulation.method == CENN_METHOD_EULER || c.simulation.method == CENN_METHOD_RK4)) {
        for (const CouplingTerm *link = c.links; link < c.links + c.link_count; link++)
            if (link->term.factor_count)
                doubt = "the rates of a product depend on the state";
        if (!doubt && cenn_find_rotation(&c).doubtful)
            doubt = "the network can oscillate";
        c.simulation.method = CENN_METHOD_RK45;
        doubt = doubt && cenn_method_obstacle(&c.simulation) ? NULL : doubt;
    }
    free(c.links);
    return doubt;
}
