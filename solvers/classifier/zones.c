/* The averages are two matrix products, which sum in the same order on packed and plain planes. */
#include "solvers/classifier/zones.h"

static LinearBasis windows_along(Arena *arena, size_t zones, ptrdiff_t cells)
{
    const double spacing = (double)cells / (double)zones;
    return basis_of(arena, zones, (size_t)cells,
                    (WindowShape){(spacing - 1) / 2, spacing, fmax(spacing, 1), true});
}

static Range support_of(const cenn_plane *windows, size_t window)
{
    Range cells = {0, (ptrdiff_t)windows->cols};
    while (value_at(windows, window, (size_t)cells.from) == 0)
        cells.from++;
    while (value_at(windows, window, (size_t)cells.to - 1) == 0)
        cells.to--;
    return cells;
}

void cenn_zones_init(Zones *zones, Arena *arena, const Strips *group, size_t count)
{
    const size_t lanes = (size_t)group->lanes;
    *zones = (Zones){group, windows_along(arena, count, group->shape.rows),
                     windows_along(arena, count, group->shape.cols),
                     .bands = allocate_matrix(arena, count, (size_t)group->shape.cols * lanes),
                     .averages = allocate_matrix(arena, count, count * lanes)};
    for (size_t z = 0; z < count && !arena->failed; z++)
        zones->rows[z] = support_of(&zones->down.gather, z);
}

/* Views a row of vectors as a matrix, with a column for each lane. */
static cenn_plane by_lane(const Strips *group, const cenn_plane *vectors, size_t row)
{
    const size_t lanes = (size_t)group->lanes;
    return cenn_plane_f32(row_of(vectors, row).data, vectors->cols / lanes, lanes, group->lanes);
}

/* out = in · right, lane by lane. `left` is the transpose of `right`. */
static void multiply_across(const Strips *group, const cenn_plane *left, const cenn_plane *right,
                            const cenn_plane *in, const cenn_plane *out)
{
    if (group->lanes == 1) {
        group->kernels->product(in, right, out);
        return;
    }
    for (size_t row = 0; row < in->rows; row++) {
        const cenn_plane from = by_lane(group, in, row), to = by_lane(group, out, row);
        group->kernels->product(left, &from, &to);
    }
}

void cenn_zones_gather(const Zones *zones, const void *plane, const cenn_batch *rows)
{
    const Strips *group = zones->group;
    const cenn_plane numbers = numbers_of(group, plane);
    for (ptrdiff_t z = 0; z < (ptrdiff_t)zones->bands.rows; z++) {
        const cenn_plane window = view_of(&zones->down.gather, (Box){{z, z + 1}, zones->rows[z]}),
                         rows_seen =
                             view_of(&numbers, (Box){zones->rows[z], box_of(&numbers).cols}),
                         band = row_of(&zones->bands, (size_t)z);
        group->kernels->product(&window, &rows_seen, &band);
    }
    multiply_across(group, &zones->across.gather, &zones->across.spread, &zones->bands,
                    &zones->averages);
    cenn_group_unpack(group, zones->averages.data, rows->first.stride, rows, 0);
}

void cenn_zones_spread(const Zones *zones, const cenn_batch *rows, void *plane)
{
    const Strips *group = zones->group;
    const cenn_plane numbers = numbers_of(group, plane);
    cenn_group_pack(group, rows, 0, zones->averages.data, rows->first.stride);
    multiply_across(group, &zones->across.spread, &zones->across.gather, &zones->averages,
                    &zones->bands);
    group->kernels->product(&zones->down.spread, &zones->bands, &numbers);
}
