/*
 * The linear step for a template of up to 3×3. With so few taps, loading and clamping the state for
 * each tap would take most of the time. So the loop moves along a few rows with three unfinished
 * sums in each, and uses every column of the state for all three:
 *
 *     column j of the state is used for the sum at    j−1     j        j+1
 *     with the template's column                      east    middle   west
 *     and that sum thereby                            ends    goes on  starts
 */
#ifndef CENN_KERNELS_PACKED_SLIDE_H
#define CENN_KERNELS_PACKED_SLIDE_H

#include "kernels/packed/result.h"

/* The patterns of taps that have a loop of their own. Each octal digit is a row of the template. */
enum {
    TAPS_CENTRE = 0020,
    TAPS_ROW = 0070,
    TAPS_COLUMN = 0222,
    TAPS_CROSS = 0272,
    TAPS_ALL = 0777
};

enum {
    STARTS = 1, /* the sum that takes the template's west column */
    GOES_ON = 2,
    ENDS = 4
};

typedef struct {
    vec taps[9];
    bool linked; /* see Motion */
    vec link, bias;
} SlideWeights;

/* The sums lie outside the struct, or clang would not see that its other fields are constants. */
typedef struct {
    unsigned pattern;
    int rows;
    ptrdiff_t stride;
    vec (*sums)[SLIDE_ROWS]; /* indexed by the column of the template that they take next */
} Slide;

INLINE vec drive_of(const SlideWeights *w, vec loaded)
{
    return w->linked ? vec_fma(w->link, vec_saturate(loaded), w->bias) : loaded;
}

/* Uses the column of the state whose top is at `at`. `live` says which of the three sums exist. */
INLINE void slide_over(Slide *s, const MotionOperands *o, const SlideWeights *w, ptrdiff_t at,
                       unsigned live)
{
    UNROLL
    for (int row = 0; row < s->rows; row++)
        if (live & STARTS)
            s->sums[0][row] = drive_of(w, vec_load(o->drive + at + row * s->stride + LANES));
    UNROLL
    for (int row = -1; row <= s->rows; row++) {
        UNROLL
        for (int tap = 8; tap >= 0; tap--) {
            const int own = row + 1 - tap / 3, m = tap % 3;
            if ((s->pattern >> tap & 1) && (live >> m & 1) && 0 <= own && own < s->rows)
                s->sums[m][own] =
                    vec_fma(w->taps[tap], vec_saturate(vec_load(o->x + at + row * s->stride)),
                            s->sums[m][own]);
        }
    }
    UNROLL
    for (int row = 0; row < s->rows; row++) {
        const ptrdiff_t ended = at + row * s->stride - LANES;
        if (live & ENDS)
            vec_store(o->out + ended, result_at(o, ended, s->sums[2][row]));
        s->sums[2][row] = s->sums[1][row];
        s->sums[1][row] = s->sums[0][row];
    }
}

INLINE void slide_along(const MotionOperands *o, const SlideWeights *w, unsigned pattern, int rows,
                        Shape shape, ptrdiff_t i)
{
    vec sums[3][SLIDE_ROWS] = {{vec_splat(0)}};
    Slide s = {pattern, rows, shape.stride * LANES, sums};
    const ptrdiff_t first = i * s.stride, last = first + (shape.cols - 1) * LANES;
    slide_over(&s, o, w, first - LANES, STARTS);
    if (first == last) {
        slide_over(&s, o, w, first, GOES_ON);
    } else {
        slide_over(&s, o, w, first, STARTS | GOES_ON);
#pragma GCC unroll 2
        for (ptrdiff_t at = first + LANES; at < last; at += LANES)
            slide_over(&s, o, w, at, STARTS | GOES_ON | ENDS);
        slide_over(&s, o, w, last, GOES_ON | ENDS);
    }
    slide_over(&s, o, w, last + LANES, ENDS);
}

/* Euler steps with no frozen cells are the usual case, and get loops with no branch. */
INLINE void slide(const Motion *motion, MotionResult result, const real weights[9],
                  unsigned pattern)
{
    const Shape shape = motion->shape;
    const MotionOperands any = operands_of(motion, result);
    const MotionOperands euler = {any.x, any.drive, NULL, any.out, any.step, MOTION_EULER};
    SlideWeights w = {.linked = motion->link != 0,
                      .link = vec_splat((real)motion->link),
                      .bias = vec_splat((real)motion->bias)};
    UNROLL
    for (int tap = 0; tap < 9; tap++)
        w.taps[tap] = vec_splat(weights[tap]);
    SlideWeights alone = w, linked = w;
    alone.linked = false;
    linked.linked = true;
    const bool is_euler = result == MOTION_EULER && !any.frozen;
    const bool is_wide = pattern == TAPS_CROSS || pattern == TAPS_ALL;
    ptrdiff_t i = 0;
    for (; is_euler && !w.linked && i + SLIDE_ROWS <= shape.rows; i += SLIDE_ROWS)
        slide_along(&euler, &alone, pattern, SLIDE_ROWS, shape, i);
    for (; is_euler && w.linked && is_wide && i + SLIDE_ROWS <= shape.rows; i += SLIDE_ROWS)
        slide_along(&euler, &linked, pattern, SLIDE_ROWS, shape, i);
    for (; i + 2 <= shape.rows; i += 2)
        slide_along(&any, &w, pattern, 2, shape, i);
    if (i < shape.rows)
        slide_along(&any, &w, pattern, 1, shape, i);
}

#define DEFINE_SLIDE(name, pattern)                                                      \
    NOINLINE void name(const Motion *motion, MotionResult result, const real weights[9]) \
    {                                                                                    \
        slide(motion, result, weights, pattern);                                         \
    }

DEFINE_SLIDE(slide_centre, TAPS_CENTRE)
DEFINE_SLIDE(slide_row, TAPS_ROW)
DEFINE_SLIDE(slide_column, TAPS_COLUMN)
DEFINE_SLIDE(slide_cross, TAPS_CROSS)
DEFINE_SLIDE(slide_all, TAPS_ALL)

/* The pattern must reach no further than the template, since the ghost cells may end there. */
INLINE void linear_sliding(const Motion *motion, MotionResult result)
{
    const cenn_plane *a = motion->a;
    real w[9] = {0};
    for (ptrdiff_t l = 0; l < rows_of(a); l++)
        for (ptrdiff_t m = 0; m < cols_of(a); m++)
            w[(l + (a->rows == 1)) * 3 + m + (a->cols == 1)] = *cell(a, l, m);
    if (a->rows == 1)
        (a->cols == 1 ? slide_centre : slide_row)(motion, result, w);
    else if (a->cols == 1)
        slide_column(motion, result, w);
    else
        (w[0] == 0 && w[2] == 0 && w[6] == 0 && w[8] == 0 ? slide_cross : slide_all)(motion, result,
                                                                                     w);
}

#endif
