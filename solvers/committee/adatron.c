/* AdaTron for one perceptron. It keeps the weights and no Gram matrix, so memory grows as p + n. */
#include "solvers/arena.h"
#include "solvers/committee/checks.h"
#include "solvers/options.h"
#include "solvers/progress.h"
#include "solvers/random.h"

enum {
    SWEEPS_PER_CHECK = 8
};

typedef struct {
    const Kernels *kernels;
    const cenn_plane *patterns;
    const int *labels;
    cenn_plane weights;
    double *multipliers, *squared_lengths;
    uint32_t *order;
} Perceptron;

static double stability(const Perceptron *perceptron, size_t index)
{
    const cenn_plane pattern = row_of(perceptron->patterns, index);
    return perceptron->labels[index] * perceptron->kernels->dot(&perceptron->weights, &pattern);
}

/* Visits every pattern once. Returns the largest change that it made to a pattern's own field. */
static double sweep(Perceptron *perceptron)
{
    double largest = 0;
    for (size_t place = 0; place < perceptron->patterns->rows; place++) {
        const size_t index = perceptron->order[place];
        const double squared_length = perceptron->squared_lengths[index];
        if (squared_length == 0)
            continue;
        const double step = fmax((1 - stability(perceptron, index)) / squared_length,
                                 -perceptron->multipliers[index]);
        if (step == 0)
            continue;
        perceptron->multipliers[index] += step;
        perceptron->kernels->add_rows(perceptron->patterns, 1, &index,
                                      &(double){step * perceptron->labels[index]},
                                      &perceptron->weights);
        largest = fmax(largest, fabs(step) * squared_length);
    }
    return largest;
}

/* If the weights are all zero, the margin counts as −∞. */
static double margin_of(const Perceptron *perceptron)
{
    double least = INFINITY;
    for (size_t index = 0; index < perceptron->patterns->rows; index++)
        least = fmin(least, stability(perceptron, index));
    const double length =
        sqrt(perceptron->kernels->dot(&perceptron->weights, &perceptron->weights));
    return length > 0 ? least / length : -INFINITY;
}

static cenn_status run(Perceptron *perceptron, const cenn_adatron_options *options,
                       const cenn_plane *best, cenn_adatron_outcome *outcome)
{
    const size_t count = perceptron->patterns->rows;
    for (uint32_t index = 0; index < count; index++) {
        const cenn_plane pattern = row_of(perceptron->patterns, index);
        perceptron->squared_lengths[index] = perceptron->kernels->dot(&pattern, &pattern);
        perceptron->order[index] = index;
        if (!isfinite(perceptron->squared_lengths[index]))
            return CENN_ERROR_DIVERGED;
    }
    Progress progress;
    progress_start(&progress, options->progress, options->user, (double)options->max_sweeps);
    Random random = {0};
    for (bool done = false; !done;) {
        /* A fixed order needs many more sweeps. */
        random_shuffle(&random, perceptron->order, count);
        const bool settled = sweep(perceptron) <= options->tolerance;
        progress_advance(&progress, 1, 0);
        done = ++outcome->sweeps == options->max_sweeps || settled || progress.status;
        if (!done && outcome->sweeps % SWEEPS_PER_CHECK)
            continue;
        const double margin = margin_of(perceptron);
        outcome->converged = settled && margin > 0;
        if (outcome->converged || margin >= outcome->margin) {
            outcome->margin = margin;
            copy_cells(best, &perceptron->weights, 0, 0);
        }
    }
    return progress_finish(&progress);
}

cenn_status cenn_adatron(const cenn_adatron_options *options, const cenn_plane *patterns,
                         const int *labels, const cenn_plane *weights,
                         cenn_adatron_outcome *outcome)
{
    cenn_adatron_options own = CENN_ADATRON_OPTIONS_INIT;
    Checks checks = {0};
    start_checks(&checks, weights, false);
    require(&checks,
            (!options || adopt_options(&own, options)) && is_positive(own.tolerance) &&
                own.max_sweeps > 0,
            CENN_ERROR_ARGUMENT);
    require(&checks, checks.rows == 1, CENN_ERROR_SHAPE);
    check_output(&checks, weights);
    check_patterns(&checks, patterns, CENN_MAX_PATTERNS);
    check_signs(&checks, labels, checks.rows);
    if (checks.status)
        return checks.status;

    const size_t count = patterns->rows;
    Arena arena = {0};
    Perceptron perceptron = {cenn_kernels(weights->type),
                             patterns,
                             labels,
                             .weights = arena_plane(&arena, weights->type, 1, weights->cols),
                             .multipliers = arena_allocate(&arena, count, sizeof(double)),
                             .squared_lengths = arena_allocate(&arena, count, sizeof(double)),
                             .order = arena_allocate(&arena, count, sizeof(uint32_t))};
    cenn_adatron_outcome result = {.margin = -INFINITY};
    const cenn_status status =
        arena.failed ? CENN_ERROR_MEMORY : run(&perceptron, &own, weights, &result);
    if (outcome)
        *outcome = result;
    arena_release(&arena);
    return status;
}
