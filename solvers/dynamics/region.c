#include "solvers/dynamics/region.h"

#include <stdlib.h>

#include "dispatch/runtime/os.h"
#include "kernels/fpmode.h"

enum {
    BAND_CELLS = 512, /* enough to hide the cost of a call */
    BAND_UNIT = 4,    /* rows, which suits every variant's blocks */
    CELLS_PER_THREAD = 1 << 15,
    HUGE_PAGE_BYTES = 1 << 21,
    PAGE_BYTES = 4096,
    STAGGER_BYTES =
        21 * MAX_CELL_BYTES /* or a load would seem to follow a store in another plane */
};

static bool is_used(const Region *region, PlaneRole role)
{
    const cenn_simulation *s = &region->settings->simulation;
    if (role == RK4_SUM || role == RK4_STAGE)
        return s->method == CENN_METHOD_RK4 && !is_uncoupled(s);
    if (role == SECOND)
        return region->keeps_outputs || !is_uncoupled(s);
    return role != FROZEN || s->frozen.data;
}

/* Clamping on the way in saves a pass, but would clamp a fixed boundary's value too. */
static bool needs_outputs(const cenn_simulation *s)
{
    if (s->method == CENN_METHOD_DISCRETE_SIGN)
        return true;
    const bool beyond = s->boundary.kind == CENN_BOUNDARY_FIXED && fabs(s->boundary.value) > 1;
    return !is_uncoupled(s) &&
           (beyond || s->method == CENN_METHOD_RK4 || s->a.rows > 3 || s->a.cols > 3);
}

static ptrdiff_t plane_bytes(const Strips *whole)
{
    return round_up(packed_plane_cells(whole) * packed_cell_bytes(whole), PAGE_BYTES) +
           STAGGER_BYTES;
}

/* Rows no longer than the whole grid's give bands no larger than this. */
static ptrdiff_t most_band_cells(const Strips *whole)
{
    return min_index(BAND_CELLS + BAND_UNIT * whole->shape.stride, packed_plane_cells(whole));
}

static bool allocate_memory(Region *region)
{
    const Strips *whole = &region->whole;
    const ptrdiff_t band_bytes = most_band_cells(whole) * packed_cell_bytes(whole);
    const ptrdiff_t col_bytes = whole->shape.stride * (ptrdiff_t)sizeof(LaneSet);
    const ptrdiff_t worker_bytes = round_up(2 * band_bytes + col_bytes, MAX_CELL_BYTES);
    ptrdiff_t planes_end = 0;
    for (PlaneRole role = 0; role < PLANE_COUNT; role++)
        planes_end += is_used(region, role) ? plane_bytes(whole) : 0;
    const ptrdiff_t workers_end = planes_end + region->worker_count * worker_bytes;
    const ptrdiff_t bytes = workers_end + whole->down.grid_size * (ptrdiff_t)sizeof(LaneSet);
    const ptrdiff_t unit = bytes >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : MAX_CELL_BYTES;
    region->memory = aligned_alloc((size_t)unit, (size_t)round_up(bytes, unit));
    if (!region->memory)
        return false;
    if (unit == HUGE_PAGE_BYTES)
        cenn_os_prefer_huge_pages(region->memory, (size_t)bytes);
    for (int w = 0; w < region->worker_count; w++) {
        char *own = region->memory + planes_end + w * worker_bytes;
        region->workers[w] = (Worker){own, own + band_bytes, (LaneSet *)(own + 2 * band_bytes)};
    }
    region->changed_rows = (LaneSet *)(region->memory + workers_end);
    return true;
}

Region *cenn_region_create(const Settings *settings, size_t cache_bytes)
{
    const cenn_simulation *s = &settings->simulation;
    const cenn_plane *grid = &settings->state;
    const int workers = cenn_pool_size(s->threads, grid->rows * grid->cols / CELLS_PER_THREAD);
    Region *region = malloc(sizeof *region + (size_t)workers * sizeof *region->workers);
    if (!region)
        return NULL;
    const Reach a = reach_of(&s->a), b = reach_of(&s->b);
    const Reach margin = {max_index(a.rows, b.rows), max_index(a.cols, b.cols)};
    region->settings = settings;
    region->keeps_outputs = needs_outputs(s);
    region->whole = cenn_strips_plan(grid, cenn_kernels(grid->type), box_of(grid), margin, NULL);
    region->box = (Box){{0, 0}, {0, 0}};
    region->stepped = false;
    region->cache_bytes = cache_bytes;
    region->worker_count = workers;
    region->pool = allocate_memory(region) ? cenn_pool_create(workers) : NULL;
    if (region->pool)
        return region;
    cenn_region_destroy(region);
    return NULL;
}

void cenn_region_destroy(Region *region)
{
    cenn_pool_destroy(region->pool);
    free(region->memory);
    free(region);
}

int cenn_region_threads(const Region *region)
{
    return (int)clamp_index(area_of(region->box) / CELLS_PER_THREAD, 1, region->worker_count);
}

typedef struct {
    const Region *region;
    PartTask *task;
    void *context;
} Parts;

static void run_part(void *context, size_t part, int worker)
{
    const Parts *parts = context;
    parts->task(parts->region, parts->context, part, &parts->region->workers[worker]);
}

void cenn_region_each_part(const Region *region, PartTask *task, void *context, size_t parts)
{
    cenn_pool_run(region->pool, (Batch){run_part, NULL, &(Parts){region, task, context}, parts});
}

typedef struct {
    BandTask *task;
    void *context;
    size_t parts;
} Bands;

static void run_bands(const Region *region, void *context, size_t part, const Worker *worker)
{
    const Bands *bands = context;
    const Range rows = share_of(region->strips.shape.rows, part, bands->parts);
    for (ptrdiff_t top = rows.from; top < rows.to; top += region->band_rows)
        bands->task(region, bands->context, common((Range){top, top + region->band_rows}, rows),
                    worker);
}

void cenn_region_each_band(const Region *region, BandTask *task, void *context)
{
    const size_t parts = (size_t)cenn_region_threads(region);
    cenn_region_each_part(region, run_bands, &(Bands){task, context, parts}, parts);
}

static void unpack_state(const Region *region, void *context, Range rows, const Worker *worker)
{
    (void)context, (void)worker;
    cenn_strips_unpack(&region->strips, rows, region_row(region, STATE, rows.from),
                       &region->settings->state);
}

void cenn_region_store(Region *region)
{
    /* Two threads would both write a row that strips share. */
    if (region->stepped && strips_overlap(&region->strips.down))
        unpack_state(region, NULL, (Range){0, region->strips.shape.rows}, NULL);
    else if (region->stepped)
        cenn_region_each_band(region, unpack_state, NULL);
    region->stepped = false;
}

static void pack_input(const Region *region, void *grid, Range rows, const Worker *worker)
{
    (void)worker;
    cenn_strips_pack(&region->strips, rows, grid, region_row(region, STATE, rows.from));
}

/* From the input, which stands in the state's place for now; without a B, any grid will do. */
static void make_drive(const Region *region, void *context, Range rows, const Worker *worker)
{
    (void)context;
    const Strips *strips = &region->strips;
    const Kernels *kernels = strips->kernels;
    const cenn_simulation *s = &region->settings->simulation;
    const ptrdiff_t count = length_of(rows);
    const cenn_plane u = band_numbers(region, region_row(region, STATE, rows.from), count),
                     drive = band_numbers(region, region_row(region, DRIVE, rows.from), count),
                     map = band_numbers(region, worker->dxdt, count);
    kernels->rescale(0, s->bias, &u, &drive);
    if (region->settings->u)
        kernels->packed_evolve(&(Motion){shape_of_rows(strips, rows), &s->b, 0, u.data, drive.data,
                                         u.data, NULL, drive.data},
                               EVOLVE_SUM);
    if (s->bias_map.data) {
        cenn_strips_pack(strips, rows, &s->bias_map, map.data);
        kernels->update(-1, &map, &drive, &drive);
    }
    if (s->frozen.data)
        cenn_strips_pack(strips, rows, &s->frozen, region_row(region, FROZEN, rows.from));
}

/* Into the state's plane, with the ghost cells that `weights` needs. */
static void pack_grid(Region *region, cenn_plane grid, const cenn_plane *weights)
{
    cenn_region_each_band(region, pack_input, &grid);
    cenn_ghosts_plan(&region->ghosts, &region->strips, reach_of(weights),
                     region->settings->simulation.boundary);
    ghosts_surround(&region->ghosts, &grid, region->planes[STATE]);
}

/* The ghost cells' too, as some show cells outside the box. */
static void set_outputs(const Region *region)
{
    const Strips *strips = &region->strips;
    const Reach reach = region->ghosts.reach;
    const Box cells = {widened((Range){0, strips->shape.rows}, reach.rows),
                       widened((Range){0, strips->shape.cols}, reach.cols)};
    const cenn_plane x = packed_numbers(strips, region->planes[STATE], cells),
                     y = packed_numbers(strips, region->planes[SECOND], cells);
    strips->kernels->activate(output_of(&region->settings->simulation), &x, &y);
    cenn_ghosts_fill(&region->ghosts, region->planes[SECOND]);
}

static void lay_out(Region *region, Box box)
{
    const Strips *whole = &region->whole, *strips = &region->strips;
    region->box = box;
    region->strips =
        cenn_strips_plan(&region->settings->state, whole->kernels, box, whole->margin, whole);
    const ptrdiff_t stride = strips->shape.stride;
    region->band_rows =
        min_index(round_up(BAND_CELLS / stride + 1, BAND_UNIT), most_band_cells(whole) / stride);
    char *plane = packed_at(strips, region->memory, strips->margin.rows, strips->margin.cols);
    for (PlaneRole role = 0; role < PLANE_COUNT; role++) {
        region->planes[role] = is_used(region, role) ? plane : NULL;
        plane += is_used(region, role) ? plane_bytes(whole) : 0;
    }
}

void cenn_region_load(Region *region, Box box)
{
    if (holds(box, region->box) && holds(region->box, box))
        return;
    const Settings *settings = region->settings;
    const cenn_simulation *s = &settings->simulation;
    const FpMode mode = cenn_fpmode_enter();
    cenn_region_store(region);
    lay_out(region, box);
    if (settings->u) {
        pack_grid(region, *settings->u, &s->b);
        cenn_region_each_band(region, make_drive, NULL);
    }
    pack_grid(region, settings->state, &s->a);
    if (!settings->u)
        cenn_region_each_band(region, make_drive, NULL);
    if (region->keeps_outputs)
        set_outputs(region);
    else if (region->planes[SECOND])
        cenn_ghosts_hold(&region->ghosts, &settings->state, region->planes[SECOND]);
    cenn_fpmode_restore(mode);
}
