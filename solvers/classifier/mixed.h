/*
 * A mixed team is one network with channels. Its lanes hold images, in training too, so it learns
 * from several at a time. It does so by Adam, as plain steps leave its deeper layers behind.
 */
#ifndef CENN_SOLVERS_CLASSIFIER_MIXED_H
#define CENN_SOLVERS_CLASSIFIER_MIXED_H

#include "solvers/classifier/basis.h"
#include "solvers/classifier/layout.h"

enum {
    MIXED_BATCH = MAX_LANES /* images a step, with every variant */
};

/* A model stores its weights by network, and the kernels take them by layer. */
void cenn_mixed_gather(const cenn_classifier_spec *spec, const float *by_network, float *by_layer);
void cenn_mixed_scatter(const cenn_classifier_spec *spec, const float *by_layer, float *by_network);

/* The running means of Kingma and Ba's method, for a row of weights. */
typedef struct {
    cenn_plane means;                      /* two rows: of the gradients, and of their squares */
    double gradient_weight, square_weight; /* what those would be, had every gradient been 1 */
} Adam;

static inline Adam adam_for(size_t count)
{
    return (Adam){.means = allocate_matrix(2, count)};
}

void cenn_adam_step(Adam *adam, double rate, const float *gradient, float *weights);

#endif
