#include "bench/harness/check.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#include "solvers/views.h"

double largest_error(const cenn_plane *wanted, const cenn_plane *got)
{
    double largest = DBL_MIN, error = 0;
    for (size_t i = 0; i < wanted->rows; i++) {
        for (size_t j = 0; j < wanted->cols; j++) {
            const double value = value_at(wanted, i, j), gap = fabs(value - value_at(got, i, j));
            if (isnan(gap))
                return INFINITY;
            largest = fabs(value) > largest ? fabs(value) : largest;
            error = gap > error ? gap : error;
        }
    }
    return error / largest;
}

bool check_error(HarnessState *state, double error, cenn_type type, size_t terms)
{
    const double epsilon = type == CENN_F32 ? FLT_EPSILON : DBL_EPSILON;
    const double allowed = 32 * epsilon * sqrt((double)terms);
    if (error <= allowed)
        return true;
    char reason[128];
    (void)snprintf(reason, sizeof reason,
                   "wrong results: the largest error is %.2g, where rounding explains %.2g", error,
                   allowed);
    harness_fail(state, isinf(error) ? "wrong results: a cell is not finite, or was never written"
                                     : reason);
    return false;
}

void poison(const cenn_plane *plane)
{
    for (size_t i = 0; i < plane->rows; i++)
        memset(row_of(plane, i).data, 0xff, plane->cols * cell_bytes(plane->type));
}
