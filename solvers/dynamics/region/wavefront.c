/*
 * Orders a round's passes for the cache and the threads. The rows are divided into parts. A part
 * takes several passes in one sweep, so that a band is used again while it is still in the cache.
 * Each pass trails the one before it by the terms' reach, and must also stay that much further from
 * the part's ends. This leaves wedges (w), which are filled in afterwards:
 *
 *     pass 2    w w . . . . w w w w . . . . w w
 *     pass 1    w . . . . . . w w . . . . . . w
 *     pass 0    . . . . . . . . . . . . . . . .    rows →
 *              |    part 0     |    part 1     |
 *
 * The half wedges at the top and bottom are filled together, as the ghost rows may connect them.
 */
#include "solvers/dynamics/region/passes.h"

#include "kernels/fpmode.h"

enum {
    LEAST_DEPTH = 8, /* if this many passes overflow the cache, they still fit its next level */
    PARTS_PER_THREAD = 4
};

typedef struct {
    Round round;
    int first, depth; /* the first pass, and how many it takes */
    size_t parts;
} Sweep;

static void run_rows(const Region *region, const Sweep *sweep, int level, Range rows,
                     const Worker *worker)
{
    for (ptrdiff_t top = rows.from; top < rows.to; top += region->band_rows)
        cenn_run_pass(region, sweep->round, sweep->first + level,
                      (Range){top, min_index(top + region->band_rows, rows.to)}, worker);
}

static void sweep_part(const Region *region, void *context, size_t part, const Worker *worker)
{
    const Sweep *sweep = context;
    const Range own = share_of(region->strips.shape.rows, part, sweep->parts);
    for (ptrdiff_t top = own.from; top < own.to; top += region->band_rows) {
        for (int level = 0; level < sweep->depth; level++) {
            const ptrdiff_t lag = level * region->ghosts.reach.rows;
            const Range band = {top - lag, top - lag + region->band_rows};
            run_rows(region, sweep, level, common(band, widened(own, -lag)), worker);
        }
    }
}

/* Fills in the wedge at the top of a part. */
static void fill_wedge(const Region *region, void *context, size_t part, const Worker *worker)
{
    const Sweep *sweep = context;
    const ptrdiff_t rows = region->strips.shape.rows, top = share_of(rows, part, sweep->parts).from;
    for (int level = 0; level < sweep->depth; level++) {
        const ptrdiff_t lag = level * region->ghosts.reach.rows;
        if (part > 0) {
            run_rows(region, sweep, level, (Range){top - lag, top + lag}, worker);
            continue;
        }
        run_rows(region, sweep, level, (Range){0, lag}, worker);
        run_rows(region, sweep, level, (Range){rows - lag, rows}, worker);
        cenn_finish_pass(region, sweep->first + level);
    }
}

/* Chooses the depth and the number of parts. Neighbouring wedges must not touch. */
static Sweep plan_sweep(const Region *region, Round round, int passes)
{
    const Shape shape = region->strips.shape;
    const ptrdiff_t reach = region->ghosts.reach.rows, threads = cenn_region_threads(region);
    const ptrdiff_t row_bytes =
        region->plane_count * shape.stride * packed_vector_bytes(&region->strips);
    const ptrdiff_t cached_rows = (ptrdiff_t)region->cache_bytes / row_bytes;
    ptrdiff_t depth = passes;
    if (reach > 0 && threads == 1 && 4 * shape.rows <= cached_rows)
        depth = 1;
    else if (reach > 0)
        depth = clamp_index(max_index((cached_rows - region->band_rows) / reach - 2, LEAST_DEPTH),
                            1, min_index(shape.rows / threads / (2 * reach), passes));
    depth = divide_up(passes, divide_up(passes, depth));
    const ptrdiff_t roomy_parts = shape.rows / max_index(8 * depth * reach, region->band_rows);
    /* More parts balance the threads' load, but with one part each a thread's rows stay cached. */
    const ptrdiff_t each = threads == 1 || shape.rows <= 2 * threads * cached_rows
                               ? 1
                               : clamp_index(roomy_parts / threads, 1, PARTS_PER_THREAD);
    return (Sweep){round, 0, (int)depth, (size_t)min_index(threads * each, shape.rows)};
}

void cenn_run_round(Region *region, Round round)
{
    const Shape shape = region->strips.shape;
    if (round.marks)
        memset(region->changed_rows, 0, (size_t)shape.rows * sizeof(LaneSet));
    const Worker *first = region->workers, *end = first + region->worker_count;
    for (const Worker *w = first; w < end; w++) {
        *w->error = 0;
        memset(w->changed_cols, 0, round.marks * (size_t)shape.cols * sizeof(LaneSet));
    }

    const int passes = cenn_count_passes(region, round);
    const FpMode mode = cenn_fpmode_enter();
    for (Sweep s = plan_sweep(region, round, passes); s.first < passes; s.first += s.depth) {
        s.depth = (int)min_index(s.depth, passes - s.first);
        if (s.parts == 1) { /* calling the pool would take as long as a small grid's step */
            sweep_part(region, &s, 0, region->workers);
            fill_wedge(region, &s, 0, region->workers);
        } else {
            cenn_region_each_part(region, sweep_part, &s, s.parts);
            cenn_region_each_part(region, fill_wedge, &s, region->ghosts.reach.rows ? s.parts : 0);
        }
    }
    cenn_fpmode_restore(mode);
    cenn_end_passes(region, round);

    for (const Worker *w = first + 1; w < end; w++) {
        *first->error = fmax(*first->error, *w->error);
        for (ptrdiff_t j = 0; round.marks && j < shape.cols; j++)
            first->changed_cols[j] |= w->changed_cols[j];
    }
}
