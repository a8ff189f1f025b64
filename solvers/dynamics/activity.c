#include "solvers/dynamics/activity.h"

enum {
    LEAST_GAP = 64 /* skipping fewer rows saves less time than packing a second box costs */
};

/* Trims a range of packed rows or columns to those that changed in `lanes`, in grid coordinates. */
static Range changed_in(const LaneSet *sets, Range packed, unsigned lanes, Range strip)
{
    while (packed.from < packed.to && !(sets[packed.from] & lanes))
        packed.from++;
    while (packed.from < packed.to && !(sets[packed.to - 1] & lanes))
        packed.to--;
    return shifted(packed, strip.from);
}

/*
 * Widens a changed range. Near a periodic edge it reappears opposite, so it takes the whole axis.
 */
static Range spread(Range changed, ptrdiff_t distance, const StripAxis *axis,
                    cenn_boundary boundary)
{
    const Range grid = {0, axis->grid_size}, reached = widened(changed, distance);
    const bool wraps = boundary.kind == CENN_BOUNDARY_PERIODIC && distance > 0 &&
                       (reached.from < CENN_MAX_K || reached.to > grid.to - CENN_MAX_K);
    return wraps ? grid : common(reached, grid);
}

static void add_change(Activity *activity, const Region *region, Box changed)
{
    const Settings *settings = region->settings;
    const Boundaries edge = settings->boundaries;
    Box box = {
        spread(changed.rows, settings->round_reach.rows, &region->strips.down, edge.ends),
        spread(changed.cols, settings->round_reach.cols, &region->strips.across, edge.sides)};
    while (activity->count == MAX_BOXES ||
           (activity->count > 0 &&
            box.rows.from < activity->boxes[activity->count - 1].rows.to + LEAST_GAP))
        box = hull_of(box, activity->boxes[--activity->count]);
    activity->boxes[activity->count++] = box;
    activity->changed = hull_of(activity->changed, changed);
}

/* Returns the range of the grid's columns that changed in one row of strips. */
static Range changed_cols(const Region *region, ptrdiff_t strip)
{
    const StripAxis *across = &region->strips.across;
    Box hull = {{0, 0}, {0, 0}};
    for (ptrdiff_t t = 0; t < across->count; t++)
        hull = hull_of(
            hull, (Box){{0, 1},
                        changed_in(region->workers->changed_cols, (Range){0, across->length},
                                   1U << (strip * across->count + t), strip_range(across, t))});
    return hull.cols;
}

void cenn_activity_add(Activity *activity, const Region *region)
{
    const StripAxis *down = &region->strips.down;
    const ptrdiff_t width = region->strips.across.count;
    for (ptrdiff_t strip = 0; strip < down->count; strip++) {
        const unsigned lanes = ((1U << width) - 1) << strip * width;
        const Range cols = changed_cols(region, strip), own = strip_range(down, strip);
        for (ptrdiff_t top = 0; top < down->length && length_of(cols) > 0; top += LEAST_GAP) {
            const Range part = {top, min_index(top + LEAST_GAP, down->length)};
            const Range rows = changed_in(region->changed_rows, part, lanes, own);
            if (length_of(rows) > 0)
                add_change(activity, region, (Box){rows, cols});
        }
    }
}

/* Repacking takes time, so the box that is packed is kept until a fifth of it has come to rest. */
void cenn_activity_finish(Activity *activity, const Region *region)
{
    ptrdiff_t area = 0;
    bool inside = true;
    for (size_t b = 0; b < activity->count; b++) {
        area += area_of(activity->boxes[b]);
        inside &= holds(region->box, activity->boxes[b]);
    }
    if (inside && 5 * area >= 4 * area_of(region->box)) {
        activity->count = 1;
        activity->boxes[0] = region->box;
    }
}
