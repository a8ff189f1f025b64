/* Points a layer's terms at the region's planes, and evaluates them on one band of rows. */
#ifndef CENN_SOLVERS_DYNAMICS_REGION_LAYERS_H
#define CENN_SOLVERS_DYNAMICS_REGION_LAYERS_H

#include "solvers/dynamics/region/region.h"

/* One evaluation of a layer's moving terms. */
typedef struct {
    size_t layer;
    ptrdiff_t clock;
    int stage; /* the stage of a Runge-Kutta method */
    double step;
    MotionResult result;
    bool full_range;
    int repeats; /* see TermSum */
} Evaluation;

/*
 * Returns the STATE plane that a stage starts from. The stages of a step alternate between a spare
 * slot and the next step's slot, in which the last stage leaves its result.
 */
static inline ptrdiff_t slot_of_stage(const Region *region, size_t layer, ptrdiff_t clock,
                                      int stage)
{
    const LayerPlan *plan = &region->settings->system.layers[layer];
    if (0 < stage && stage < region->settings->stages && (stage % 2 || plan->ring == 1))
        return plan->first_slot + plan->ring;
    return slot_after(region, layer, clock + (stage > 0));
}

void cenn_evaluate_layer(const Region *region, const Evaluation *evaluation, Range rows, void *out);

/* Computes a layer's sum or derivative at the present state. */
void cenn_evaluate_now(const Region *region, size_t layer, MotionResult result, Range rows,
                       void *out);

/* Computes a layer's drive, from its bias and the terms that do not move. */
void cenn_drive_layer(const Region *region, size_t layer, Range rows);

#endif
