#include "solvers/dynamics/region/region.h"

#include <stdlib.h>

#include "dispatch/runtime/os.h"
#include "solvers/dynamics/runge_kutta.h"

enum {
    BAND_VECTORS = 512, /* enough to hide the cost of a call */
    BAND_UNIT = 4,      /* rows, which suits every variant's blocks */
    CELLS_PER_THREAD = 1 << 15,
    /*
     * Starting threads only pays for some 2 ms of work. That is about this many cell updates for
     * each byte of the cache.
     */
    UPDATES_PER_BYTE = 10,
    HUGE_PAGE_BYTES = 1 << 21,
    PAGE_BYTES = 4096,
    /* Planes are offset by this, or the CPU would confuse their addresses (4K aliasing). */
    STAGGER_BYTES = 21 * MAX_VECTOR_BYTES
};

static ptrdiff_t count_planes(const Region *region, PlaneRole role)
{
    const Settings *settings = region->settings;
    const System *system = &settings->system;
    const cenn_simulation *s = &settings->simulation;
    ptrdiff_t drives = 0;
    switch (role) {
    case STATE:
        return system->slot_count;
    case OUTPUT:
        return settings->keeps_outputs * (settings->in_place ? 1 : system->slot_count);
    case DRIVE:
        for (size_t m = 0; m < system->layer_count; m++)
            drives = system->layers[m].driven ? (ptrdiff_t)m + 1 : drives;
        return drives;
    case FROZEN:
        return s->frozen.data != NULL;
    case TAUS:
        return s->tau_map.data ? (ptrdiff_t)(s->tau_map.rows / settings->state.rows) : 0;
    case BLENDS:
        return settings->stages > 1 ? tableau_of(s->method)->sums * (ptrdiff_t)system->layer_count
                                    : 0;
    case INPUT:
        return system->keeps_input;
    default:
        return system->map_count;
    }
}

/* The size of the largest band. No box is laid out with longer rows than the whole grid. */
static ptrdiff_t most_band_vectors(const Strips *whole)
{
    return min_index(BAND_VECTORS + BAND_UNIT * whole->shape.stride, packed_plane_vectors(whole));
}

static bool allocate_memory(Region *region)
{
    const Strips *whole = &region->whole;
    const ptrdiff_t band_bytes = most_band_vectors(whole) * packed_vector_bytes(whole);
    const ptrdiff_t col_bytes = whole->shape.stride * (ptrdiff_t)sizeof(LaneSet);
    const ptrdiff_t worker_bytes =
        round_up(2 * band_bytes + (ptrdiff_t)sizeof(double) + col_bytes, MAX_VECTOR_BYTES);
    region->plane_bytes =
        round_up(packed_plane_vectors(whole) * packed_vector_bytes(whole), PAGE_BYTES) +
        STAGGER_BYTES;
    region->plane_count = 0;
    for (PlaneRole role = 0; role < PLANE_COUNT; role++)
        region->plane_count += count_planes(region, role);
    const ptrdiff_t planes_end = region->plane_count * region->plane_bytes;
    const ptrdiff_t workers_end = planes_end + region->worker_count * worker_bytes;
    const ptrdiff_t bytes = workers_end + whole->down.grid_size * (ptrdiff_t)sizeof(LaneSet);
    const ptrdiff_t unit = bytes >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : MAX_VECTOR_BYTES;
    region->memory = cenn_os_aligned_alloc((size_t)unit, (size_t)bytes);
    if (!region->memory)
        return false;
    if (unit == HUGE_PAGE_BYTES)
        cenn_os_prefer_huge_pages(region->memory, (size_t)bytes);
    for (int w = 0; w < region->worker_count; w++) {
        char *own = region->memory + planes_end + w * worker_bytes;
        double *error = (double *)(own + 2 * band_bytes);
        region->workers[w] = (Worker){own, own + band_bytes, (LaneSet *)(error + 1), error};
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
    const Reach margin = wider_reach(settings->system.reach, settings->system.input_reach);
    region->settings = settings;
    region->whole = cenn_strips_plan(grid, cenn_kernels(grid->type), box_of(grid), margin, NULL);
    region_discard(region);
    region->cache_bytes = cache_bytes;
    region->worker_count = workers;
    region->pool = NULL;
    region->updates = 0;
    if (!allocate_memory(region)) {
        free(region);
        return NULL;
    }
    return region;
}

void cenn_region_destroy(Region *region)
{
    if (!region)
        return;
    cenn_pool_close(region->pool);
    cenn_os_aligned_free(region->memory);
    free(region);
}

void cenn_region_count_work(Region *region, double updates)
{
    region->updates += updates;
    if (region->pool || region->worker_count == 1 ||
        region->updates < UPDATES_PER_BYTE * (double)region->cache_bytes)
        return;
    region->pool = cenn_pool_create(region->worker_count);
    if (!region->pool)
        region->worker_count = 1;
}

int cenn_region_threads(const Region *region)
{
    return (int)clamp_index(area_of(region->box) / CELLS_PER_THREAD, 1,
                            region->pool ? region->worker_count : 1);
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
    cenn_pool_run(region->pool, (TaskList){run_part, NULL, &(Parts){region, task, context}, parts});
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
    (void)worker;
    const Settings *settings = region->settings;
    for (size_t m = 0; m < settings->system.layer_count; m++) {
        const cenn_plane grid = grid_in(context, settings->state.rows, m);
        cenn_strips_unpack(&region->strips, rows, region_state(region, m, rows.from), &grid);
    }
}

void cenn_region_unpack(const Region *region, BandTask *task, void *context)
{
    /*
     * Where strips overlap, two threads could write the same row of the grid, so one does it all.
     */
    if (strips_overlap(&region->strips.down))
        run_bands(region, &(Bands){task, context, 1}, 0, region->workers);
    else
        cenn_region_each_band(region, task, context);
}

void cenn_region_copy_state(const Region *region, const cenn_plane *layers)
{
    cenn_plane target = *layers;
    cenn_region_unpack(region, unpack_state, &target);
}

void cenn_region_store(Region *region)
{
    if (region->stepped)
        cenn_region_copy_state(region, &region->settings->layers);
    region->stepped = false;
}

void cenn_region_lay_out(Region *region, Box box)
{
    const Strips *whole = &region->whole, *strips = &region->strips;
    region->box = box;
    region->clock = 0;
    region->strips =
        cenn_strips_plan(&region->settings->state, whole->kernels, box, whole->margin, whole);
    const ptrdiff_t stride = strips->shape.stride;
    region->band_rows = min_index(round_up(BAND_VECTORS / stride + 1, BAND_UNIT),
                                  most_band_vectors(whole) / stride);
    char *plane = packed_at(strips, region->memory, strips->margin.rows, strips->margin.cols);
    for (PlaneRole role = 0; role < PLANE_COUNT; role++) {
        const ptrdiff_t count = count_planes(region, role);
        region->planes[role] = count ? plane : NULL;
        plane += count * region->plane_bytes;
    }
}
