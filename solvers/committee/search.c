/*
 * A level of the search gives one pattern its prime vector. A unit's cost only grows with its
 * constraints, and the growth has a cheap bound: a constraint that its change misses by a gap adds
 * at least gap² to the squared length. Primes are tried in order of that bound, so most are dropped
 * unsolved.
 */
#include "solvers/committee/search.h"

#include <stdlib.h>

#include "solvers/committee/unit.h"

typedef struct {
    Constraints constraints;
    const Change *change;
} Unit;

enum {
    NODES_PER_REPORT = 1024
};

/* A unit that takes on the level's pattern with one sign. */
typedef struct {
    double least_rise;
    const Change *solved; /* NULL until it is needed */
    Change room;
} Candidate;

typedef struct {
    int pattern, tried;
    double cost;
    Candidate *candidates; /* unit after unit, for +1 and then for −1 */
    int *order;            /* for the majority: units by their least rise */
    double *bounds;        /* for a table: of each prime */
} Level;

struct Search {
    const Logic *logic;
    const cenn_committee_options *options;
    Progress *progress;
    Problem problem;
    bool labels[CENN_MAX_BATCH];
    double fields[CENN_MAX_HIDDEN][CENN_MAX_BATCH];
    Unit units[CENN_MAX_HIDDEN]; /* on the branch being searched */
    Level levels[CENN_MAX_BATCH];
    cenn_step_outcome outcome;
    double best[CENN_MAX_HIDDEN][CENN_MAX_BATCH];
};

Search *cenn_search_create(const Logic *logic, const cenn_committee_options *options,
                           size_t largest_batch)
{
    Search *search = calloc(1, sizeof *search);
    if (!search)
        return NULL;
    search->logic = logic;
    search->options = options;
    search->problem.half_q = options->q / 2;
    search->problem.tolerance = options->tolerance;
    search->problem.max_sweeps = options->max_sweeps;
    const size_t hidden = (size_t)logic->hidden;
    const size_t primes = logic->prime_counts[false] + logic->prime_counts[true] + 1;
    Candidate *candidates = calloc(largest_batch * 2 * hidden, sizeof *candidates);
    int *order = calloc(largest_batch * hidden, sizeof *order);
    double *bounds = calloc(largest_batch * primes, sizeof *bounds);
    search->levels[0] = (Level){.candidates = candidates, .order = order, .bounds = bounds};
    if (!candidates || !order || !bounds) {
        cenn_search_destroy(search);
        return NULL;
    }
    for (size_t b = 1; b < largest_batch; b++)
        search->levels[b] = (Level){(int)b, .candidates = candidates + b * 2 * hidden,
                                    order + b * hidden, bounds + b * primes};
    return search;
}

void cenn_search_destroy(Search *search)
{
    if (search) {
        free(search->levels[0].candidates);
        free(search->levels[0].order);
        free(search->levels[0].bounds);
    }
    free(search);
}

static Candidate *candidate_of(const Search *search, const Level *level, int unit, int sign)
{
    return &level->candidates[sign > 0 ? unit : search->logic->hidden + unit];
}

static void list_candidates(const Search *search, const Level *level, int sign)
{
    for (int unit = 0; unit < search->logic->hidden; unit++) {
        const Change *change = search->units[unit].change;
        const double gap = gap_after(change, search->fields[unit], level->pattern, sign);
        Candidate *candidate = candidate_of(search, level, unit, sign);
        candidate->solved = gap > 0 ? NULL : change;
        candidate->least_rise =
            gap > 0 ? cost_of(&search->problem, change->squared_length + gap * gap) - change->cost
                    : 0;
    }
}

/* Gives a unit the level's pattern as a constraint, and returns the rise in its cost. */
static double accept_candidate(Search *search, const Level *level, int index, int sign)
{
    Unit *unit = &search->units[index];
    Candidate *candidate = candidate_of(search, level, index, sign);
    const Change *old = unit->change;
    *(sign > 0 ? &unit->constraints.positive : &unit->constraints.negative) |= 1U << level->pattern;
    if (!candidate->solved) {
        candidate->room.squared_length = old->squared_length;
        for (int b = 0; b < search->problem.size; b++) {
            candidate->room.factors[b] = old->factors[b];
            candidate->room.shifts[b] = old->shifts[b];
        }
        search->outcome.exact &=
            solve_unit(&search->problem, &candidate->room, search->fields[index], unit->constraints,
                       search->outcome.cost - level->cost + old->cost);
        candidate->solved = &candidate->room;
    }
    unit->change = candidate->solved;
    return unit->change->cost - old->cost;
}

/* Whether the level may try a prime that costs at least `bound`. */
static bool may_try(Search *search, const Level *level, double bound)
{
    if (!(bound < search->outcome.cost))
        return false;
    const cenn_committee_options *options = search->options;
    const bool cancelled = search->progress && search->progress->status;
    const bool allowed = search->outcome.nodes < options->max_nodes && !cancelled &&
                         (options->width == 0 || level->tried < options->width);
    search->outcome.exact &= allowed;
    return allowed;
}

static void visit(Search *search, int depth, double cost);

static void try_prime(Search *search, Level *level, double cost)
{
    level->tried++;
    if (++search->outcome.nodes % NODES_PER_REPORT == 0 && search->progress)
        progress_advance(search->progress, NODES_PER_REPORT, 0);
    if (cost < search->outcome.cost)
        visit(search, level->pattern + 1, cost);
}

/* Picks `left` more units from place `from` of the order. */
static void pick_units(Search *search, Level *level, int from, int left, double cost)
{
    if (left == 0 || !(cost < search->outcome.cost)) {
        try_prime(search, level, cost);
        return;
    }
    for (; from + left <= search->logic->hidden; from++) {
        double bound = cost;
        for (int place = from; place < from + left; place++)
            bound += level->candidates[level->order[place]].least_rise;
        if (!may_try(search, level, bound))
            return;
        const int unit = level->order[from];
        const Unit before = search->units[unit];
        pick_units(search, level, from + 1, left - 1,
                   cost + accept_candidate(search, level, unit, 1));
        search->units[unit] = before;
    }
}

static void branch_on_majority(Search *search, Level *level)
{
    for (int unit = 0; unit < search->logic->hidden; unit++) {
        const double rise = level->candidates[unit].least_rise;
        int place = unit;
        for (; place > 0 && level->candidates[level->order[place - 1]].least_rise > rise; place--)
            level->order[place] = level->order[place - 1];
        level->order[place] = unit;
    }
    pick_units(search, level, 0, search->logic->quorum, level->cost);
}

/* The cost with a prime: its bound, or the true one that comes of accepting its candidates. */
static double cost_with(Search *search, const Level *level, cenn_prime prime, bool accepting)
{
    double cost = level->cost;
    for (uint64_t units = prime.positive | prime.negative; units; units &= units - 1) {
        const int unit = __builtin_ctzll(units), sign = prime.positive >> unit & 1 ? 1 : -1;
        cost += accepting ? accept_candidate(search, level, unit, sign)
                          : candidate_of(search, level, unit, sign)->least_rise;
    }
    return cost;
}

static void branch_on_table(Search *search, Level *level)
{
    const bool label = search->labels[level->pattern];
    const cenn_prime *primes = search->logic->primes[label];
    const size_t count = search->logic->prime_counts[label];
    list_candidates(search, level, -1);
    for (size_t p = 0; p < count; p++)
        level->bounds[p] = cost_with(search, level, primes[p], false);
    Unit before[CENN_MAX_TABLE_HIDDEN];
    memcpy(before, search->units, sizeof before);
    while (count > 0) {
        size_t cheapest = 0;
        for (size_t p = 1; p < count; p++)
            cheapest = level->bounds[p] < level->bounds[cheapest] ? p : cheapest;
        if (!may_try(search, level, level->bounds[cheapest]))
            return;
        level->bounds[cheapest] = INFINITY;
        try_prime(search, level, cost_with(search, level, primes[cheapest], true));
        memcpy(search->units, before, sizeof before);
    }
}

static void visit(Search *search, int depth, double cost)
{
    if (depth == search->problem.size) {
        search->outcome.cost = cost;
        for (int unit = 0; unit < search->logic->hidden; unit++)
            for (int b = 0; b < depth; b++)
                search->best[unit][b] = search->units[unit].change->factors[b];
        return;
    }
    Level *level = &search->levels[depth];
    level->tried = 0;
    level->cost = cost;
    list_candidates(search, level, 1);
    (search->logic->quorum ? branch_on_majority : branch_on_table)(search, level);
}

cenn_step_outcome cenn_search_run(Search *search, const Fit *fit, Progress *progress)
{
    static const Change none;
    search->progress = progress;
    const size_t size = fit->batch_size;
    search->problem.size = (int)size;
    for (size_t b = 0; b < size; b++) {
        search->labels[b] = fit->labels[fit->batch[b]] > 0;
        for (size_t c = 0; c < size; c++)
            search->problem.gram[b][c] =
                b == c ? 1 : value_at(&fit->gram, fit->gram_rows[b], fit->batch[c]);
    }
    for (int unit = 0; unit < search->logic->hidden; unit++) {
        search->units[unit] = (Unit){.change = &none};
        for (size_t b = 0; b < size; b++)
            search->fields[unit][b] = field_of(fit, unit, fit->batch[b]);
    }
    search->outcome = (cenn_step_outcome){.cost = INFINITY, .exact = true};
    visit(search, 0, 0);
    return search->outcome;
}

const double *cenn_search_factors(const Search *search, int unit)
{
    return search->best[unit];
}
