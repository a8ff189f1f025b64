#include "solvers/committee/checks.h"
#include "solvers/committee/logic.h"

/* Predicts up to 64 patterns, from `first` on. */
static void predict_word(const Logic *logic, const cenn_plane *weights, const cenn_plane *patterns,
                         size_t first, int *outputs)
{
    const Kernels *kernels = cenn_kernels(weights->type);
    const size_t count = patterns->rows - first < 64 ? patterns->rows - first : 64;
    uint64_t positive[CENN_MAX_HIDDEN] = {0}, negative[CENN_MAX_HIDDEN] = {0};
    for (size_t bit = 0; bit < count; bit++) {
        const cenn_plane pattern = row_of(patterns, first + bit);
        for (size_t unit = 0; unit < weights->rows; unit++) {
            const cenn_plane row = row_of(weights, unit);
            const double field = kernels->dot(&row, &pattern);
            positive[unit] |= (uint64_t)(field > 0) << bit;
            negative[unit] |= (uint64_t)(field < 0) << bit;
        }
    }
    const uint64_t plus = cenn_logic_met(logic, true, (Signs){positive, negative, 1});
    const uint64_t minus = cenn_logic_met(logic, false, (Signs){negative, positive, 1});
    for (size_t bit = 0; bit < count; bit++)
        outputs[first + bit] = (int)(plus >> bit & 1) - (int)(minus >> bit & 1);
}

cenn_status cenn_committee_predict(const int *table, const cenn_plane *weights,
                                   const cenn_plane *patterns, int *outputs)
{
    Checks checks = {0};
    start_checks(&checks, weights, false);
    check_input(&checks, weights);
    check_finite(&checks, weights);
    check_logic(&checks, table, checks.rows);
    check_patterns(&checks, patterns, CENN_MAX_PATTERNS);
    if (!require(&checks, outputs, CENN_ERROR_ARGUMENT))
        return checks.status;
    Arena arena = {0};
    const Logic logic = cenn_logic_of(&arena, table, weights->rows);
    require(&checks, !arena.failed, CENN_ERROR_MEMORY);
    for (size_t first = 0; first < patterns->rows && !checks.status; first += 64)
        predict_word(&logic, weights, patterns, first, outputs);
    arena_release(&arena);
    return checks.status;
}
