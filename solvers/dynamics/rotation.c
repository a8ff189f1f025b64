/*
 * Limits the step by the waves that oscillate as they grow or decay. A regime says which layers are
 * saturated and which slope each function has, and within it the network is linear. Each spatial
 * frequency then couples the layers through a small complex matrix, whose eigenvalues are the rates
 * of the waves.
 */
#include "solvers/dynamics/coupling.h"

/* RK4 is stable while step × rate lies in the left half disc of this radius. */
#define RK4_RADIUS 2.6

enum {
    MAX_LAYERS = CENN_MAX_SYSTEM_LAYERS,
    /* A regime has this many bits for layers and for terms. Any further ones reuse the bits. */
    SATURATION_BITS = 4,
    SLOPE_BITS = 3,
    MOST_HALF_TURN = 32,
    ROOT_ROUNDS = 60
};

typedef double complex Matrix[MAX_LAYERS][MAX_LAYERS];

typedef struct {
    unsigned saturated, steepest; /* a bit for each layer, and one for each link that varies */
} Regime;

static double size_of(double complex z)
{
    return fabs(creal(z)) + fabs(cimag(z));
}

/* Faddeev and LeVerrier's recurrence: det(λ − a) = Σ coefficients[k] · λ^(n − k). */
static void find_polynomial(Matrix a, size_t n, double complex *coefficients)
{
    Matrix power;
    for (size_t i = 0; i < n; i++)
        memcpy(power[i], a[i], n * sizeof **a);
    for (size_t k = 1; k <= n; k++) {
        coefficients[k] = 0;
        for (size_t i = 0; i < n; i++)
            coefficients[k] -= power[i][i] / (double)k;
        for (size_t i = 0; i < n && k < n; i++) {
            double complex row[MAX_LAYERS];
            power[i][i] += coefficients[k];
            for (size_t j = 0; j < n; j++) {
                row[j] = 0;
                for (size_t l = 0; l < n; l++)
                    row[j] += power[i][l] * a[l][j];
            }
            memcpy(power[i], row, n * sizeof *row);
        }
    }
}

/* Durand and Kerner's iteration, which refines all roots at once. No root exceeds `scale`. */
static void find_eigenvalues(Matrix a, size_t n, double scale, double complex *roots)
{
    double complex coefficients[MAX_LAYERS + 1] = {1};
    find_polynomial(a, n, coefficients);
    for (size_t i = 0; i < n; i++)
        roots[i] = n == 1 ? **a : scale * multiple_of(0.4 + 0.9 * I, (ptrdiff_t)i + 1);
    double moved = n == 1 ? 0 : scale;
    for (int round = 0; round < ROOT_ROUNDS && moved > 1e-8 * scale; round++) {
        moved = 0;
        for (size_t i = 0; i < n; i++) {
            double complex value = 1, spread = 1;
            for (size_t k = 0; k < n; k++) {
                value = value * roots[i] + coefficients[k + 1];
                spread *= k == i ? 1 : roots[i] - roots[k];
            }
            const double complex change = spread == 0 ? 0 : value / spread;
            roots[i] -= change;
            moved += size_of(change);
        }
    }
}

static bool varies(const CouplingTerm *link)
{
    const Interval slopes = cenn_slopes(&link->term.given);
    return slopes.low != slopes.high || link->term.given.maps.data;
}

static bool follows(cenn_signal signal, size_t layer, Regime regime)
{
    return signal == CENN_SIGNAL_STATE ||
           (signal == CENN_SIGNAL_OUTPUT && !(regime.saturated >> layer % SATURATION_BITS & 1));
}

/* For a map, opposite taps get opposite extremes, since that makes waves oscillate fastest. */
static void add_link(Matrix rates, const CouplingTerm *link, Regime regime, bool steepest,
                     Angle down, Angle across)
{
    const cenn_term *term = &link->term.given;
    const Reach r = reach_of(&term->weights);
    const Interval slopes = cenn_slopes(term);
    const double slope = steepest ? slopes.high : slopes.low;
    double complex symbol = 0;
    double sum = 0;
    Angle row = multiple_of(down, -r.rows) * multiple_of(across, -r.cols);
    for (size_t t = 0; t < link->weight_count; row *= down) {
        Angle phase = row;
        for (size_t m = 0; m < term->weights.cols; m++, t++, phase *= across) {
            const bool high = steepest == (2 * t < link->weight_count);
            const double weight = slope * (high ? link->weights[t].high : link->weights[t].low);
            symbol += weight * phase;
            sum += weight;
        }
    }
    if (follows(term->neighbour, term->source, regime) && delay_of(term) == 0)
        rates[term->to][term->source] += symbol;
    if (follows(term->centre, term->to, regime))
        rates[term->to][term->to] -= sum;
}

/* Finds the rates of the waves of one frequency. Returns a bound on their magnitude. */
static double find_rates(const Coupling *c, Regime regime, Angle down, Angle across,
                         double complex *rates)
{
    Matrix a;
    const size_t n = c->layer_count;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            a[i][j] = -(i == j);
    unsigned bit = 0;
    for (const CouplingTerm *link = c->links; link < c->links + c->link_count; link++)
        add_link(a, link, regime, varies(link) && regime.steepest >> bit++ % SLOPE_BITS & 1, down,
                 across);
    double scale = 0;
    for (size_t i = 0; i < n; i++) {
        double row = 1 / c->taus[i];
        for (size_t j = 0; j < n; j++)
            row += size_of(a[i][j] /= c->taus[i]);
        scale = fmax(scale, row);
    }
    find_eigenvalues(a, n, scale, rates);
    return scale;
}

/* A summary of the waves of one regime. */
typedef struct {
    bool grows; /* some wave grows */
    /* Some wave oscillates faster than it grows or decays, or too fast for the usual step. */
    bool rings;
    bool undamped; /* some wave oscillates like that, and hardly decays at all */
    double limit;
} Waves;

static void add_wave(Waves *waves, const Coupling *c, double complex rate, double scale)
{
    /* Equal roots come out slightly apart, which must not count as oscillation or growth. */
    const double turning = fabs(cimag(rate)), growth = creal(rate), noise = 1e-4 * scale;
    waves->grows |= growth > noise;
    if (turning < fmax(fabs(growth) / 16, 10 * noise))
        return;
    /*
     * Saturation stops two cells from oscillating if they turn more slowly than they grow. In a row
     * of cells, it does so up to twice their growth.
     */
    const bool rings = turning > (c->layer_count == 1 ? 2 : 1) * fabs(growth) + noise;
    double least_damping = INFINITY;
    for (size_t m = 0; m < c->layer_count; m++)
        least_damping = fmin(least_damping, 1 / (16 * c->taus[m]));
    const double damping = fmax(-growth, least_damping),
                 square = damping * damping + turning * turning;
    const double limit = c->simulation.method == CENN_METHOD_EULER ? 2 * damping / square
                                                                   : RK4_RADIUS / sqrt(square);
    waves->rings |= rings || (growth < 0 && limit < USUAL_STEP);
    waves->undamped |= rings && -growth < least_damping;
    waves->limit = fmin(waves->limit, limit);
}

/* Chooses a spacing of frequencies that resolves this reach. Returns how many make up π. */
static ptrdiff_t space_frequencies(const Coupling *c, ptrdiff_t reach, Angle *spacing)
{
    const ptrdiff_t wanted = min_index((c->layer_count == 1 ? 8 : 4) * reach, MOST_HALF_TURN);
    ptrdiff_t half_turn = 2;
    for (*spacing = I; half_turn < wanted; half_turn *= 2)
        *spacing = half_of(*spacing);
    return reach ? half_turn : 0;
}

static Waves survey(const Coupling *c, Regime regime, Reach reach)
{
    Waves waves = {false, false, false, INFINITY};
    Angle down_spacing, across_spacing, down = 1;
    const ptrdiff_t downs = space_frequencies(c, reach.rows, &down_spacing),
                    acrosses = space_frequencies(c, reach.cols, &across_spacing);
    /* The opposite frequency has the conjugate rates, so half of them are enough. */
    for (ptrdiff_t i = 0; i <= downs; i++, down *= down_spacing) {
        Angle across = 1;
        for (ptrdiff_t j = 0; j < max_index(2 * acrosses, 1); j++, across *= across_spacing) {
            double complex rates[MAX_LAYERS];
            const double scale = find_rates(c, regime, down, across, rates);
            for (size_t m = 0; m < c->layer_count; m++)
                add_wave(&waves, c, rates[m], scale);
        }
    }
    return waves;
}

/* What the signs of the weights between different cells show. */
typedef struct {
    bool lopsided; /* some weight differs from the opposite one */
    bool inhibits; /* some cell can hold another back */
    bool opposes;  /* some cell can drive one that holds it back */
    Reach reach;
    unsigned varying; /* the number of terms whose slope or weights vary */
} WeightSigns;

static WeightSigns read_signs(const Coupling *c)
{
    WeightSigns signs = {.lopsided = c->layer_count > 1};
    bool drives[CENN_MAX_K][CENN_MAX_K] = {{false}}, holds_back[CENN_MAX_K][CENN_MAX_K] = {{false}};
    for (const CouplingTerm *link = c->links; link < c->links + c->link_count; link++) {
        const cenn_term *term = &link->term.given;
        const Interval slopes = cenn_slopes(term);
        const Reach r = reach_of(&term->weights);
        signs.varying += varies(link);
        for (size_t t = 0; term->neighbour > CENN_SIGNAL_INPUT && t < link->weight_count; t++) {
            const Interval w = link->weights[t],
                           opposite = link->weights[link->weight_count - 1 - t];
            const ptrdiff_t l = (ptrdiff_t)(t / term->weights.cols) - r.rows,
                            m = (ptrdiff_t)(t % term->weights.cols) - r.cols;
            if (magnitude_of(w) == 0 || (!l && !m && term->source == term->to))
                continue;
            signs.lopsided |= w.low != opposite.high;
            signs.reach = wider_reach(signs.reach, (Reach){max_index(l, -l), max_index(m, -m)});
            const bool up = (w.high > 0 && slopes.high > 0) || (w.low < 0 && slopes.low < 0),
                       back = (w.high > 0 && slopes.low < 0) || (w.low < 0 && slopes.high > 0);
            const ptrdiff_t centre = CENN_MAX_K / 2;
            drives[centre + l][centre + m] |= up;
            holds_back[centre + l][centre + m] |= back;
            signs.inhibits |= back;
            signs.opposes |= (up && holds_back[centre - l][centre - m]) ||
                             (back && drives[centre - l][centre - m]);
        }
    }
    return signs;
}

Rotation cenn_find_rotation(const Coupling *c)
{
    const cenn_simulation *s = &c->simulation;
    const WeightSigns signs = read_signs(c);
    /*
     * Oscillation needs a loop with an inhibiting weight. In a row of cells that does not wrap
     * around, the only loops are pairs of neighbours.
     */
    const bool wraps = s->boundary.kind == CENN_BOUNDARY_PERIODIC ||
                       (s->sides && s->sides->kind == CENN_BOUNDARY_PERIODIC);
    const bool in_open_row =
        c->layer_count == 1 && !wraps && signs.reach.rows + signs.reach.cols <= 1;
    const bool can_swing = in_open_row ? signs.opposes : signs.inhibits;
    /* With A alone, saturated cells only decay. */
    const unsigned saturations = s->term_count == 0
                                     ? 1
                                     : 1U << min_index((ptrdiff_t)c->layer_count, SATURATION_BITS),
                   slopes = 1U << min_index(signs.varying, SLOPE_BITS);
    Rotation found = {INFINITY, false};
    for (unsigned n = 0; signs.lopsided && n < saturations * slopes; n++) {
        const Waves waves = survey(c, (Regime){n % saturations, n / saturations}, signs.reach);
        /* If waves grow, the cells soon leave the regime, so its rates do not limit the step. */
        found.limit = waves.grows ? found.limit : fmin(found.limit, waves.limit);
        found.doubtful |= can_swing && (waves.grows ? waves.rings : waves.undamped);
    }
    return found;
}
