/*
 * Which parts of the grid can still change. A patch whose neighbourhood came through the last round
 * bit for bit will come through the next, so skipping it cannot alter the result.
 */
#ifndef CENN_SOLVERS_DYNAMICS_ACTIVITY_H
#define CENN_SOLVERS_DYNAMICS_ACTIVITY_H

#include "solvers/views.h"

enum {
    PATCH_SIDE = 32 /* at least as far as anything travels in a round */
};

typedef struct {
    double speed; /* the largest |dx/dt| when last measured */
    bool changed; /* in the last round */
    bool active;
} Patch;

/* The last patch of a row or column also takes the cells that are left over. */
typedef struct {
    ptrdiff_t grid_rows, grid_cols, rows, cols;
    bool periodic;
    Patch *patches;
} Activity;

/* False if out of memory. */
bool cenn_activity_init(Activity *activity, const cenn_plane *grid, bool periodic);

/* Activates the neighbourhoods of the patches that changed, or else all patches. */
void cenn_activity_spread(Activity *activity, bool everywhere);

/*
 * The smallest box around the active patches in `tile`, both in patches. False if there are none.
 */
bool cenn_activity_bounds(const Activity *activity, Box tile, Box *bounds);

double cenn_activity_top_speed(const Activity *activity);

static inline Patch *patch_at(const Activity *activity, ptrdiff_t i, ptrdiff_t j)
{
    return &activity->patches[i * activity->cols + j];
}

static inline Box cells_of(const Activity *activity, Box patches)
{
    const Range rows = patches.rows, cols = patches.cols;
    return (Box){{rows.from * PATCH_SIDE,
                  rows.to == activity->rows ? activity->grid_rows : rows.to * PATCH_SIDE},
                 {cols.from * PATCH_SIDE,
                  cols.to == activity->cols ? activity->grid_cols : cols.to * PATCH_SIDE}};
}

#endif
