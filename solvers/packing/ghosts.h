/*
 * The packed family's one treatment of boundaries. Each lane of a ghost cell shows one of:
 *
 *     a cell of the box            be it a neighbour strip's, the edge's or the far side's; it is
 *                                  copied again whenever the plane has changed
 *     a cell outside the box       which is taken not to change, and is set once
 *     a fixed boundary's value     likewise
 */
#ifndef CENN_SOLVERS_PACKING_GHOSTS_H
#define CENN_SOLVERS_PACKING_GHOSTS_H

#include "solvers/packing/strips.h"

typedef struct {
    size_t count;
    GhostCopy copies[(CENN_MAX_K - 1) * MAX_LANES];
} CopyList;

typedef struct {
    const Strips *strips;
    Reach reach; /* at most the strips' margin */
    Boundaries boundaries;
    CopyList sides, ends;
} Ghosts;

void cenn_ghosts_plan_axes(Ghosts *ghosts, const Strips *strips, Reach reach,
                           Boundaries boundaries);

static inline void cenn_ghosts_plan(Ghosts *ghosts, const Strips *strips, Reach reach,
                                    cenn_boundary boundary)
{
    cenn_ghosts_plan_axes(ghosts, strips, reach, (Boundaries){boundary, boundary});
}

/* Sets the lanes that are never copied, from the grid that was packed. */
void cenn_ghosts_hold(const Ghosts *ghosts, const cenn_plane *grid, void *packed);

/* Sets only those that show a fixed boundary. */
void cenn_ghosts_fill(const Ghosts *ghosts, void *packed);

/*
 * These set every lane of every ghost cell of one plane, which is quicker. The lanes that show the
 * box are wrong until they have been copied. The first takes margins of less than CENN_MAX_K.
 */
void cenn_ghosts_set_all(const Strips *strips, double value, void *packed);
void cenn_ghosts_take_all(const Strips *strips, const void *source, void *packed);

/*
 * The adjoint of a zero-flux boundary: adds the cells up to `depth` beyond the grid's edges to the
 * edge cells that they show.
 */
void cenn_ghosts_fold(const Strips *strips, Reach depth, void *packed);

/* Where two strips hold the same cell, sets it to 0 in the later one, so that a sum has it once. */
void cenn_ghosts_clear_overlaps(const Ghosts *ghosts, void *packed);

/* West and east of some rows. */
static inline void ghosts_copy_sides(const Ghosts *ghosts, Range rows, void *packed)
{
    const Strips *strips = ghosts->strips;
    strips->kernels->copy_ghosts(ghosts->sides.copies, ghosts->sides.count,
                                 packed_at(strips, packed, rows.from, 0), length_of(rows),
                                 strips->shape.stride);
}

/* Above and below the plane. The corners come from the sides, so those go first. */
static inline void ghosts_copy_ends(const Ghosts *ghosts, void *packed)
{
    const Strips *strips = ghosts->strips;
    strips->kernels->copy_ghosts(ghosts->ends.copies, ghosts->ends.count,
                                 packed_at(strips, packed, 0, -ghosts->reach.cols),
                                 strips->shape.cols + 2 * ghosts->reach.cols, 1);
}

/* After each change of a whole plane. */
static inline void ghosts_refresh(const Ghosts *ghosts, void *packed)
{
    if (ghosts->sides.count)
        ghosts_copy_sides(ghosts, (Range){0, ghosts->strips->shape.rows}, packed);
    if (ghosts->ends.count)
        ghosts_copy_ends(ghosts, packed);
}

/* For a plane that has just been packed. */
static inline void ghosts_surround(const Ghosts *ghosts, const cenn_plane *grid, void *packed)
{
    cenn_ghosts_hold(ghosts, grid, packed);
    ghosts_refresh(ghosts, packed);
}

#endif
