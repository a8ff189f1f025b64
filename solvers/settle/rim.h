/*
 * The outermost cells of a DT-CNN whose fixed boundary is neither black nor white, such as 0. No
 * bit can stand for that value, so after each step these cells are looked up one by one.
 */
#ifndef CENN_SOLVERS_SETTLE_RIM_H
#define CENN_SOLVERS_SETTLE_RIM_H

#include "solvers/settle/bits.h"

enum {
    WINDOWS = 1 << 9 /* the patterns of 3×3 bits, row by row from the north-west, which is bit 0 */
};

/* Whether a cell turns black, by its row and its column (first, inner or last) and its window. */
typedef struct {
    bool black[3][3][WINDOWS];
} Rim;

/* Succeeds only if A is within 3×3, there is no B, and no sum comes within `margin` of 0. */
bool cenn_plan_rim(Rim *rim, const BitPlanes *planes, const SimpleNetwork *network, double margin);

/* Rewrites the rim of `next`, from a `state` that has its boundary around it. */
void cenn_step_rim(const Rim *rim, const BitPlanes *planes);

#endif
