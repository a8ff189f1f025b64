#include "solvers/settle/rim.h"

/* Fills the table for one kind of place. `row` and `col` are −1 (first), 0 (inner) or 1 (last). */
static bool plan_place(bool *black, const SimpleNetwork *n, int row, int col, double margin)
{
    const Boundaries *edge = &n->boundaries;
    double weights[9] = {[4] = n->centre}, sums[WINDOWS] = {n->bias};
    for (const Link *link = n->a.links; link < n->a.links + n->a.count; link++) {
        if (col && link->east == col && edge->sides.kind == CENN_BOUNDARY_FIXED)
            sums[0] += link->weight * edge->sides.value;
        else if (row && link->down == row && edge->ends.kind == CENN_BOUNDARY_FIXED)
            sums[0] += link->weight * edge->ends.value;
        else
            weights[4 + 3 * link->down + link->east] = link->weight;
    }
    for (int bit = 0; bit < 9; bit++) {
        for (int window = 0; window < 1 << bit; window++) {
            sums[window + (1 << bit)] = sums[window] + weights[bit];
            sums[window] -= weights[bit];
        }
    }
    bool clear_of_ties = true;
    for (int window = 0; window < WINDOWS; window++) {
        black[window] = sums[window] > 0;
        clear_of_ties &= fabs(sums[window]) >= margin;
    }
    return clear_of_ties;
}

bool cenn_plan_rim(Rim *rim, const BitPlanes *planes, const SimpleNetwork *n, double margin)
{
    bool fits = n->a.reach == 1 && !n->b.count && planes->rows > 1 && planes->cols > 1;
    for (int row = 0; row < 3; row++)
        for (int col = 0; col < 3; col++)
            fits = fits && plan_place(rim->black[row][col], n, row - 1, col - 1, margin);
    return fits;
}

/*
 * Returns a tap that reads from column j − 1 on, when it is given the index of a row's first word.
 */
static RuleTap tap_before(const BitPlanes *planes, ptrdiff_t j)
{
    return (RuleTap){planes->state + (j + 63) / 64 - 1, (int)((j + 63) % 64), 0};
}

static void write_cell(uint64_t *row, size_t j, bool black)
{
    row[j / 64] = (row[j / 64] & ~((uint64_t)1 << j % 64)) | (uint64_t)black << j % 64;
}

/* The window slides down the column, and takes in one row at a time. */
static void step_column(const Rim *rim, BitPlanes planes, ptrdiff_t j, int col)
{
    const RuleTap tap = tap_before(&planes, j);
    uint64_t window = (tap_bits(&tap, -planes.pitch) & 7) << 3 | (tap_bits(&tap, 0) & 7) << 6;
    for (ptrdiff_t i = 0; i < planes.rows; i++) {
        window = window >> 3 | (tap_bits(&tap, (i + 1) * planes.pitch) & 7) << 6;
        const int row = (i > 0) + (i == planes.rows - 1);
        write_cell(planes.next + i * planes.pitch, (size_t)j, rim->black[row][col][window]);
    }
}

/* One read of each of the three rows gives the windows of 32 cells. */
static void step_row(const bool *black, BitPlanes planes, ptrdiff_t i)
{
    for (ptrdiff_t j = 0; j < planes.cols; j += 32) {
        const RuleTap tap = tap_before(&planes, j);
        const uint64_t above = tap_bits(&tap, (i - 1) * planes.pitch),
                       level = tap_bits(&tap, i * planes.pitch),
                       below = tap_bits(&tap, (i + 1) * planes.pitch);
        uint64_t half = 0, *word = planes.next + i * planes.pitch + j / 64;
#pragma GCC unroll 32
        for (int t = 0; t < 32; t++)
            half |=
                (uint64_t)black[(above >> t & 7) | (level >> t & 7) << 3 | (below >> t & 7) << 6]
                << t;
        *word = j % 64 ? *word | half << 32 : half;
    }
}

void cenn_step_rim(const Rim *rim, const BitPlanes *planes)
{
    step_row(rim->black[0][1], *planes, 0);
    step_row(rim->black[2][1], *planes, planes->rows - 1);
    step_column(rim, *planes, 0, 0);
    step_column(rim, *planes, planes->cols - 1, 2);
}
