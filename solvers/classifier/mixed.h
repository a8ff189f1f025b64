/*
 * A mixed team is one network with channels. Its lanes hold images even in training, so it learns
 * from several images at a time. It uses Adam, as plain gradient descent trains its deeper layers
 * too slowly.
 */
#ifndef CENN_SOLVERS_CLASSIFIER_MIXED_H
#define CENN_SOLVERS_CLASSIFIER_MIXED_H

#include "solvers/classifier/basis.h"
#include "solvers/classifier/layout.h"

enum {
    MIXED_BATCH = MAX_LANES /* the images in one step, whatever the variant */
};

/* These reorder weights. A model stores them network by network, and the kernels layer by layer. */
void cenn_mixed_gather(const cenn_classifier_spec *spec, const float *by_network, float *by_layer);
void cenn_mixed_scatter(const cenn_classifier_spec *spec, const float *by_layer, float *by_network);

/* The state of Adam (Kingma and Ba), for a row of weights. */
typedef struct {
    cenn_plane means; /* two rows: the running means of the gradients, and of their squares */
    double gradient_weight, square_weight; /* the means' bias corrections */
} Adam;

void cenn_adam_step(Adam *adam, double rate, const float *gradient, float *weights);

#endif
