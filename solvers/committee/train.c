#include "solvers/committee/search.h"
#include "solvers/options.h"
#include "solvers/progress.h"
#include "solvers/random.h"

enum {
    REFRESH_STEPS = 1024,
    MAX_COOLED_WEIGHT = 10000, /* beyond this, a step would be lost in f32's rounding */
    CELLS_PER_REPORT = 1 << 22
};

typedef struct {
    cenn_committee_options options;
    cenn_committee_outcome outcome;
    CommitteeFit fit;
    PrimeSearch *search;
    Random random;
} Trainer;

/* Takes up to `count` different wrong patterns, at random. */
static void draw_wrong(Trainer *trainer, size_t count)
{
    CommitteeFit *fit = &trainer->fit;
    uint32_t patterns[CENN_MAX_BATCH];
    size_t drawn = 0;
    while (drawn < count && fit->wrong_count > 0)
        patterns[drawn++] =
            cenn_fit_pop_wrong(fit, random_below(&trainer->random, fit->wrong_count));
    cenn_fit_take(fit, patterns, drawn);
}

static void take_next_wrong(CommitteeFit *fit)
{
    uint32_t next = fit->batch_size ? (uint32_t)fit->batch[0] : UINT32_MAX;
    do
        next = next + 1 == fit->count ? 0 : next + 1;
    while (!(fit->wrong[next / 64] >> next % 64 & 1));
    cenn_fit_take(fit, &next, 1);
}

/* Of the units that disagree with the batch's first pattern, the one whose field is nearest 0. */
static int nearest_dissenter(const CommitteeFit *fit)
{
    int nearest = 0;
    double least = INFINITY;
    for (int unit = 0; unit < fit->logic.hidden; unit++) {
        const double field = field_of(fit, unit, fit->batch[0]);
        const double distance = field > 0 ? INFINITY : -field;
        nearest = distance < least ? unit : nearest;
        least = distance < least ? distance : least;
    }
    return nearest;
}

static void madaline(Trainer *trainer)
{
    CommitteeFit *fit = &trainer->fit;
    draw_wrong(trainer, 1);
    int missing = fit->logic.quorum;
    for (int unit = 0; unit < fit->logic.hidden; unit++)
        missing -= field_of(fit, unit, fit->batch[0]) > 0;
    for (; missing > 0; missing--) {
        const int unit = nearest_dissenter(fit);
        cenn_fit_move(fit, unit, &(double){1 - field_of(fit, unit, fit->batch[0])});
    }
}

static void least_action(Trainer *trainer)
{
    CommitteeFit *fit = &trainer->fit;
    if (trainer->options.cyclic)
        take_next_wrong(fit);
    else
        draw_wrong(trainer, 1);
    const int unit = nearest_dissenter(fit);
    const bool linear = trainer->options.rule == CENN_RULE_LINEAR_LEAST_ACTION;
    cenn_fit_move(fit, unit, &(double){linear ? 1 : 1 - field_of(fit, unit, fit->batch[0])});
}

static void madatron(Trainer *trainer)
{
    draw_wrong(trainer, (size_t)trainer->options.batch);
    /*
     * The last few wrong patterns are drawn in every step, so a conflict among them could stall the
     * run. If the batch has no solution, half of it is tried.
     */
    for (CommitteeFit *fit = &trainer->fit; fit->batch_size > 0; fit->batch_size /= 2) {
        const cenn_step_outcome step = cenn_search_run(trainer->search, fit, NULL);
        trainer->outcome.nodes += step.nodes;
        if (step.cost == INFINITY)
            continue;
        for (int unit = 0; unit < fit->logic.hidden; unit++)
            cenn_fit_move(fit, unit, cenn_search_factors(trainer->search, unit));
        return;
    }
}

/* Draws small random weights. With zeros, all branches of the search would tie. */
static void start_afresh(Trainer *trainer)
{
    const cenn_plane weights = fit_weights(&trainer->fit);
    for (size_t i = 0; i < weights.rows; i++)
        for (size_t j = 0; j < weights.cols; j++)
            set_value(&weights, i, j, 0.1 * random_signed(&trainer->random));
    cenn_fit_refresh(&trainer->fit);
}

static void take_step(Trainer *trainer)
{
    const cenn_rule rule = trainer->options.rule;
    (rule == CENN_RULE_MADATRON   ? madatron
     : rule == CENN_RULE_MADALINE ? madaline
                                  : least_action)(trainer);
    cenn_fit_mark(&trainer->fit);
    if (++trainer->outcome.steps % REFRESH_STEPS)
        return;
    const cenn_plane *weights = &trainer->fit.weights;
    if (trainer->fit.kernels->largest(weights) < MAX_COOLED_WEIGHT)
        trainer->fit.kernels->rescale(1 + trainer->options.cooling, 0, weights, weights);
    cenn_fit_refresh(&trainer->fit);
}

/* Keeps the weights if they are the best so far. It counts the errors with fresh fields. */
static void keep_best(Trainer *trainer, const cenn_plane *best)
{
    CommitteeFit *fit = &trainer->fit;
    if (fit->wrong_count + fit->zero_count < trainer->outcome.errors || !fit->wrong_count)
        cenn_fit_refresh(fit);
    if (fit->wrong_count + fit->zero_count >= trainer->outcome.errors)
        return;
    trainer->outcome.errors = fit->wrong_count + fit->zero_count;
    copy_cells(best, &fit->weights, 0, 0);
}

static cenn_status run(Trainer *trainer, const cenn_plane *best)
{
    const cenn_committee_options *options = &trainer->options;
    const CommitteeFit *fit = &trainer->fit;
    Progress progress;
    progress_start(&progress, options->progress, options->user, (double)options->max_steps);
    uint64_t idle = 0, reported = 0, work = 0;
    size_t fewest = SIZE_MAX; /* the fewest errors since the last fresh start */
    for (keep_best(trainer, best);
         fit->wrong_count && trainer->outcome.steps < options->max_steps && !progress.status;
         keep_best(trainer, best)) {
        idle = fit->wrong_count < fewest ? 0 : idle + 1;
        fewest = fit->wrong_count < fewest ? fit->wrong_count : fewest;
        if (options->patience && idle >= options->patience) {
            trainer->outcome.restarts++;
            fewest = SIZE_MAX;
            start_afresh(trainer);
            continue;
        }
        const uint64_t nodes = trainer->outcome.nodes;
        take_step(trainer);
        work += fit->count * fit->columns.rows / 16 + 256 * (trainer->outcome.nodes - nodes);
        if (work >= CELLS_PER_REPORT) {
            progress_advance(&progress, trainer->outcome.steps - reported, 0);
            reported = trainer->outcome.steps;
            work = 0;
        }
    }
    return progress_finish(&progress);
}

bool cenn_committee_adopt_options(cenn_committee_options *options,
                                  const cenn_committee_options *given)
{
    return !given ||
           (adopt_options(options, given) && is_positive(options->q) && options->q <= CENN_MAX_Q &&
            options->width >= 0 && options->max_nodes > 0 && is_positive(options->tolerance) &&
            options->max_sweeps > 0 && is_within(options->batch, 1, CENN_MAX_BATCH) &&
            is_within(options->cooling, 0, 1) &&
            (options->rule == CENN_RULE_MADATRON ||
             (is_within(options->rule, 0, CENN_RULE_ADAPTIVE_LEAST_ACTION) && !options->table)));
}

cenn_status cenn_committee_train(const cenn_committee_options *options, const cenn_plane *patterns,
                                 const int *labels, const cenn_plane *weights,
                                 cenn_committee_outcome *outcome)
{
    Trainer trainer = {.options = CENN_COMMITTEE_OPTIONS_INIT, .outcome.errors = SIZE_MAX};
    Checks checks = {0};
    start_checks(&checks, weights, false);
    require(&checks, cenn_committee_adopt_options(&trainer.options, options), CENN_ERROR_ARGUMENT);
    options = &trainer.options;
    check_output(&checks, weights);
    check_logic(&checks, options->table, checks.rows);
    if (options->warm_start)
        check_finite(&checks, weights);
    check_patterns(&checks, patterns, CENN_MAX_PATTERNS);
    check_signs(&checks, labels, checks.rows);
    if (checks.status)
        return checks.status;

    Arena arena = {0};
    CommitteeFit *fit = &trainer.fit;
    const size_t batch = (size_t)options->batch;
    if (cenn_fit_init(fit, &arena, options->table, weights->rows, patterns, labels, batch))
        trainer.search = cenn_search_create(&arena, &fit->logic, options, batch);
    if (require(&checks, trainer.search, CENN_ERROR_MEMORY)) {
        trainer.random = random_stream(options->seed, 0, 0);
        if (options->warm_start)
            cenn_fit_set_weights(fit, weights);
        else
            start_afresh(&trainer);
        checks.status = run(&trainer, weights);
        if (outcome)
            *outcome = trainer.outcome;
    }
    arena_release(&arena);
    return checks.status;
}
