/*
 * Which parts of the grid can still change. A cell can only move if it or a neighbour did in the
 * step before, so skipping all that is further from a change than a round can carry it alters no
 * bit of the result.
 */
#ifndef CENN_SOLVERS_DYNAMICS_ACTIVITY_H
#define CENN_SOLVERS_DYNAMICS_ACTIVITY_H

#include "solvers/dynamics/region/region.h"

enum {
    MAX_BOXES = 32
};

/* Boxes from top to bottom, with rows between them that stay as they are. */
typedef struct {
    size_t count;
    Box boxes[MAX_BOXES];
    Box changed; /* the smallest box around the changes themselves */
} Activity;

static inline Activity activity_everywhere(const cenn_plane *grid)
{
    return (Activity){1, {box_of(grid)}, box_of(grid)};
}

static inline void activity_clear(Activity *activity)
{
    activity->count = 0;
    activity->changed = (Box){{0, 0}, {0, 0}};
}

/* Makes one box of all, as packing them in turn would take longer than a few steps of the gaps. */
static inline void activity_join(Activity *activity)
{
    for (; activity->count > 1; activity->count--)
        activity->boxes[0] = hull_of(activity->boxes[0], activity->boxes[activity->count - 1]);
}

/* Adds what can follow from the region's last step. Regions must come from top to bottom. */
void cenn_activity_add(Activity *activity, const Region *region);

/* Follows the last cenn_activity_add. */
void cenn_activity_finish(Activity *activity, const Region *region);

#endif
