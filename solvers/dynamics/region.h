/*
 * The packed working copy of one box of the grid. It stays packed for as long as the run needs
 * that box; the cells around it are taken not to change meanwhile.
 */
#ifndef CENN_SOLVERS_DYNAMICS_REGION_H
#define CENN_SOLVERS_DYNAMICS_REGION_H

#include "dispatch/runtime/pool.h"
#include "solvers/dynamics/settings.h"
#include "solvers/packing/ghosts.h"

typedef enum {
    STATE,
    /* Where the kernel clamps the state as it loads it, this is the next state. Otherwise it holds
       the outputs, and the state changes in place. */
    SECOND,
    DRIVE,
    FROZEN,
    RK4_SUM,
    RK4_STAGE,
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
    void *planes[PLANE_COUNT]; /* NULL where unused */
    LaneSet *changed_rows;
    ptrdiff_t band_rows; /* that a kernel takes at a time */
    size_t cache_bytes;
    int worker_count;
    Pool *pool;
    char *memory;
    Worker workers[];
} Region;

/* NULL if out of memory. */
Region *cenn_region_create(const Settings *settings, size_t cache_bytes);

void cenn_region_destroy(Region *region);

/* Puts the box that it holds back, and packs this one, unless they are the same. */
void cenn_region_load(Region *region, Box box);

/* Brings the caller's state up to date. */
void cenn_region_store(Region *region);

typedef void PartTask(const Region *region, void *context, size_t part, const Worker *worker);
typedef void BandTask(const Region *region, void *context, Range rows, const Worker *worker);

/* These run on the threads, in the solvers' floating-point mode. */
void cenn_region_each_part(const Region *region, PartTask *task, void *context, size_t parts);
void cenn_region_each_band(const Region *region, BandTask *task, void *context);

/* The threads that the box is large enough for. */
int cenn_region_threads(const Region *region);

/* A plane's cell at the start of a row, or NULL if it is unused. */
static inline void *region_row(const Region *region, PlaneRole role, ptrdiff_t row)
{
    return region->planes[role] ? packed_at(&region->strips, region->planes[role], row, 0) : NULL;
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
                    .x = region_row(region, x, rows.from),
                    .drive = region_row(region, DRIVE, rows.from),
                    .y = region->keeps_outputs ? region_row(region, SECOND, rows.from) : NULL,
                    .frozen = region_row(region, FROZEN, rows.from)};
}

#endif
