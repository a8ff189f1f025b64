/*
 * Each level of the search chooses the prime vector for one pattern. A unit's cost can only grow as
 * it gains constraints, and the growth has a cheap lower bound: if its change misses a new
 * constraint by a gap, the squared length grows by at least gap². Primes are tried in the order of
 * that bound, so most are pruned without being solved. For the majority, a second bound covers all
 * the patterns of the deeper levels.
 */
#include "solvers/committee/search.h"

#include "solvers/committee/unit.h"

typedef struct {
    Constraints constraints;
    const Change *change;
} UnitState;

enum {
    NODES_PER_REPORT = 1024,
    MAX_SPARED = CENN_MAX_HIDDEN / 2 /* the most units that a quorum leaves out */
};

/* What it would take for one unit to answer the level's pattern with one sign. */
typedef struct {
    double least_rise;
    const Change *solved; /* NULL until it is needed */
    Change room;
} UnitCandidate;

typedef struct {
    int pattern, tried;
    double cost;
    UnitCandidate *candidates;         /* unit after unit, for +1 and then for −1 */
    int order[CENN_MAX_HIDDEN];        /* for the majority: units by their least rise */
    double rises[CENN_MAX_HIDDEN];     /* those rises, in the same order */
    double shares[CENN_MAX_BATCH + 1]; /* 1 / ρ for the patterns to come, and 0 for the others */
    double *bounds;                    /* for a truth table: each prime's bound */
} SearchLevel;

struct PrimeSearch {
    const Logic *logic;
    const cenn_committee_options *options;
    Progress *progress;
    StepProblem problem;
    bool looks_ahead; /* the second bound holds: costs are squared lengths, under the majority */
    bool labels[CENN_MAX_BATCH];
    Targets targets[CENN_MAX_HIDDEN];
    UnitState units[CENN_MAX_HIDDEN]; /* their state on the branch that is being searched */
    SearchLevel levels[CENN_MAX_BATCH];
    cenn_step_outcome outcome;
    double best[CENN_MAX_HIDDEN][CENN_MAX_BATCH];
};

PrimeSearch *cenn_search_create(Arena *arena, const Logic *logic,
                                const cenn_committee_options *options, size_t largest_batch)
{
    const size_t hidden = (size_t)logic->hidden;
    const size_t primes = logic->prime_counts[false] + logic->prime_counts[true];
    PrimeSearch *search = arena_allocate(arena, 1, sizeof *search);
    UnitCandidate *candidates =
        arena_allocate(arena, largest_batch * 2 * hidden, sizeof *candidates);
    double *bounds = arena_allocate(arena, largest_batch * primes, sizeof *bounds);
    if (arena->failed)
        return NULL;
    search->logic = logic;
    search->options = options;
    search->problem.half_q = options->q / 2;
    search->looks_ahead = logic->quorum && options->q == 2;
    search->problem.tolerance = options->tolerance;
    search->problem.max_sweeps = options->max_sweeps;
    for (size_t b = 0; b < largest_batch; b++)
        search->levels[b] = (SearchLevel){(int)b, .candidates = candidates + b * 2 * hidden,
                                          .bounds = bounds + b * primes};
    return search;
}

static UnitCandidate *candidate_of(const PrimeSearch *search, const SearchLevel *level, int unit,
                                   int sign)
{
    return &level->candidates[sign > 0 ? unit : search->logic->hidden + unit];
}

static inline void list_candidates(const PrimeSearch *search, const SearchLevel *level, int sign)
{
    UnitCandidate *candidate = candidate_of(search, level, 0, sign);
    for (int unit = 0, hidden = search->logic->hidden; unit < hidden; unit++, candidate++) {
        const Change *change = search->units[unit].change;
        const double gap = gap_after(change, &search->targets[unit], level->pattern, sign < 0),
                     missing = (gap + fabs(gap)) / 2;
        candidate->solved = (const Change *[]){change, NULL}[gap > 0];
        candidate->least_rise =
            cost_of(&search->problem, change->squared_length + missing * missing) - change->cost;
    }
}

static inline __attribute__((always_inline)) void solve_sized(PrimeSearch *search,
                                                              const SearchLevel *level, int index,
                                                              Change *room, int size,
                                                              Constraints constraints)
{
    const Change *old = search->units[index].change;
    room->squared_length = old->squared_length;
    memcpy(room->factors, old->factors, (size_t)size * sizeof(double));
    memcpy(room->shifts, old->shifts, (size_t)size * sizeof(double));
    search->outcome.exact &=
        solve_unit(&search->problem, size, room, &search->targets[index], constraints,
                   search->outcome.cost - level->cost + old->cost);
}

static const Change *solve(PrimeSearch *search, const SearchLevel *level, int index, Change *room)
{
    const Constraints constraints = search->units[index].constraints;
    if (search->problem.size <= USUAL_BATCH && !constraints.negative)
        solve_sized(search, level, index, room, USUAL_BATCH,
                    (Constraints){constraints.positive, 0});
    else
        solve_sized(search, level, index, room, search->problem.size, constraints);
    return room;
}

/* Gives a unit the level's pattern as a constraint, and returns the rise in its cost. */
static inline double accept_candidate(PrimeSearch *search, const SearchLevel *level, int index,
                                      int sign)
{
    UnitState *unit = &search->units[index];
    UnitCandidate *candidate = candidate_of(search, level, index, sign);
    const Change *old = unit->change;
    *(sign > 0 ? &unit->constraints.positive : &unit->constraints.negative) |= 1U << level->pattern;
    if (!candidate->solved)
        candidate->solved = solve(search, level, index, &candidate->room);
    unit->change = candidate->solved;
    return unit->change->cost - old->cost;
}

/* Whether the level may try a prime that costs at least `bound`. */
static inline bool may_try(PrimeSearch *search, const SearchLevel *level, double bound)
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

static void visit(PrimeSearch *search, int depth, double cost);

static inline void try_prime(PrimeSearch *search, SearchLevel *level, double cost)
{
    level->tried++;
    if (++search->outcome.nodes % NODES_PER_REPORT == 0 && search->progress)
        progress_advance(search->progress, NODES_PER_REPORT, 0);
    if (cost < search->outcome.cost)
        visit(search, level->pattern + 1, cost);
}

/* Picks `left` more units for the quorum, at least 1, from place `from` of the order onwards. */
static void pick_units(PrimeSearch *search, SearchLevel *level, int from, int left, double cost)
{
    for (const int last = search->logic->hidden - left; from <= last; from++) {
        double bound = cost;
        for (int place = from; place < from + left; place++)
            bound += level->rises[place];
        if (!may_try(search, level, bound))
            return;
        const int unit = level->order[from];
        const UnitState before = search->units[unit];
        const double risen = cost + accept_candidate(search, level, unit, 1);
        if (left == 1 || !(risen < search->outcome.cost))
            try_prime(search, level, risen);
        else
            pick_units(search, level, from + 1, left - 1, risen);
        search->units[unit] = before;
    }
}

/* Orders the units by counting how many come before each. Unlike sorting, that needs no branch. */
static void branch_on_majority(PrimeSearch *search, SearchLevel *level)
{
    const int hidden = search->logic->hidden;
    int places[CENN_MAX_HIDDEN];
    for (int unit = 0; unit < hidden; unit++) {
        const double rise = level->candidates[unit].least_rise;
        places[unit] = unit;
        for (int earlier = 0; earlier < unit; earlier++) {
            const bool overtakes = rise < level->candidates[earlier].least_rise;
            places[earlier] += overtakes;
            places[unit] -= overtakes;
        }
    }
    for (int unit = 0; unit < hidden; unit++) {
        level->order[places[unit]] = unit;
        level->rises[places[unit]] = level->candidates[unit].least_rise;
    }
    pick_units(search, level, 0, search->logic->quorum, level->cost);
}

/* Returns the cost with this prime: the true one if `accepting` its candidates, else its bound. */
static double cost_with(PrimeSearch *search, const SearchLevel *level, cenn_prime prime,
                        bool accepting)
{
    double cost = level->cost;
    for (uint64_t units = prime.positive | prime.negative; units; units &= units - 1) {
        const int unit = __builtin_ctzll(units), sign = prime.positive >> unit & 1 ? 1 : -1;
        cost += accepting ? accept_candidate(search, level, unit, sign)
                          : candidate_of(search, level, unit, sign)->least_rise;
    }
    return cost;
}

static void branch_on_table(PrimeSearch *search, SearchLevel *level)
{
    const bool label = search->labels[level->pattern];
    const cenn_prime *primes = search->logic->primes[label];
    const size_t count = search->logic->prime_counts[label];
    list_candidates(search, level, -1);
    for (size_t p = 0; p < count; p++)
        level->bounds[p] = cost_with(search, level, primes[p], false);
    UnitState before[CENN_MAX_TABLE_HIDDEN];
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

/*
 * Prepares the second bound. Let ρ be the sum of a pattern's absolute overlaps with the patterns
 * still to come. Moving a unit by gap / ρ along each pattern shows that its squared length must
 * grow by at least Σ gap² / ρ.
 */
static void share_out_patterns(PrimeSearch *search)
{
    const StepProblem *problem = &search->problem;
    double overlaps[CENN_MAX_BATCH] = {0};
    for (int depth = problem->size - 1; depth > 0; depth--) {
        double *shares = search->levels[depth].shares;
        for (int b = 0; b < problem->size; b++)
            overlaps[b] += fabs(problem->gram[depth][b]);
        for (int b = depth; b < problem->size; b++)
            shares[b] = 1 / overlaps[b];
        shares[problem->size] = 0;
    }
}

/* Values for two patterns at once. Every supported CPU has vectors of this size. */
typedef double Pair __attribute__((vector_size(16), aligned(8), may_alias));

static inline Pair positive_part(Pair x)
{
    return (Pair)((x > 0) & (__typeof__(x > 0))x);
}

/* The second bound. Each pattern needs a quorum, which at best leaves out the largest gaps. */
static inline __attribute__((always_inline)) double
least_to_come(const PrimeSearch *search, const SearchLevel *level, int spared)
{
    Pair least = {0};
    for (int b = level->pattern & ~1; b < search->problem.size; b += 2) {
        Pair total = {0}, largest[MAX_SPARED];
        for (int s = 0; s < spared; s++)
            largest[s] = total;
        for (int unit = 0; unit < search->logic->hidden; unit++) {
            const Pair gap = *(const Pair *)&search->targets[unit].shortfalls[false][b] -
                             *(const Pair *)&search->units[unit].change->shifts[b];
            Pair rise = positive_part(gap) * gap;
            for (int s = 0; s < spared; s++) {
                const Pair excess = positive_part(rise - largest[s]);
                largest[s] += excess;
                rise -= excess;
            }
            total += rise;
        }
        least += *(const Pair *)&level->shares[b] * total;
    }
    return least[0] + least[1];
}

/* AdaTron's costs are a little below the true ones, so a branch near the bound is not pruned. */
static bool is_hopeless(const PrimeSearch *search, const SearchLevel *level)
{
    const int size = search->problem.size, spared = search->logic->hidden - search->logic->quorum;
    if (!search->looks_ahead || level->pattern + 1 == size || search->outcome.cost == INFINITY)
        return false;
    const double least = spared == 1   ? least_to_come(search, level, 1)
                         : spared == 2 ? least_to_come(search, level, 2)
                         : spared == 3 ? least_to_come(search, level, 3)
                                       : least_to_come(search, level, spared);
    return level->cost + 0.99 * least > search->outcome.cost;
}

static void visit(PrimeSearch *search, int depth, double cost)
{
    if (depth == search->problem.size) {
        search->outcome.cost = cost;
        for (int unit = 0; unit < search->logic->hidden; unit++)
            memcpy(search->best[unit], search->units[unit].change->factors,
                   sizeof(double) * (depth <= USUAL_BATCH ? USUAL_BATCH : (size_t)depth));
        return;
    }
    SearchLevel *level = &search->levels[depth];
    level->tried = 0;
    level->cost = cost;
    if (is_hopeless(search, level))
        return;
    list_candidates(search, level, 1);
    (search->logic->quorum ? branch_on_majority : branch_on_table)(search, level);
}

cenn_step_outcome cenn_search_run(PrimeSearch *search, const CommitteeFit *fit, Progress *progress)
{
    static const Change none;
    search->progress = progress;
    const size_t size = fit->batch_size;
    search->problem.size = (int)size;
    for (size_t b = 0; b < size; b++) {
        search->labels[b] = fit->labels[fit->batch[b]] > 0;
        search->problem.gram[b][b] = 1;
        for (size_t c = 0; c < b; c++)
            search->problem.gram[b][c] = search->problem.gram[c][b] =
                value_at(&fit->gram, fit->gram_rows[b], fit->batch[c]);
    }
    for (int unit = 0; unit < search->logic->hidden; unit++) {
        search->units[unit] = (UnitState){.change = &none};
        for (size_t b = 0; b < size; b++) {
            const double field = field_of(fit, unit, fit->batch[b]);
            search->targets[unit].shortfalls[false][b] = shortfall(field);
            if (!search->logic->quorum)
                search->targets[unit].shortfalls[true][b] = shortfall(-field);
        }
    }
    if (search->looks_ahead)
        share_out_patterns(search);
    search->outcome = (cenn_step_outcome){.cost = INFINITY, .exact = true};
    visit(search, 0, 0);
    return search->outcome;
}

const double *cenn_search_factors(const PrimeSearch *search, int unit)
{
    return search->best[unit];
}
