#include "solvers/packing/strips.h"

static StripAxis cut_axis(Range box, size_t grid_size, ptrdiff_t count)
{
    return (StripAxis){box, (ptrdiff_t)grid_size, count, divide_up(length_of(box), count)};
}

/*
 * Estimates the time of one step, in units of the time for one vector. A copy to a ghost cell takes
 * about a quarter of that, and overlapping strips need two copies. Long rows cost a little more, as
 * fewer steps at a time then fit in the cache.
 */
static double step_cost(const Strips *s)
{
    const double rows = (double)s->shape.rows, cols = (double)s->shape.cols;
    const double copies = 2 * rows * (double)(s->margin.cols << strips_overlap(&s->across)) +
                          2 * cols * (double)(s->margin.rows << strips_overlap(&s->down));
    return (rows * (cols + 0.5) + copies / 4) * (1 + cols / 2048);
}

static Strips lay_out(const cenn_plane *grid, const Kernels *kernels, Box box, Reach margin,
                      ptrdiff_t down, ptrdiff_t across)
{
    Strips s = {kernels,
                grid->type,
                cut_axis(box.rows, grid->rows, down),
                cut_axis(box.cols, grid->cols, across),
                margin,
                .lanes = kernels->lanes,
                .sheets = divide_up(down * across, kernels->lanes)};
    /* Odd strides spread the rows, and the planes, over all of the cache's sets. */
    s.shape = (Shape){s.down.length, s.across.length, (s.across.length + 2 * margin.cols) | 1};
    s.pitch = packed_plane_vectors(&s) | 1;
    return s;
}

Strips cenn_strips_cut(const cenn_plane *grid, const Kernels *kernels, Box box, Reach margin,
                       ptrdiff_t down)
{
    return lay_out(grid, kernels, box, margin, down, kernels->lanes / down);
}

Strips cenn_strips_whole(const cenn_plane *grid, Reach margin)
{
    return lay_out(grid, cenn_kernels(grid->type), box_of(grid), margin, 1, 1);
}

Strips cenn_strips_plain(const cenn_plane *grid)
{
    Strips s = cenn_strips_whole(grid, (Reach){0, 0});
    s.lanes = 1;
    s.shape.stride = s.shape.cols;
    s.pitch = round_up(packed_plane_vectors(&s), MAX_LANES);
    return s;
}

static Strips plan_fastest(const cenn_plane *grid, const Kernels *kernels, Box box, Reach margin,
                           ptrdiff_t count, const Strips *whole)
{
    Strips best = {0};
    for (ptrdiff_t down = 1; down <= count; down *= 2) {
        const Strips s = lay_out(grid, kernels, box, margin, down, count / down);
        const bool fits = !whole || (packed_plane_vectors(&s) <= packed_plane_vectors(whole) &&
                                     s.shape.stride <= whole->shape.stride);
        if (fits && (!best.kernels || step_cost(&s) < step_cost(&best)))
            best = s;
    }
    return best;
}

Strips cenn_strips_plan(const cenn_plane *grid, const Kernels *kernels, Box box, Reach margin,
                        const Strips *whole)
{
    return plan_fastest(grid, kernels, box, margin, kernels->lanes, whole);
}

Strips cenn_strips_portable(const cenn_plane *grid, Reach margin)
{
    return plan_fastest(grid, cenn_kernels(grid->type), box_of(grid), margin,
                        MAX_VECTOR_BYTES / (ptrdiff_t)cell_bytes(grid->type), NULL);
}

/* Returns where `row` of each strip of one sheet begins in the caller's grid. */
static LaneGrids lanes_at(const Strips *strips, ptrdiff_t sheet, ptrdiff_t row,
                          const cenn_plane *grid)
{
    LaneGrids lanes = {.stride = grid->stride};
    const ptrdiff_t first = sheet * strips->lanes, across = strips->across.count;
    for (ptrdiff_t lane = 0, s = first / across, t = first % across; lane < strips->lanes; lane++) {
        lanes.grids[lane] = bytes_at(grid, strip_range(&strips->down, s).from + row,
                                     strip_range(&strips->across, t).from);
        if (++t == across)
            s++, t = 0;
    }
    return lanes;
}

void cenn_strips_pack(const Strips *strips, Range rows, const cenn_plane *grid, void *packed)
{
    for (ptrdiff_t sheet = 0; sheet < strips->sheets; sheet++) {
        const LaneGrids lanes = lanes_at(strips, sheet, rows.from, grid);
        strips->kernels->pack(shape_of_rows(strips, rows), &lanes,
                              planes_after(strips, packed, sheet));
    }
}

void cenn_strips_unpack(const Strips *strips, Range rows, const void *packed,
                        const cenn_plane *grid)
{
    for (ptrdiff_t sheet = 0; sheet < strips->sheets; sheet++) {
        const LaneGrids lanes = lanes_at(strips, sheet, rows.from, grid);
        strips->kernels->unpack(shape_of_rows(strips, rows), planes_after(strips, packed, sheet),
                                &lanes);
    }
}
