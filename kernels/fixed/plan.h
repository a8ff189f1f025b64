/*
 * How a call lays out its staged tiles, and the list of terms that its templates become.
 * solvers/fixed/plan.c makes it, once for all the grids and threads of a call.
 *
 * Lane t of a vector serves output columns 4t to 4t + 3, with a sum for each. The staged planes
 * hold the columns of y and u that lie under those, in one of four layouts:
 *
 *                                  Plane 0       Plane 1       Plane 2   Plane 3
 *     bytes, 4 columns a lane      y0 y1 y2 y3   u0 u1 u2 u3
 *     bytes, 2 columns a lane      y0 y1 u0 u1   y2 y3 u2 u3
 *     halves, 2 columns a lane     y0    y1      y2    y3
 *     halves, 1 column a lane      y0    u0      y1    u1      y2  u2    y3  u3
 *
 * Neighbouring outputs share a load, and differ in their weights. For a row of taps a b c:
 *
 *     first load    y0 y1 y2 y3    · (a b c 0) = output 0    · (0 a b c) = output 1
 *     second load   y2 y3 y4 y5    · (a b c 0) = output 2    · (0 a b c) = output 3
 *
 * Those two loads and two sets of weights are a term. The inner loop knows nothing else of the
 * template or the layout, and so serves templates of any shape.
 */
#ifndef CENN_KERNELS_FIXED_PLAN_H
#define CENN_KERNELS_FIXED_PLAN_H

#include <cenn/kernels.h>

#include "kernels/fixed/table.h"

enum {
    STAGE_BYTES = 52 << 10, /* for all of a tile's planes */
    MAX_TERMS = CENN_MAX_K * (CENN_MAX_K + 1)
};

/* Whether a term adds to the even output columns, the odd ones or both. */
typedef enum {
    EVEN_AND_ODD,
    EVEN_ONLY,
    ODD_ONLY
} Parity;

typedef struct {
    uint16_t first, second; /* the loads' distances from the block's north-west corner */
    uint32_t even, odd;     /* a lane of weights */
    bool ends_run;          /* the 16-bit sums must be widened after this term */
} FixedTerm;

struct FixedPlan {
    bool halves;   /* cells are widened to 16 bits */
    int lane_cols; /* the columns in a lane */
    int planes;
    /* This many consecutive terms lie in one column of the template, and share their loads. */
    int depth;
    /*
     * Rows that would leave much of their last vector empty are laid flat: they follow each other
     * closely, and blocks run along them as along one long row.
     */
    bool flat;
    ptrdiff_t tile_rows, tile_cols; /* of outputs */
    ptrdiff_t pitch, plane_bytes;
    uint8_t flip;  /* XORed into cells, to give them the signedness that the ISA multiplies */
    uint32_t bias; /* corrected for the effect of `flip` on the sums */
    FixedTerm terms[3][MAX_TERMS], *ends[3]; /* by Parity */
};

#endif
