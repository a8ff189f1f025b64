#ifndef CENN_SOLVERS_CLASSIFIER_LOSS_H
#define CENN_SOLVERS_CLASSIFIER_LOSS_H

#include <cenn/classifier.h>
#include <math.h>

typedef struct {
    float cost, slope;
} Loss;

static inline Loss loss_of(const cenn_classifier_options *options, float decision, float target)
{
    const float error = decision - target, margin = (float)options->margin;
    if (options->loss == CENN_LOSS_SQUARED)
        return (Loss){error * error / 2, error};
    if (fabsf(error) <= margin || (options->loss == CENN_LOSS_HINGE && error * target > 0))
        return (Loss){0, 0};
    return (Loss){fabsf(error) - margin, error > 0 ? 1 : -1};
}

#endif
