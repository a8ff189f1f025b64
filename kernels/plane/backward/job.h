/* The gradients that one call of the backward layer asks for, and its sums so far. */
#ifndef CENN_KERNELS_PLANE_BACKWARD_JOB_H
#define CENN_KERNELS_PLANE_BACKWARD_JOB_H

#include "kernels/plane/template/pass.h"
#include "kernels/plane/template/stage.h"

enum {
    MAX_TAPS = CENN_MAX_K * CENN_MAX_K,
    MAX_SUMS = (2 * MAX_TAPS / LANES + 2) * LANES
};

/*
 * A gradient to compute, and what δ is combined with to get it: a template for an input's gradient,
 * and an input for a template's.
 */
typedef struct {
    const cenn_plane *gradient, *factor;
} Wanted;

typedef struct {
    Signal delta;
    cenn_boundary_kind sides;
    ptrdiff_t height, width; /* of the templates */
    int adjoint_count, template_count;
    Wanted adjoints[2], templates[2];

    Tiling tiling;
    TapPass pass;
    uintptr_t ahead[2 * FETCHED_PLANES]; /* prefetch addresses, with spares for the last pass */
    bool prefetches;

    ptrdiff_t sum_count; /* one for the bias, and then one for each tap of each template */
    Sum sums[MAX_SUMS];
    real totals[MAX_SUMS];
    _Alignas(vec) real adjoint[PANEL_ROWS * PANEL_COLS]; /* holds it between passes */
} GradientJob;

/* Whether the sums of so many taps fit in the registers for both inputs at once. */
INLINE bool fits_both_inputs(ptrdiff_t taps)
{
    return 2 * taps + 5 <= REGISTERS;
}

/* For a job that is_small_job accepts: writes the adjoints, and leaves the sums to be folded. */
void KERNEL(backward_small)(GradientJob *job);

#endif
