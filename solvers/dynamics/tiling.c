#include "solvers/dynamics/tiling.h"

#include <stdlib.h>

enum {
    ROWS_IN_CACHE = 128, /* of all planes together; more would mean narrower tiles, and more halo */
    TILE_PATCH_ROWS = 64,
    LEAST_SHARED_PATCHES = 4 /* a side; a smaller tile is mostly halo */
};

/* The part `index` of `count` nearly equal ones. */
static Range share(ptrdiff_t total, ptrdiff_t index, ptrdiff_t count)
{
    return (Range){total * index / count, total * (index + 1) / count};
}

static size_t planes_in_use(const cenn_simulation *simulation)
{
    const size_t temporary[] = {[CENN_METHOD_RK4] = 2, [CENN_METHOD_DISCRETE_SIGN] = 1};
    return 3 + (simulation->frozen.data != NULL) + temporary[simulation->method];
}

/* Splits further until every thread has the same number of tiles, or many. */
static void share_out(Tiling *tiling, int threads)
{
    const Activity *activity = &tiling->activity;
    while (tiling->rows * tiling->cols % threads &&
           tiling->rows * tiling->cols < 8 * (ptrdiff_t)threads) {
        if (activity->rows / (tiling->rows + 1) >= LEAST_SHARED_PATCHES)
            tiling->rows++;
        else if (activity->cols / (tiling->cols + 1) >= LEAST_SHARED_PATCHES)
            tiling->cols++;
        else
            return;
    }
}

bool cenn_tiling_init(Tiling *tiling, const cenn_simulation *simulation, const cenn_plane *grid,
                      size_t cache_bytes)
{
    *tiling = (Tiling){0};
    Activity *activity = &tiling->activity;
    if (!cenn_activity_init(activity, grid, simulation->boundary.kind == CENN_BOUNDARY_PERIODIC))
        return false;
    const size_t bytes = cell_bytes(grid->type);
    const size_t row_cells = SHEET_ROW_BYTES / bytes - 2 * (size_t)MAX_HALO - (PATCH_SIDE - 1);
    const ptrdiff_t width =
        clamp_index((ptrdiff_t)(cache_bytes / ROWS_IN_CACHE / bytes) / PATCH_SIDE, 1,
                    (ptrdiff_t)row_cells / PATCH_SIDE);
    tiling->rows = divide_up(activity->rows, TILE_PATCH_ROWS);
    tiling->cols = divide_up(activity->cols, width);
    const size_t most_tiles = (size_t)divide_up(
        activity->rows * activity->cols, (ptrdiff_t)LEAST_SHARED_PATCHES * LEAST_SHARED_PATCHES);
    const int threads = cenn_pool_size(simulation->threads, most_tiles);
    share_out(tiling, threads);

    const ptrdiff_t widest = (divide_up(activity->cols, tiling->cols) + 1) * PATCH_SIDE;
    const size_t row_bytes = (size_t)(widest + MAX_HALO) * bytes;
    /* A step works on one band, so the rows that are only carried need not be in the cache. */
    const size_t fitting = cache_bytes / 2 / planes_in_use(simulation) / row_bytes + CARRIED_ROWS;
    const ptrdiff_t rows =
        clamp_index((ptrdiff_t)fitting, CARRIED_ROWS + BAND_UNIT,
                    activity->grid_rows + 2 * (ptrdiff_t)CARRIED_ROWS + BAND_UNIT);
    const size_t tiles = (size_t)(tiling->rows * tiling->cols);
    const int workers = cenn_pool_size(threads, tiles);
    tiling->scratch.plane_bytes = (size_t)rows * SHEET_ROW_BYTES;
    tiling->scratch.memory =
        aligned_alloc(64, (size_t)workers * SHEET_PLANES * tiling->scratch.plane_bytes);
    tiling->boxes = calloc(tiles, sizeof *tiling->boxes);
    tiling->pool = cenn_pool_create(workers);
    return tiling->scratch.memory && tiling->boxes && tiling->pool;
}

void cenn_tiling_release(Tiling *tiling)
{
    cenn_pool_destroy(tiling->pool);
    free(tiling->boxes);
    free(tiling->scratch.memory);
    free(tiling->activity.patches);
}

typedef struct {
    const Tiling *tiling;
    const Round *round;
} Work;

static void run_box(void *context, size_t index, int worker)
{
    const Work *work = context;
    Scratch scratch = work->tiling->scratch;
    scratch.memory = (char *)scratch.memory + (size_t)worker * SHEET_PLANES * scratch.plane_bytes;
    cenn_wave_run(work->round, work->tiling->boxes[index], scratch);
}

uint64_t cenn_tiling_run(Tiling *tiling, Round round, bool everywhere)
{
    Activity *activity = round.activity = &tiling->activity;
    cenn_activity_spread(activity, everywhere);
    size_t count = 0;
    uint64_t cells = 0;
    /* Down the columns, so that threads seldom fault in the same pages at the same time. */
    for (ptrdiff_t j = 0; j < tiling->cols; j++) {
        for (ptrdiff_t i = 0; i < tiling->rows; i++) {
            const Box tile = {share(activity->rows, i, tiling->rows),
                              share(activity->cols, j, tiling->cols)};
            if (!cenn_activity_bounds(activity, tile, &tiling->boxes[count]))
                continue;
            const Box box = cells_of(activity, tiling->boxes[count++]);
            cells += (uint64_t)(length_of(box.rows) * length_of(box.cols));
        }
    }
    cenn_pool_run(tiling->pool, (Batch){run_box, NULL, &(Work){tiling, &round}, count});
    return cells;
}
