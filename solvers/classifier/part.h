/* A part's decisions on one image, and its step of gradient descent. */
#ifndef CENN_SOLVERS_CLASSIFIER_PART_H
#define CENN_SOLVERS_CLASSIFIER_PART_H

#include "solvers/classifier/basis.h"
#include "solvers/classifier/network.h"

typedef struct {
    Workspace workspace;
    float *decisions;
    cenn_plane gradient; /* of one network, in one row */
    /* For a team. The matrices have `zones` rows a network. */
    LinearBasis down, across;
    cenn_plane bands, features, feature_grads;
} Part;

/* A gradient of the loss: `slopes[c]` for the decision `which[c]`, and 0 for the others. */
typedef struct {
    size_t count, *which;
    double *slopes;
} LossGradient;

typedef struct {
    double rate, readout_rate, clip;
} Step;

/* False if out of memory. Release it either way. */
bool cenn_part_init(Part *part, const cenn_classifier_spec *spec, bool training);

void cenn_part_release(Part *part);

/* Sets the decisions for the workspace's input. */
void cenn_part_decide(Part *part, const float *weights);

/* Follows cenn_part_decide. */
void cenn_part_descend(Part *part, const LossGradient *loss_gradient, Step step, float *weights);

#endif
