/* One MadaTron step on patterns that the caller chose. */
#include "solvers/committee/search.h"

static cenn_committee_options exact_options(void)
{
    cenn_committee_options options = CENN_COMMITTEE_OPTIONS_INIT;
    options.width = 0;
    options.max_nodes = 100000000;
    options.tolerance = 1e-10;
    options.max_sweeps = 1000000;
    return options;
}

static cenn_step_outcome find_change(CommitteeFit *fit, PrimeSearch *search, Progress *progress,
                                     const cenn_plane *weights, const cenn_plane *change)
{
    const cenn_plane own = fit_weights(fit);
    uint32_t all[CENN_MAX_BATCH];
    for (uint32_t pattern = 0; pattern < fit->count; pattern++)
        all[pattern] = pattern;
    cenn_fit_set_weights(fit, weights);
    cenn_fit_take(fit, all, fit->count);
    const cenn_step_outcome outcome = cenn_search_run(search, fit, progress);
    if (outcome.cost == INFINITY || progress->status)
        return outcome;
    fit->kernels->rescale(0, 0, &own, &own);
    for (int unit = 0; unit < fit->logic.hidden; unit++)
        cenn_fit_move(fit, unit, cenn_search_factors(search, unit));
    copy_cells(change, &own, 0, 0);
    return outcome;
}

cenn_status cenn_madatron_step(const cenn_committee_options *options, const cenn_plane *patterns,
                               const int *labels, const cenn_plane *weights,
                               const cenn_plane *change, cenn_step_outcome *outcome)
{
    cenn_committee_options own = exact_options();
    Checks checks = {0};
    start_checks(&checks, change, false);
    require(&checks, cenn_committee_adopt_options(&own, options), CENN_ERROR_ARGUMENT);
    check_output(&checks, change);
    check_input(&checks, weights);
    check_finite(&checks, weights);
    check_logic(&checks, own.table, checks.rows);
    check_patterns(&checks, patterns, CENN_MAX_BATCH);
    check_signs(&checks, labels, checks.rows);
    if (checks.status)
        return checks.status;

    Arena arena = {0};
    CommitteeFit fit;
    PrimeSearch *search = NULL;
    if (cenn_fit_init(&fit, &arena, own.table, weights->rows, patterns, labels, patterns->rows))
        search = cenn_search_create(&arena, &fit.logic, &own, patterns->rows);
    if (require(&checks, search, CENN_ERROR_MEMORY)) {
        Progress progress;
        progress_start(&progress, own.progress, own.user, (double)own.max_nodes);
        const cenn_step_outcome found = fit.zero_count
                                            ? (cenn_step_outcome){INFINITY, 0, true}
                                            : find_change(&fit, search, &progress, weights, change);
        checks.status = progress_finish(&progress);
        require(&checks, found.cost < INFINITY, CENN_ERROR_INFEASIBLE);
        if (outcome)
            *outcome = found;
    }
    arena_release(&arena);
    return checks.status;
}
