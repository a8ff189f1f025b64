#include "solvers/dynamics/activity.h"

#include <stdlib.h>

static ptrdiff_t patch_count(const Activity *activity)
{
    return activity->rows * activity->cols;
}

bool cenn_activity_init(Activity *activity, const cenn_plane *grid, bool periodic)
{
    const ptrdiff_t rows = (ptrdiff_t)grid->rows, cols = (ptrdiff_t)grid->cols;
    *activity =
        (Activity){rows,     cols, max_index(rows / PATCH_SIDE, 1), max_index(cols / PATCH_SIDE, 1),
                   periodic, NULL};
    activity->patches = calloc((size_t)patch_count(activity), sizeof(Patch));
    return activity->patches;
}

static void activate_around(Activity *activity, ptrdiff_t row, ptrdiff_t column)
{
    for (ptrdiff_t i = row - 1; i <= row + 1; i++) {
        for (ptrdiff_t j = column - 1; j <= column + 1; j++) {
            const ptrdiff_t p = wrapped(i, activity->rows), q = wrapped(j, activity->cols);
            if (activity->periodic || (p == i && q == j))
                patch_at(activity, p, q)->active = true;
        }
    }
}

void cenn_activity_spread(Activity *activity, bool everywhere)
{
    for (ptrdiff_t p = 0; p < patch_count(activity); p++)
        activity->patches[p].active = everywhere;
    for (ptrdiff_t i = 0; i < activity->rows; i++) {
        for (ptrdiff_t j = 0; j < activity->cols; j++) {
            if (patch_at(activity, i, j)->changed && !everywhere)
                activate_around(activity, i, j);
            patch_at(activity, i, j)->changed = false;
        }
    }
}

bool cenn_activity_bounds(const Activity *activity, Box tile, Box *bounds)
{
    Range rows = {tile.rows.to, tile.rows.from}, cols = {tile.cols.to, tile.cols.from};
    for (ptrdiff_t i = tile.rows.from; i < tile.rows.to; i++) {
        for (ptrdiff_t j = tile.cols.from; j < tile.cols.to; j++) {
            if (!patch_at(activity, i, j)->active)
                continue;
            rows = (Range){min_index(rows.from, i), i + 1};
            cols = (Range){min_index(cols.from, j), max_index(cols.to, j + 1)};
        }
    }
    *bounds = (Box){rows, cols};
    return length_of(rows) > 0;
}

double cenn_activity_top_speed(const Activity *activity)
{
    double top = 0;
    for (ptrdiff_t p = 0; p < patch_count(activity); p++)
        top = activity->patches[p].speed > top ? activity->patches[p].speed : top;
    return top;
}
