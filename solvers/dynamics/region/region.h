/*
 * A region is the packed working copy of one box of the grid. It stays packed for as long as the
 * run needs that box, and the cells around it are assumed not to change meanwhile.
 *
 *     the caller's grid              the region's planes
 *     +----------------+
 *     |   +------+     |    load     STATE, OUTPUT, DRIVE, ...
 *     |   | box  |     |   ------>   each cut into strips, with ghost cells,
 *     |   +------+     |   <------   and stepped in bands of a few rows
 *     +----------------+    store
 */
#ifndef CENN_SOLVERS_DYNAMICS_REGION_REGION_H
#define CENN_SOLVERS_DYNAMICS_REGION_REGION_H

#include "dispatch/runtime/pool.h"
#include "solvers/dynamics/settings.h"
#include "solvers/packing/ghosts.h"

typedef enum {
    STATE,  /* a plane for each slot of each layer */
    OUTPUT, /* the same if outputs are kept, but only one if the state is stepped in place */
    DRIVE,
    FROZEN,
    TAUS,
    BLENDS, /* the partial sums of a Runge-Kutta step, for each layer */
    INPUT,
    MAPS,
    PLANE_COUNT
} PlaneRole;

/* A thread's own memory. `dxdt` and `before` each hold one band. */
typedef struct {
    void *dxdt, *before;
    LaneSet *changed_cols;
    double *error; /* the largest error in the last RK45 step, as a fraction of what is allowed */
} Worker;

typedef struct {
    const Settings *settings;
    Strips whole, strips;
    Ghosts ghosts;
    Box box;                   /* empty until the first load */
    bool stepped;              /* it has taken steps since the last store */
    ptrdiff_t clock;           /* steps since the load, not counting those that a kernel repeated */
    void *planes[PLANE_COUNT]; /* the first of each role, or NULL where it has none */
    ptrdiff_t plane_count, plane_bytes;
    LaneSet *changed_rows;
    ptrdiff_t band_rows; /* the rows that a kernel takes in one call */
    size_t cache_bytes;
    int worker_count;
    cenn_pool *pool; /* NULL until the run is long enough for threads to pay */
    double updates;  /* the cell updates that are done, or sure to come */
    char *memory;
    Worker workers[];
} Region;

/* Returns NULL if out of memory. */
Region *cenn_region_create(const Settings *settings, size_t cache_bytes);

void cenn_region_destroy(Region *region);

/* Arranges the planes for another box. The functions of load.h then fill them. */
void cenn_region_lay_out(Region *region, Box box);

/* Brings the caller's state up to date. */
void cenn_region_store(Region *region);

/* Unpacks the box of each layer's state into `layers`, which is shaped like the caller's state. */
void cenn_region_copy_state(const Region *region, const cenn_plane *layers);

/* Discards the steps since the last store. The next load starts from the caller's grids. */
static inline void region_discard(Region *region)
{
    region->box = (Box){{0, 0}, {0, 0}};
    region->stepped = false;
}

typedef void PartTask(const Region *region, void *context, size_t part, const Worker *worker);
typedef void BandTask(const Region *region, void *context, Range rows, const Worker *worker);

/* These share a task among the threads, and run it in the solvers' floating-point mode. */
void cenn_region_each_part(const Region *region, PartTask *task, void *context, size_t parts);
void cenn_region_each_band(const Region *region, BandTask *task, void *context);

/* Like cenn_region_each_band, for a task that writes to the caller's grids. */
void cenn_region_unpack(const Region *region, BandTask *task, void *context);

/* Counts cell updates, and starts the threads once there have been enough. */
void cenn_region_count_work(Region *region, double updates);

/* Returns how many threads the box is large enough for. */
int cenn_region_threads(const Region *region);

/* The vector at the start of a row, in one of a role's planes. NULL if the role has no planes. */
static inline void *region_plane(const Region *region, PlaneRole role, ptrdiff_t index,
                                 ptrdiff_t row)
{
    char *first = region->planes[role];
    return first ? packed_at(&region->strips, first + index * region->plane_bytes, row, 0) : NULL;
}

static inline void *region_row(const Region *region, PlaneRole role, ptrdiff_t row)
{
    return region_plane(region, role, 0, row);
}

/* Returns which of the STATE planes holds a layer after `clock` steps. */
static inline ptrdiff_t slot_after(const Region *region, size_t layer, ptrdiff_t clock)
{
    const LayerPlan *plan = &region->settings->system.layers[layer];
    /* Only a delay needs the division, which would slow a small grid down. */
    return plan->first_slot +
           (plan->ring > 2 ? (clock + plan->ring) % plan->ring : clock & (plan->ring - 1));
}

static inline void *region_output(const Region *region, ptrdiff_t slot, ptrdiff_t row)
{
    return region_plane(region, OUTPUT, region->settings->in_place ? 0 : slot, row);
}

static inline void *region_state(const Region *region, size_t layer, ptrdiff_t row)
{
    const ptrdiff_t offset = slot_after(region, layer, region->clock) * region->plane_bytes;
    return packed_at(&region->strips, (char *)region->planes[STATE] + offset, row, 0);
}

/* An input that is only needed for the drive is packed into the first state's plane until then. */
static inline void *region_input(const Region *region, ptrdiff_t row)
{
    return region_row(region, region->planes[INPUT] ? INPUT : STATE, row);
}

/* Views `count` packed rows from `first` as plain numbers. */
static inline cenn_plane band_numbers(const Region *region, const void *first, ptrdiff_t count)
{
    return packed_numbers(&region->strips, first,
                          (Box){{0, count}, {0, region->strips.shape.cols}});
}

#endif
