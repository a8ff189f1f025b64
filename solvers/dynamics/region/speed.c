#include "solvers/dynamics/region/speed.h"

#include <stdatomic.h>

#include "kernels/fpmode.h"
#include "solvers/dynamics/region/layers.h"

/*
 * Returns a band's top speed, and leaves each cell's speed in the worker's `dxdt`. Whether a step
 * rounds away is judged by a sixth of it under RK4, which adds that much first.
 */
static double band_speed(const Region *region, size_t layer, Range rows, const Worker *worker)
{
    const cenn_simulation *s = &region->settings->simulation;
    cenn_evaluate_now(region, layer, MOTION_DERIVATIVE, rows, worker->dxdt);
    const double step = s->method == CENN_METHOD_RK4 ? rk4_weight(s->step, 0) : s->step;
    return region->strips.kernels->top_speed(shape_of_rows(&region->strips, rows), step,
                                             region_state(region, layer, rows.from), worker->dxdt);
}

typedef struct {
    double enough;
    _Atomic double top;
} SpeedSearch;

static void measure_band(const Region *region, void *context, Range rows, const Worker *worker)
{
    SpeedSearch *search = context;
    double top = search->top, speed = 0;
    for (size_t m = 0; m < region->settings->system.layer_count && top < search->enough; m++)
        speed = fmax(speed, band_speed(region, m, rows, worker));
    while (speed > top && !atomic_compare_exchange_weak(&search->top, &top, speed))
        continue;
}

double cenn_region_speed(const Region *region, double enough)
{
    SpeedSearch search = {enough, 0};
    cenn_region_each_band(region, measure_band, &search);
    return search.top;
}

/* The part of `box` that a lane holds in some packed rows. */
static Box lane_part(const Strips *strips, ptrdiff_t lane, Range rows, Box box)
{
    const Box own = lane_box(strips, lane);
    return (Box){common(shifted(rows, own.rows.from), box.rows), common(own.cols, box.cols)};
}

static void search_lane(const Region *region, size_t layer, ptrdiff_t lane, Range rows, Box box,
                        Sample *best)
{
    const Box own = lane_box(&region->strips, lane),
              part = lane_part(&region->strips, lane, rows, box);
    const cenn_plane x = band_numbers(region, region_state(region, layer, rows.from),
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
        for (size_t m = 0; wanted && m < region->settings->system.layer_count; m++) {
            if (band_speed(region, m, rows, region->workers) < best->speed)
                continue;
            for (ptrdiff_t lane = 0; lane < strips->kernels->lanes; lane++)
                search_lane(region, m, lane, rows, box, best);
        }
    }
    cenn_fpmode_restore(mode);
}
