/*
 * The order of the search. Simple forms go first, so that the first exact template is a simple one.
 */
#include "dispatch/runtime/os.h"
#include "dispatch/runtime/pool.h"
#include "solvers/learning/search.h"
#include "solvers/options.h"

/* A form with more parameters must cut the squared error by this factor. */
#define GREY_HANDICAP 1.03
#define GREY_ENOUGH 1e-8 /* a mean squared error */

enum {
    MAX_BOUNDARIES = 6,
    COUPLED_BOUNDARIES = 2, /* descent tries only the first boundaries of the list */
    MAX_DESCENTS = COUPLED_BOUNDARIES * CENN_SYMMETRY_NONE,
    PLAIN_COUPLED = 2, /* an exact template of at most this complexity is trusted */
    PLAIN_UNCOUPLED = 10
};

typedef struct {
    TemplateSearch search;
    double begun; /* by cenn_os_seconds */
    bool out_of_time;
    Range symmetries, radii;
    size_t boundary_count;
    cenn_boundary boundaries[MAX_BOUNDARIES];
    Descent descents[MAX_DESCENTS], *running;
} SearchPlan;

static int watch(void *context, double fraction)
{
    SearchPlan *plan = context;
    const cenn_learning_options *o = &plan->search.options;
    const double seconds = cenn_os_seconds() - plan->begun;
    if (o->progress && o->progress(o->user, fraction))
        return 1;
    return plan->out_of_time = o->seconds > 0 && seconds > o->seconds;
}

static bool is_done(TemplateSearch *search)
{
    return must_stop(search) ||
           (search->verdict.wrong == 0 &&
            (!search->grey || search->verdict.squares < GREY_ENOUGH * search->cells));
}

/* Returns a candidate of the given form that just copies its input. */
static Candidate form_of(const TemplateSearch *search, ptrdiff_t symmetry, ptrdiff_t radius,
                         cenn_boundary boundary)
{
    const cenn_learning_options *o = &search->options;
    Candidate c = {ties_of((cenn_symmetry)symmetry, (int)radius),
                   {o->start == CENN_START_INPUT ? CENN_START_INPUT : CENN_START_NUMBER,
                    o->start == CENN_START_NUMBER ? o->state : 0},
                   boundary,
                   {0}};
    c.w[c.ties.orbits] = 1;
    return c;
}

/* A wide template with many taps may merely memorise examples that really call for a wave. */
static bool is_plain(const Candidate *c, double margin)
{
    return margin >= 0.01 && complexity_of(c) <= PLAIN_UNCOUPLED;
}

/*
 * Among the exact templates of one radius, the one with the largest margin wins, or the simpler
 * form if they are about equal. With too few examples a wrong symmetry or boundary can fit, but
 * only with a narrow margin.
 */
static void try_uncoupled(SearchPlan *plan, ptrdiff_t radius, Range symmetries, bool only_plain)
{
    TemplateSearch *search = &plan->search;
    Candidate best;
    double largest = 0;
    for (size_t b = 0; b < plan->boundary_count && !is_done(search); b++) {
        for (ptrdiff_t symmetry = symmetries.from; symmetry < symmetries.to; symmetry++) {
            if (search->grey_input && largest > 0)
                break; /* on grey inputs a margin is chance, and more taps would only overfit */
            Candidate c = form_of(search, symmetry, radius, plan->boundaries[b]);
            const double margin = cenn_largest_margin(search, &c);
            if (margin > 1.25 * largest && (!only_plain || is_plain(&c, margin))) {
                best = c;
                largest = margin;
            } else if (margin == 0 && largest == 0 && b == 0 && radius == plan->radii.from) {
                cenn_consider(search, &c, 1);
            }
        }
    }
    if (largest > 0 && cenn_consider(search, &best, 1) && search->verdict.wrong == 0)
        search->margin = cenn_proven_margin(search, &best, largest);
}

/*
 * Fits linear networks. A form that improves on the best is then tried with the other boundaries.
 */
static void try_linear(SearchPlan *plan, ptrdiff_t radius, bool coupled)
{
    TemplateSearch *search = &plan->search;
    /* Tries only the first and last. */
    const ptrdiff_t jump = max_index(1, length_of(plan->symmetries) - 1);
    for (ptrdiff_t s = plan->symmetries.from; s < plan->symmetries.to && !is_done(search);
         s += jump) {
        Candidate first = form_of(search, s, radius, search->best.boundary);
        cenn_fit_least_squares(search, &first, coupled);
        if (!cenn_consider(search, &first, GREY_HANDICAP))
            continue;
        for (size_t b = 0; b < plan->boundary_count && plan->boundary_count > 1; b++) {
            Candidate c = first;
            c.boundary = plan->boundaries[b];
            cenn_fit_least_squares(search, &c, coupled);
            cenn_consider(search, &c, GREY_HANDICAP);
        }
    }
}

static void run_descent(void *context, size_t index, int worker)
{
    SearchPlan *plan = context;
    cenn_descend(&plan->search, &plan->running[index], worker);
}

static void keep_watching(void *context)
{
    must_stop(&((SearchPlan *)context)->search);
}

/* An exact template with many taps may have overfitted the examples, so the round goes on. */
static bool is_settled(TemplateSearch *search)
{
    return must_stop(search) || (is_done(search) && complexity_of(&search->best) <= PLAIN_COUPLED);
}

static bool take_finalist(TemplateSearch *search, Candidate *c)
{
    if (search->grey)
        return cenn_consider(search, c, GREY_HANDICAP);
    const bool first = search->verdict.wrong > 0;
    if (first ? !cenn_consider(search, c, 1) : !cenn_is_exact(search, c))
        return false;
    if (search->verdict.wrong == 0)
        cenn_prune(search, c);
    if (first || complexity_of(c) < complexity_of(&search->best))
        search->best = *c;
    return true;
}

/*
 * The result does not depend on the threads: every descent starts from what was known before the
 * round, and they are judged in order. Returns whether any of them improved on the best.
 */
static bool try_descents(SearchPlan *plan, int round)
{
    TemplateSearch *search = &plan->search;
    size_t count = 0;
    for (ptrdiff_t s = plan->symmetries.from; s < plan->symmetries.to; s++) {
        for (size_t b = 0; b < plan->boundary_count && b < COUPLED_BOUNDARIES; b++, count++) {
            const cenn_boundary boundary =
                search->grey ? search->best.boundary : plan->boundaries[b];
            plan->descents[count] = (Descent){
                form_of(search, s, plan->radii.from, boundary), search->verdict.mistakes, round,
                .random = random_stream(search->options.seed, (uint64_t)round + 1, count)};
        }
    }
    const size_t workers = (size_t)cenn_pool_size(search->options.threads, count);
    cenn_pool *pool = cenn_pool_create((int)workers);
    if (!pool)
        progress_fail(&search->progress, CENN_ERROR_MEMORY);
    bool gained = false;
    for (size_t d = 0; d < count && !is_settled(search); d++) {
        plan->running = &plan->descents[d];
        const TaskList batch = {run_descent, keep_watching, plan,
                                count - d < workers ? count - d : workers};
        if (d % workers == 0)
            cenn_pool_run(pool, batch);
        for (int f = 0; f < FINALISTS && !is_settled(search); f++)
            gained |= take_finalist(search, &plan->descents[d].finalists[f]);
        progress_advance(&search->progress, MAX_DESCENTS / count, 0);
    }
    cenn_pool_close(pool);
    return gained;
}

static void search_grey(SearchPlan *plan)
{
    for (ptrdiff_t radius = plan->radii.from; radius < plan->radii.to; radius++) {
        try_linear(plan, radius, false);
        if (radius == plan->radii.from)
            try_linear(plan, radius, true);
    }
    for (int round = 0; round < plan->search.options.rounds && plan->search.verdict.wrong > 0;
         round++)
        if (!try_descents(plan, round))
            return;
}

static void try_wider(SearchPlan *plan, Range symmetries, bool only_plain)
{
    for (ptrdiff_t radius = plan->radii.from + 1; radius < plan->radii.to; radius++)
        try_uncoupled(plan, radius, symmetries, only_plain);
}

static void search_binary(SearchPlan *plan)
{
    TemplateSearch *search = &plan->search;
    const Range symmetries = plan->symmetries;
    try_uncoupled(plan, plan->radii.from, symmetries, false);
    try_wider(plan, (Range){symmetries.from, symmetries.from + 1}, true);
    for (int round = 0; round < search->options.rounds && !is_done(search); round++) {
        try_descents(plan, round);
        if (round == 0)
            try_wider(plan, symmetries, true);
    }
    try_wider(plan, symmetries, false);
    Candidate copier = form_of(search, symmetries.to - 1, plan->radii.from, plan->boundaries[0]);
    copier.w[0] = 2;
    if (!is_done(search))
        cenn_mend(search, search->best);
    if (!is_done(search))
        cenn_mend(search, copier);
}

static cenn_status check_pair(TemplateSearch *search, size_t pair)
{
    const cenn_plane *input = &search->inputs[pair], *target = &search->targets[pair];
    Checks checks = {0};
    start_checks(&checks, input, false);
    expect(&checks, checks.type == CENN_F32, CENN_ERROR_TYPE);
    check_input(&checks, input);
    check_input(&checks, target);
    check_finite(&checks, input);
    check_finite(&checks, target);
    if (checks.status)
        return checks.status;
    for (size_t i = 0; i < target->rows; i++) {
        for (size_t j = 0; j < target->cols; j++) {
            const double u = value_at(input, i, j), y = value_at(target, i, j);
            search->grey |= fabs(y) < 1;
            search->grey_input |= fabs(u) != 1;
            search->largest_input = fmax(search->largest_input, fabs(u));
            add_spot(&search->kinds[u > 0][y > 0], (Spot){pair, (ptrdiff_t)i, (ptrdiff_t)j});
        }
    }
    search->cells += (double)area_of(box_of(input));
    return cenn_kernels(CENN_F32)->largest(target) <= 1 ? CENN_OK : CENN_ERROR_ARGUMENT;
}

static bool are_sound(const cenn_learning_options *o)
{
    return is_within(o->radius, 0, CENN_MAX_LEARNED_RADIUS) &&
           (unsigned)o->symmetry <= CENN_SYMMETRY_NONE && (unsigned)o->start <= CENN_START_INPUT &&
           (unsigned)o->boundary.kind <= CENN_BOUNDARY_PERIODIC && fabs(o->state) <= 1e6 &&
           fabs(o->boundary.value) <= 1e6 && o->rounds >= 0 && o->seconds >= 0 &&
           is_thread_count(o->threads);
}

static void list_forms(SearchPlan *plan)
{
    static const cenn_boundary others[MAX_BOUNDARIES - 1] = {{CENN_BOUNDARY_FIXED, -1},
                                                             {CENN_BOUNDARY_FIXED, 1},
                                                             {CENN_BOUNDARY_ZERO_FLUX, 0},
                                                             {CENN_BOUNDARY_FIXED, 0},
                                                             {CENN_BOUNDARY_PERIODIC, 0}};
    const cenn_learning_options *o = &plan->search.options;
    plan->radii =
        o->radius ? (Range){o->radius, o->radius + 1} : (Range){1, CENN_MAX_LEARNED_RADIUS + 1};
    plan->symmetries = o->symmetry ? (Range){o->symmetry, o->symmetry + 1}
                                   : (Range){CENN_SYMMETRY_ISOTROPIC, CENN_SYMMETRY_NONE + 1};
    plan->boundaries[plan->boundary_count++] = o->boundary;
    for (size_t b = 0; b < MAX_BOUNDARIES - 1 && o->any_boundary; b++)
        if (others[b].kind != o->boundary.kind || others[b].value != o->boundary.value)
            plan->boundaries[plan->boundary_count++] = others[b];
}

static void describe_best(TemplateSearch *search, cenn_learned *learned)
{
    const Candidate *c = &search->best;
    const int taps = c->ties.k * c->ties.k;
    const bool exact = search->verdict.wrong == 0;
    const double noise = exact && !search->grey ? cenn_noise_survived(search) : 0;
    *learned = (cenn_learned){sizeof *learned,
                              (size_t)c->ties.k,
                              .bias = c->w[bias_index(&c->ties)],
                              c->ties.symmetry,
                              c->start.kind,
                              c->start.value,
                              c->boundary,
                              exact,
                              search->verdict.wrong / search->cells,
                              sqrt(search->verdict.squares / search->cells),
                              search->margin,
                              fmax(noise, search->margin),
                              search->progress.status != CENN_OK};
    for (int tap = 0; tap < taps; tap++) {
        learned->a[tap] = c->w[parameter_of(&c->ties, tap)];
        learned->b[tap] = c->w[parameter_of(&c->ties, taps + tap)];
    }
}

static cenn_status follow(SearchPlan *plan, cenn_learned *learned)
{
    TemplateSearch *search = &plan->search;
    list_forms(plan);
    plan->begun = cenn_os_seconds();
    progress_start(&search->progress, watch, plan, MAX_DESCENTS * fmax(search->options.rounds, 1));
    search->verdict.wrong = search->verdict.squares = INFINITY;
    Candidate blank = form_of(search, plan->symmetries.from, plan->radii.from, plan->boundaries[0]);
    blank.w[blank.ties.orbits] = 0;
    blank.w[bias_index(&blank.ties)] = 2 * value_at(search->targets, 0, 0);
    if (cenn_consider(search, &blank, 1)) {
        (search->grey ? search_grey : search_binary)(plan);
        cenn_round_best(search);
        describe_best(search, learned);
    }
    const cenn_status status = progress_finish(&search->progress);
    return plan->out_of_time ? CENN_OK : status;
}

cenn_status cenn_learn(const cenn_learning_options *options, size_t count, const cenn_plane *inputs,
                       const cenn_plane *targets, cenn_learned *learned)
{
    TemplateSearch search = {CENN_LEARNING_OPTIONS_INIT, count, inputs, targets, .cells = 0};
    if ((options && !adopt_options(&search.options, options)) || !are_sound(&search.options) ||
        !count || !inputs || !targets || !learned || learned->size != sizeof *learned)
        return CENN_ERROR_ARGUMENT;
    ptrdiff_t most_cells = 1;
    for (size_t pair = 0; pair < count; pair++) {
        const cenn_status status = check_pair(&search, pair);
        if (status)
            return status;
        most_cells = max_index(most_cells, area_of(box_of(&inputs[pair])));
    }
    SearchPlan *plan = calloc(1, sizeof *plan);
    search.state = calloc((size_t)most_cells, sizeof *search.state);
    cenn_status status = CENN_ERROR_MEMORY;
    if (plan && search.state) {
        plan->search = search;
        status = follow(plan, learned);
    }
    free(search.state);
    free(plan);
    return status;
}
