/*
 * Tracks which parts of the grid can still change. A cell can only move if it or a neighbour moved
 * in the step before. A round can therefore skip every cell that is too far from the last changes
 * for them to reach it, and no bit of the result differs.
 *
 *     . . . . . . . . . .
 *     . . o o o o o . . .    x   changed in the last step
 *     . . o o x o o . . .    o   within a round's reach, and so in a box
 *     . . o o o o o . . .    .   skipped
 *     . . . . . . . . . .
 */
#ifndef CENN_SOLVERS_DYNAMICS_ACTIVITY_H
#define CENN_SOLVERS_DYNAMICS_ACTIVITY_H

#include "solvers/dynamics/region/region.h"

enum {
    MAX_BOXES = 32
};

/* The boxes that can change, from top to bottom. The rows between them are at rest. */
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

/* Merges all boxes. For a few steps, packing them in turn costs more than stepping the gaps. */
static inline void activity_join(Activity *activity)
{
    for (; activity->count > 1; activity->count--)
        activity->boxes[0] = hull_of(activity->boxes[0], activity->boxes[activity->count - 1]);
}

/* Adds the cells that the region's last step can affect. Regions must come from top to bottom. */
void cenn_activity_add(Activity *activity, const Region *region);

/* Call this after the round's last cenn_activity_add. */
void cenn_activity_finish(Activity *activity, const Region *region);

#endif
