#include "solvers/dynamics/periodic.h"

#include "solvers/dynamics/region/load.h"

enum {
    WINDOW_TIME = 128, /* the first window's length; later ones grow, to catch longer periods */
    WINDOW_CHECKS = 16,
    STREAK = 3,
    SWINGS = 4,      /* a cell swings if its path is this many times as long as its range */
    GROUND_SLACK = 2 /* in cells, since a change in the last bit may come and go */
};

static Sample fastest_in(Region *region, const Activity *activity, Box box)
{
    Sample best = {.speed = -1};
    for (size_t b = 0; b < activity->count; b++) {
        if (length_of(common(activity->boxes[b].rows, box.rows)) <= 0)
            continue;
        cenn_region_load(region, activity->boxes[b]);
        cenn_find_fastest(region, box, &best);
    }
    return best;
}

/* Whether the changes still cover the area that they covered in the window before. */
static bool has_held_ground(const Watch *watch)
{
    const Box now = {widened(watch->ground.rows, GROUND_SLACK),
                     widened(watch->ground.cols, GROUND_SLACK)};
    return holds(now, watch->ground_before) || is_empty(watch->ground_before);
}

static bool close_window(Watch *watch, Region *region, const Activity *activity, double time)
{
    const cenn_simulation *s = &region->settings->simulation;
    const bool held = has_held_ground(watch);
    const bool swung =
        held && watch->peak >= s->tolerance && watch->path > SWINGS * (watch->high - watch->low);
    const bool periodic =
        swung && watch->streak + 1 >= STREAK && watch->peak >= 0.98 * watch->least_peak;
    Watch next = {.last_time = time,
                  .window_end = time + fmax(fmax(WINDOW_TIME, time / 4),
                                            WINDOW_CHECKS * CENN_SETTLE_STEPS * s->step),
                  .ground_before = watch->ground,
                  .low = INFINITY,
                  .high = -INFINITY};
    if (swung) {
        next.streak = watch->streak + 1;
        next.cell = watch->cell;
        next.least_peak = watch->streak ? fmin(watch->least_peak, watch->peak) : watch->peak;
    } else if (held && time > 0) {
        const Sample cell = fastest_in(region, activity, activity->changed);
        next.cell = (Box){{cell.row, cell.row + 1}, {cell.col, cell.col + 1}};
    }
    *watch = next;
    return periodic;
}

bool cenn_looks_periodic(Watch *watch, Region *region, const Activity *activity, double time)
{
    const Sample cell = fastest_in(region, activity, watch->cell);
    if (cell.speed >= region->settings->simulation.tolerance) {
        watch->low = fmin(watch->low, cell.x);
        watch->high = fmax(watch->high, cell.x);
        watch->path += cell.speed * (time - watch->last_time);
        watch->peak = fmax(watch->peak, cell.speed);
    }
    watch->last_time = time;
    if (time > 0)
        watch->ground = hull_of(watch->ground, activity->changed);
    return time >= watch->window_end && close_window(watch, region, activity, time);
}
