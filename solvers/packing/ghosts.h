/*
 * Ghost cells surround every strip, so that the packed kernels need no edge cases. Here a row of
 * eight cells is cut into two strips, under a fixed boundary of value v:
 *
 *     the row       a b c d e f g h
 *     lane 0     v [a b c d] e
 *     lane 1     d [e f g h] v
 *
 * A ghost cell stands for one of three things:
 *
 *     a cell of the packed box    This lies in a neighbouring strip, on the edge (zero-flux) or
 *                                 on the far side (periodic). It is copied after every change.
 *     a cell outside the box      This is assumed not to change, and is set once.
 *     a fixed boundary's value    This is set once too.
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
    Reach reach; /* how deep the ghost cells go; at most the strips' margin */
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

/* Sets the ghost cells that are never copied. `grid` is the grid that was packed. */
void cenn_ghosts_hold(const Ghosts *ghosts, const cenn_plane *grid, void *packed);

/* Sets only the ghost cells that hold a fixed boundary's value. */
void cenn_ghosts_fill(const Ghosts *ghosts, void *packed);

/*
 * These set all ghost cells of one plane, to a value or to those of another plane. That is quicker
 * than choosing lanes, but the ghost cells that stand for cells of the box are wrong until the next
 * refresh. The first function needs margins of less than CENN_MAX_K.
 */
void cenn_ghosts_set_all(const Strips *strips, double value, void *packed);
void cenn_ghosts_take_all(const Strips *strips, const void *source, void *packed);

/*
 * The adjoint of a zero-flux boundary. Adds each ghost cell up to `depth` beyond the grid to the
 * edge cell that it stands for.
 */
void cenn_ghosts_fold(const Strips *strips, Reach depth, void *packed);

/* Where two strips hold the same cell, zeroes it in the later one, so that sums count it once. */
void cenn_ghosts_clear_overlaps(const Ghosts *ghosts, void *packed);

/* Refreshes the ghost cells to the west and east of some rows. */
static inline void ghosts_copy_sides(const Ghosts *ghosts, Range rows, void *packed)
{
    const Strips *strips = ghosts->strips;
    strips->kernels->copy_ghosts(ghosts->sides.copies, ghosts->sides.count,
                                 packed_at(strips, packed, rows.from, 0), length_of(rows),
                                 strips->shape.stride);
}

/*
 * Refreshes the ghost rows above and below. Their corners come from the sides, so do those first.
 */
static inline void ghosts_copy_ends(const Ghosts *ghosts, void *packed)
{
    const Strips *strips = ghosts->strips;
    strips->kernels->copy_ghosts(ghosts->ends.copies, ghosts->ends.count,
                                 packed_at(strips, packed, 0, -ghosts->reach.cols),
                                 strips->shape.cols + 2 * ghosts->reach.cols, 1);
}

/* Call this after each change of a whole plane. */
static inline void ghosts_refresh(const Ghosts *ghosts, void *packed)
{
    if (ghosts->sides.count)
        ghosts_copy_sides(ghosts, (Range){0, ghosts->strips->shape.rows}, packed);
    if (ghosts->ends.count)
        ghosts_copy_ends(ghosts, packed);
}

/* Sets all the ghost cells of a plane that has just been packed from `grid`. */
static inline void ghosts_surround(const Ghosts *ghosts, const cenn_plane *grid, void *packed)
{
    cenn_ghosts_hold(ghosts, grid, packed);
    ghosts_refresh(ghosts, packed);
}

#endif
