/*
 * A thread's cache-sized copy of some rows of a tile, and one step of each method on it. Rows are
 * numbered as in the grid.
 */
#ifndef CENN_SOLVERS_DYNAMICS_SHEET_H
#define CENN_SOLVERS_DYNAMICS_SHEET_H

#include <cenn/dynamics.h>

#include "kernels/table.h"
#include "solvers/views.h"

typedef enum {
    EVEN, /* the state after an even number of steps */
    ODD,
    DRIVE,
    FROZEN,
    SLOPE, /* these two hold nothing from one step to the next */
    STAGE,
    SHEET_PLANES
} SheetPlane;

typedef struct {
    const Kernels *kernels;
    const cenn_simulation *simulation;
    cenn_boundary boundary;
    Range existing; /* the rows of the tile and its halo */
    ptrdiff_t top;  /* the row that the planes start with */
    cenn_plane planes[SHEET_PLANES];
} Sheet;

/* How many cells away one step can be felt. */
static inline ptrdiff_t step_reach(const cenn_simulation *simulation)
{
    return (ptrdiff_t)simulation->a.rows / 2 * (simulation->method == CENN_METHOD_RK4 ? 4 : 1);
}

static inline cenn_plane sheet_rows(const Sheet *sheet, SheetPlane which, Range rows)
{
    const cenn_plane *plane = &sheet->planes[which];
    return view_of(plane, (Box){shifted(rows, -sheet->top), {0, (ptrdiff_t)plane->cols}});
}

/* These read as far around `rows` as they need. */
void cenn_sheet_drive(const Sheet *sheet, SheetPlane u, SheetPlane to, Range rows);
void cenn_sheet_step(const Sheet *sheet, SheetPlane from, SheetPlane to, Range rows, double step);

/* Leaves dx/dt in SLOPE. */
void cenn_sheet_slope(const Sheet *sheet, SheetPlane from, Range rows);

#endif
