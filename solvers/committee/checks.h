/* The checks that the committee's entry points share. */
#ifndef CENN_SOLVERS_COMMITTEE_CHECKS_H
#define CENN_SOLVERS_COMMITTEE_CHECKS_H

#include <cenn/committee.h>

#include "solvers/views.h"

/* Check the weights first, as they give the type and the number of inputs. */
static inline void check_patterns(Checks *checks, const cenn_plane *patterns, size_t most)
{
    if (!check_present(checks, patterns) ||
        !require(checks, patterns->rows <= most, CENN_ERROR_SHAPE))
        return;
    checks->rows = patterns->rows;
    check_input(checks, patterns);
    check_finite(checks, patterns);
}

static inline void check_signs(Checks *checks, const int *signs, size_t count)
{
    require(checks, signs, CENN_ERROR_ARGUMENT);
    for (size_t s = 0; s < count && !checks->status; s++)
        require(checks, signs[s] == 1 || signs[s] == -1, CENN_ERROR_ARGUMENT);
}

static inline void check_logic(Checks *checks, const int *table, size_t hidden)
{
    if (require(checks, table ? hidden <= CENN_MAX_TABLE_HIDDEN : hidden <= CENN_MAX_HIDDEN,
                CENN_ERROR_SHAPE) &&
        table)
        check_signs(checks, table, (size_t)1 << hidden);
    require(checks, table || hidden % 2 == 1, CENN_ERROR_SHAPE);
}

#endif
