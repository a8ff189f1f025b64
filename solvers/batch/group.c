#include "solvers/batch/group.h"

enum {
    MAX_PACKED_CELLS = 72 * 72 /* with the ghosts: three such planes fit in a level 2 cache */
};

static double share_of_lanes(size_t count, cenn_type type)
{
    const ptrdiff_t lanes = MAX_CELL_BYTES / (ptrdiff_t)cell_bytes(type);
    return (double)count / (double)round_up((ptrdiff_t)count, lanes);
}

/* The plane kernels lose about a quarter to edges, and lay short rows end to end. */
bool cenn_prefers_lanes(const cenn_plane *grid, size_t k, size_t count, double efficiency)
{
    return (double)(grid->rows + k) * (double)(grid->cols + k) <= MAX_PACKED_CELLS &&
           efficiency * share_of_lanes(count, grid->type) >
               fmax(0.75 * share_of_lanes(grid->cols, grid->type), 0.25);
}

Group cenn_group_plan(const cenn_plane *grid, size_t k, cenn_boundary boundary, bool in_lanes)
{
    const ptrdiff_t rows = (ptrdiff_t)grid->rows, cols = (ptrdiff_t)grid->cols,
                    r = (ptrdiff_t)k / 2;
    Group g = {cenn_kernels(grid->type),   grid->type, 1, (ptrdiff_t)k, boundary,
               .shape = {rows, cols, cols}};
    if (in_lanes) {
        g.lanes = g.kernels->lanes;
        /* Odd steps spread the rows, and the planes, over all of the cache's sets. */
        g.shape.stride = (cols + 2 * r) | 1;
        g.before = r * g.shape.stride + r;
        g.cells = ((rows + 2 * r) * g.shape.stride) | 1;
        return g;
    }
    g.cells = round_up(rows * cols, MAX_LANES);
    return g;
}

/* `count` runs of at most CENN_MAX_K packed cells, or as many bytes. */
static void fill_runs(const Group *group, void *first, ptrdiff_t count, ptrdiff_t length,
                      ptrdiff_t stride, double value)
{
    static const double zeros[(size_t)CENN_MAX_K * MAX_CELL_BYTES / sizeof(double)];
    const cenn_plane out = {first, group->type, (size_t)count, (size_t)(length * group->lanes),
                            stride * group->lanes};
    if (count && length)
        group->kernels->rescale(
            0, value, &(cenn_plane){(void *)zeros, out.type, out.rows, out.cols, 0}, &out);
}

void cenn_group_fill_margins(const Group *group, void *plane, double value)
{
    const Shape s = group->shape;
    if (group->lanes == 1)
        return;
    const ptrdiff_t end = s.rows * s.stride;
    fill_runs(group, cells_after(group, plane, -group->before), group->before, 1, 1, value);
    fill_runs(group, cells_after(group, plane, s.cols), s.rows, s.stride - s.cols, s.stride, value);
    fill_runs(group, cells_after(group, plane, end),
              max_index(group->cells - group->before - end, 0), 1, 1, value);
}

void cenn_group_copy_margins(const Group *group, void *plane)
{
    const cenn_boundary_kind kind = group->boundary.kind;
    if (group->lanes == 1 || kind == CENN_BOUNDARY_FIXED)
        return;
    const Shape s = group->shape;
    const ptrdiff_t r = group->k / 2;
    for (ptrdiff_t ghost = 0; ghost < 2 * r; ghost++) {
        const ptrdiff_t j = ghost - r + (ghost < r ? 0 : s.cols);
        Group column = *group;
        column.shape.cols = 1;
        const cenn_plane to = numbers_of(&column, cells_after(group, plane, j)),
                         from = numbers_of(
                             &column, cells_after(group, plane, index_showing(kind, j, s.cols)));
        group->kernels->rescale(1, 0, &from, &to);
    }
    for (ptrdiff_t ghost = 0; ghost < 2 * r; ghost++) {
        const ptrdiff_t i = ghost - r + (ghost < r ? 0 : s.rows);
        memcpy(cells_after(group, plane, i * s.stride - r),
               cells_after(group, plane, index_showing(kind, i, s.rows) * s.stride - r),
               (size_t)((s.cols + 2 * r) * group_cell_bytes(group)));
    }
}

static void transfer(const Group *group, const cenn_batch *batch, size_t first, void *cells,
                     ptrdiff_t stride, bool packing)
{
    const cenn_plane image = image_of(batch, first);
    if (group->lanes == 1) {
        const cenn_plane own = {cells, image.type, image.rows, image.cols, stride};
        copy_cells(packing ? &own : &image, packing ? &image : &own, 0, 0);
        return;
    }
    Lanes lanes = {.stride = image.stride};
    for (ptrdiff_t t = 0; t < group->lanes; t++)
        lanes.grids[t] =
            bytes_at(&image, 0, min_index(t, (ptrdiff_t)(batch->count - first) - 1) * batch->pitch);
    const Shape shape = {(ptrdiff_t)image.rows, (ptrdiff_t)image.cols, stride};
    if (packing)
        group->kernels->pack(shape, &lanes, cells);
    else
        group->kernels->unpack(shape, cells, &lanes);
}

void cenn_group_pack(const Group *group, const cenn_batch *batch, size_t first, void *cells,
                     ptrdiff_t stride)
{
    transfer(group, batch, first, cells, stride, true);
}

void cenn_group_unpack(const Group *group, const void *cells, ptrdiff_t stride,
                       const cenn_batch *batch, size_t first)
{
    transfer(group, batch, first, (void *)cells, stride, false);
}
