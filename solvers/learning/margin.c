/*
 * An uncoupled cell ends at the sign of its drive, so it is a perceptron on its neighbourhood, and
 * AdaTron finds the one with the largest margin. Only a few patterns limit that margin. So the
 * problem is solved for the patterns collected so far, the cells that violate the solution are
 * added, and this repeats.
 */
#include <cenn/committee.h>

#include "solvers/learning/search.h"

/* The constant input for the bias. With 1, AdaTron would keep the bias small at the taps' cost. */
#define BIAS_INPUT 3

#define WEAKEST_DRIVE 1e-3 /* well above the speed at which a cell counts as settled */

#define SELF_FEEDBACK 2 /* A's centre tap, for cells that start at 0 */

enum {
    MAX_PATTERNS = 2048,
    PATTERNS_PER_PASS = 64,
    MAX_SWEEPS = 2000,
    FINEST_SCALE = 1000
};

typedef struct {
    size_t count, size;
    bool conflict;
    int labels[MAX_PATTERNS];
    float values[MAX_PATTERNS][MAX_TAPS + 1]; /* the sum over each orbit, and the bias's input */
} Patterns;

/* Adds a neighbourhood, given row by row, unless the set already has it. */
static void collect(Patterns *set, const Ties *ties, const float cells[MAX_TAPS], int label)
{
    float *values = memset(set->values[set->count], 0, sizeof *set->values);
    for (int tap = 0; tap < ties->k * ties->k; tap++)
        values[ties->orbit_of[tap]] += cells[tap];
    /* This scaling makes the length that AdaTron minimises equal to that of all the taps. */
    for (int orbit = 0; orbit < ties->orbits; orbit++)
        values[orbit] /= sqrtf(ties->sizes[orbit]);
    values[ties->orbits] = BIAS_INPUT;
    for (size_t p = 0; p < set->count; p++) {
        if (memcmp(set->values[p], values, set->size * sizeof *values) == 0) {
            set->conflict |= set->labels[p] != label;
            return;
        }
    }
    set->labels[set->count++] = label;
}

static void collect_cell(Patterns *set, const TemplateSearch *search, const Candidate *c, Spot spot)
{
    const ptrdiff_t k = c->ties.k;
    float cells[MAX_TAPS] = {0};
    for (ptrdiff_t tap = 0; tap < k * k; tap++)
        cells[tap] = seen_at(&search->inputs[spot.pair], c->boundary, spot.row + tap / k - k / 2,
                             spot.col + tap % k - k / 2);
    collect(set, &c->ties, cells,
            (int)seen_at(&search->targets[spot.pair], c->boundary, spot.row, spot.col));
}

/* Returns the target that all black (or all white) input cells share, or 0 if they differ. */
static int always(const TemplateSearch *search, int black)
{
    const Spots *by_target = search->kinds[black];
    return search->grey_input ? 0 : (by_target[1].count > 0) - (by_target[0].count > 0);
}

/*
 * If every example keeps its white cells white, say, then an unseen neighbourhood should do so too.
 * This sets `cells` to the neighbourhood that comes nearest to breaking such a rule, and returns
 * B's sum over it.
 */
static double worst_case(const TemplateSearch *search, const Candidate *c, int black,
                         float cells[MAX_TAPS])
{
    double sum = 0;
    for (int tap = 0; tap < c->ties.k * c->ties.k; tap++) {
        const int orbit = c->ties.orbit_of[tap];
        const double w = c->w[c->ties.orbits + orbit];
        cells[tap] = (orbit ? w * always(search, black) < 0 : black) ? 1 : -1;
        sum += w * cells[tap];
    }
    return sum;
}

/* Adds cells whose field is below `least`, with a quota for each colour. False if none is new. */
static bool collect_violators(Patterns *set, TemplateSearch *search, const Candidate *c,
                              double least)
{
    const size_t before = set->count;
    size_t added[2] = {0, 0};
    for (size_t pair = 0; pair < search->count && !set->conflict; pair++) {
        const cenn_plane drive = cenn_candidate_drive(search, c, &search->inputs[pair]);
        for (size_t i = 0; i < drive.rows; i++) {
            for (size_t j = 0; j < drive.cols; j++) {
                const double label = value_at(&search->targets[pair], i, j);
                const size_t count = set->count;
                if (added[label > 0] < PATTERNS_PER_PASS / 2 &&
                    label * value_at(&drive, i, j) < least)
                    collect_cell(set, search, c, (Spot){pair, (ptrdiff_t)i, (ptrdiff_t)j});
                added[label > 0] += set->count - count;
            }
        }
    }
    for (int black = 0; black < 2; black++) {
        float cells[MAX_TAPS] = {0};
        const int label = always(search, black);
        if (label &&
            label * (worst_case(search, c, black, cells) + c->w[bias_index(&c->ties)]) < least)
            collect(set, &c->ties, cells, label);
    }
    return set->count > before;
}

/* If the patterns cannot be separated, `c` is left with the best attempt. */
static void solve(Patterns *set, TemplateSearch *search, Candidate *c)
{
    cenn_adatron_options options = CENN_ADATRON_OPTIONS_INIT;
    options.max_sweeps = MAX_SWEEPS;
    options.tolerance = 1e-3;
    const int orbits = c->ties.orbits;
    float w[MAX_TAPS + 1] = {0};
    const cenn_plane weights = cenn_plane_f32(w, 1, set->size, 0);
    for (double least = 1; least > 0 && set->count + PATTERNS_PER_PASS + 2 < MAX_PATTERNS &&
                           collect_violators(set, search, c, 0.98 * least) && !set->conflict;) {
        const cenn_plane patterns =
            cenn_plane_f32(set->values[0], set->count, set->size, MAX_TAPS + 1);
        cenn_adatron_outcome outcome;
        const cenn_status status =
            cenn_adatron(&options, &patterns, set->labels, &weights, &outcome);
        if (status == CENN_ERROR_MEMORY)
            progress_fail(&search->progress, status);
        if (status || must_stop(search))
            return;
        for (int orbit = 0; orbit < orbits; orbit++)
            c->w[orbits + orbit] = w[orbit] / sqrt(c->ties.sizes[orbit]);
        c->w[bias_index(&c->ties)] = BIAS_INPUT * w[orbits];
        least = outcome.margin * sqrt(cenn_kernels(CENN_F32)->dot(&weights, &weights));
    }
}

static bool starts_at_zero(const Candidate *c)
{
    return c->start.kind == CENN_START_NUMBER && c->start.value == 0;
}

/* The most that B's taps and the bias can add up to. */
static double strongest_drive(const TemplateSearch *search, const Candidate *c)
{
    const int orbits = c->ties.orbits;
    const double largest = fmax(fabs(c->boundary.value), search->largest_input);
    double total = 0;
    for (int orbit = 0; orbit < orbits; orbit++)
        total += fabs(c->w[orbits + orbit]) * c->ties.sizes[orbit] * largest;
    return total + fabs(c->w[bias_index(&c->ties)]);
}

/*
 * Puts the bias midway between the two colours, and scales all up if a field is too weak.
 * Returns the margin: the least field, over the strongest drive.
 */
static double centre_bias(TemplateSearch *search, Candidate *c)
{
    const int orbits = c->ties.orbits;
    double black = INFINITY, white = -INFINITY;
    c->w[bias_index(&c->ties)] = 0;
    for (int colour = 0; colour < 2; colour++) {
        const double sum = worst_case(search, c, colour, (float[MAX_TAPS]){0});
        black = always(search, colour) > 0 ? fmin(black, sum) : black;
        white = always(search, colour) < 0 ? fmax(white, sum) : white;
    }
    for (size_t pair = 0; pair < search->count; pair++) {
        const cenn_plane sums = cenn_candidate_drive(search, c, &search->inputs[pair]);
        for (size_t i = 0; i < sums.rows; i++) {
            for (size_t j = 0; j < sums.cols; j++) {
                const double sum = value_at(&sums, i, j);
                if (value_at(&search->targets[pair], i, j) > 0)
                    black = sum < black ? sum : black;
                else
                    white = sum > white ? sum : white;
            }
            if (!(white < black))
                return 0;
        }
    }
    const double field = (black - white) / 2;
    if (!isfinite(field))
        return 0;
    const double scale = ceil((starts_at_zero(c) ? WEAKEST_DRIVE : 1) / field);
    for (int orbit = 0; orbit < orbits; orbit++)
        c->w[orbits + orbit] *= scale;
    double parts = 10;
    while (parts * scale * field < 5)
        parts *= 10;
    const double bias = c->w[bias_index(&c->ties)] = rounded(-scale * (black + white) / 2, parts);
    return fmin(scale * black + bias, -scale * white - bias) / strongest_drive(search, c);
}

/*
 * Finds the smallest whole taps that keep most of the margin. Rounding also drops taps that only
 * fit by chance. On grey inputs the margin is itself a matter of chance, so any margin will do.
 */
static double round_taps(TemplateSearch *search, Candidate *c)
{
    const Candidate exact = *c;
    const int orbits = c->ties.orbits;
    const cenn_plane b = cenn_plane_f64(exact.w + orbits, 1, (size_t)orbits, 0);
    const double largest = cenn_kernels(CENN_F64)->largest(&b), margin = centre_bias(search, c);
    for (int scale = 1; scale <= FINEST_SCALE && largest > 0 && !must_stop(search);
         scale += 1 + scale / 16) {
        Candidate whole = exact;
        for (int p = orbits; p < bias_index(&c->ties); p++)
            whole.w[p] = rounded(exact.w[p] * scale / largest, 1);
        const double kept = centre_bias(search, &whole);
        if (kept > (search->grey_input ? 0 : 0.9 * margin)) {
            *c = whole;
            return kept;
        }
    }
    return margin;
}

double cenn_largest_margin(TemplateSearch *search, Candidate *c)
{
    Patterns *set = malloc(sizeof *set);
    if (!set) {
        progress_fail(&search->progress, CENN_ERROR_MEMORY);
        return 0;
    }
    set->count = 0;
    set->size = (size_t)c->ties.orbits + 1;
    set->conflict = false;
    memset(c->w, 0, sizeof c->w);
    solve(set, search, c);
    const double margin = set->conflict ? 0 : round_taps(search, c);
    free(set);
    /*
     * From 0, self-feedback takes a cell to the sign of its drive. From any other state it would
     * hold the cell there, so the drive alone must saturate the cell, even at the margin.
     */
    if (starts_at_zero(c)) {
        c->w[0] = SELF_FEEDBACK;
        return margin;
    }
    for (int p = 0; p <= bias_index(&c->ties); p++)
        c->w[p] *= 4;
    return margin * 2 / 3;
}

/*
 * If every tap is off by a fraction s, the weakest field loses at most s · strongest. Within the
 * margin it keeps its sign. But the self-feedback shrinks too, and a cell only saturates while
 *
 *     (1 − s) · feedback + field − s · strongest ≥ 1
 */
double cenn_proven_margin(const TemplateSearch *search, const Candidate *c, double margin)
{
    if (!starts_at_zero(c))
        return margin; /* it has no feedback, and its margin allows for saturation already */
    const double strongest = strongest_drive(search, c), field = margin * strongest;
    return fmin(margin, (SELF_FEEDBACK + field - 1) / (SELF_FEEDBACK + strongest));
}
