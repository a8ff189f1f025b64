/*
 * The packed working copy of one box of the grid. It stays packed for as long as the run needs
 * that box; the cells around it are taken not to change meanwhile.
 */
#ifndef CENN_SOLVERS_DYNAMICS_REGION_REGION_H
#define CENN_SOLVERS_DYNAMICS_REGION_REGION_H

#include "dispatch/runtime/pool.h"
#include "solvers/dynamics/settings.h"
#include "solvers/packing/ghosts.h"

/* In a system, STATE has a plane for each slot of each layer, and SECOND their outputs. */
typedef enum {
    STATE,
    /* Where the kernel clamps the state as it loads it, this is the next state. Otherwise it holds
       the outputs, and the state changes in place. */
    SECOND,
    DRIVE,
    FROZEN,
    RK4_SUM,
    RK4_STAGE,
    INPUT,
    MAPS,
    PLANE_COUNT
} PlaneRole;

/* A thread's own memory. The first two hold one band. */
typedef struct {
    void *dxdt, *before;
    LaneSet *changed_cols;
} Worker;

typedef struct {
    const Settings *settings;
    bool keeps_outputs; /* see SECOND */
    Strips whole, strips;
    Ghosts ghosts;
    Box box;                   /* empty until the first load */
    bool stepped;              /* since the caller's state was last brought up to date */
    ptrdiff_t clock;           /* a system's steps since the load, less the repeats */
    void *planes[PLANE_COUNT]; /* the first of each role, or NULL where it has none */
    ptrdiff_t plane_count, plane_bytes;
    LaneSet *changed_rows;
    ptrdiff_t band_rows; /* that a kernel takes at a time */
    size_t cache_bytes;
    int worker_count;
    Pool *pool;     /* NULL until the run is long enough for threads to pay */
    double updates; /* of cells, done or sure to come */
    char *memory;
    Worker workers[];
} Region;

/* NULL if out of memory. */
Region *cenn_region_create(const Settings *settings, size_t cache_bytes);

void cenn_region_destroy(Region *region);

/* Arranges the planes for another box, and leaves them to be filled: see load.h. */
void cenn_region_lay_out(Region *region, Box box);

/* Brings the caller's state up to date. */
void cenn_region_store(Region *region);

typedef void PartTask(const Region *region, void *context, size_t part, const Worker *worker);
typedef void BandTask(const Region *region, void *context, Range rows, const Worker *worker);

/* These run on the threads, in the solvers' floating-point mode. */
void cenn_region_each_part(const Region *region, PartTask *task, void *context, size_t parts);
void cenn_region_each_band(const Region *region, BandTask *task, void *context);

/* The same, for a task that writes to the caller's grids. */
void cenn_region_unpack(const Region *region, BandTask *task, void *context);

/* Starts the threads, once there have been enough updates. */
void cenn_region_count_work(Region *region, double updates);

/* The threads that the box is large enough for. */
int cenn_region_threads(const Region *region);

/* The cell at the start of a row, in one of a role's planes, or NULL if it has none. */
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

/* Which of the STATE planes holds a layer after so many steps. */
static inline ptrdiff_t slot_after(const Region *region, size_t layer, ptrdiff_t clock)
{
    const LayerPlan *plan = &region->settings->system.layers[layer];
    return plan->first_slot + (clock ? (clock + ring_of(plan)) % ring_of(plan) : 0);
}

static inline void *region_state(const Region *region, size_t layer, ptrdiff_t row)
{
    const ptrdiff_t offset = slot_after(region, layer, region->clock) * region->plane_bytes;
    return packed_at(&region->strips, (char *)region->planes[STATE] + offset, row, 0);
}

/* An input that only makes the drive borrows the first state's place until that is done. */
static inline void *region_input(const Region *region, ptrdiff_t row)
{
    return region_row(region, region->planes[INPUT] ? INPUT : STATE, row);
}

/* `count` rows from `first`, as numbers. */
static inline cenn_plane band_numbers(const Region *region, const void *first, ptrdiff_t count)
{
    return packed_numbers(&region->strips, first,
                          (Box){{0, count}, {0, region->strips.shape.cols}});
}

/* The network's motion in some rows, from the state in `x`. It lacks `step` and `out`. */
static inline Motion region_motion(const Region *region, PlaneRole x, Range rows)
{
    return (Motion){.shape = shape_of_rows(&region->strips, rows),
                    .a = &region->settings->simulation.a,
                    .x = packed_at(&region->strips, region->planes[x], rows.from, 0),
                    .drive = region_row(region, DRIVE, rows.from),
                    .y = region->keeps_outputs ? region_row(region, SECOND, rows.from) : NULL,
                    .frozen = region_row(region, FROZEN, rows.from)};
}

#endif
