#include "solvers/dynamics/speed.h"

#include <stdatomic.h>

#include "kernels/fpmode.h"

/* Leaves each cell's speed with the worker. RK4 adds its step in parts, the first of which is a
 * sixth. */
static double band_speed(const Region *region, Range rows, const Worker *worker)
{
    const cenn_simulation *s = &region->settings->simulation;
    Motion motion = region_motion(region, STATE, rows);
    motion.out = worker->dxdt;
    region->strips.kernels->packed_evolve(&motion, EVOLVE_DERIVATIVE);
    const double step = s->method == CENN_METHOD_RK4 ? rk4_weight(s->step, 0) : s->step;
    return region->strips.kernels->top_speed(motion.shape, step, motion.x, motion.out);
}

typedef struct {
    double enough;
    _Atomic double top;
} Search;

static void measure_band(const Region *region, void *context, Range rows, const Worker *worker)
{
    Search *search = context;
    double top = search->top;
    const double speed = top < search->enough ? band_speed(region, rows, worker) : 0;
    while (speed > top && !atomic_compare_exchange_weak(&search->top, &top, speed))
        continue;
}

double cenn_region_speed(const Region *region, double enough)
{
    Search search = {enough, 0};
    cenn_region_each_band(region, measure_band, &search);
    return search.top;
}

/* The part of `box` that a lane holds in some packed rows. */
static Box lane_part(const Strips *strips, ptrdiff_t lane, Range rows, Box box)
{
    const Box own = lane_box(strips, lane);
    return (Box){common(shifted(rows, own.rows.from), box.rows), common(own.cols, box.cols)};
}

static void search_lane(const Region *region, ptrdiff_t lane, Range rows, Box box, Sample *best)
{
    const Box own = lane_box(&region->strips, lane),
              part = lane_part(&region->strips, lane, rows, box);
    const cenn_plane x = band_numbers(region, region_row(region, STATE, rows.from),
                                      length_of(rows)),
                     speeds = band_numbers(region, region->workers->dxdt, length_of(rows));
    for (ptrdiff_t row = part.rows.from; row < part.rows.to; row++) {
        for (ptrdiff_t col = part.cols.from; col < part.cols.to; col++) {
            const size_t i = (size_t)(row - own.rows.from - rows.from),
                         j = (size_t)((col - own.cols.from) * region->strips.kernels->lanes + lane);
            const double speed = value_at(&speeds, i, j);
            const bool earlier = row < best->row || (row == best->row && col < best->col);
            if (speed > best->speed || (speed == best->speed && earlier))
                *best = (Sample){row, col, value_at(&x, i, j), speed};
        }
    }
}

void cenn_find_fastest(const Region *region, Box box, Sample *best)
{
    const Strips *strips = &region->strips;
    const FpMode mode = cenn_fpmode_enter();
    for (ptrdiff_t i = 0; i < strips->shape.rows; i += region->band_rows) {
        const Range rows = {i, min_index(i + region->band_rows, strips->shape.rows)};
        bool wanted = false;
        for (ptrdiff_t strip = 0; strip < strips->down.count; strip++)
            wanted |= length_of(common(shifted(rows, strip_range(&strips->down, strip).from),
                                       box.rows)) > 0;
        if (!wanted || band_speed(region, rows, region->workers) < best->speed)
            continue;
        for (ptrdiff_t lane = 0; lane < strips->kernels->lanes; lane++)
            search_lane(region, lane, rows, box, best);
    }
    cenn_fpmode_restore(mode);
}
