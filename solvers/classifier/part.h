/*
 * A part's decisions, and its step of gradient descent. Where lanes pay, prediction has an image in
 * each, and a team in training a network in each, unless it is mixed.
 */
#ifndef CENN_SOLVERS_CLASSIFIER_PART_H
#define CENN_SOLVERS_CLASSIFIER_PART_H

#include "solvers/batch/stack.h"
#include "solvers/classifier/layout.h"
#include "solvers/classifier/mixed.h"
#include "solvers/classifier/zones.h"

typedef struct {
    const cenn_classifier_spec *spec;
    bool training;
    Strips group;
    Ghosts ghosts;
    size_t groups;     /* of networks: in prediction, each is one on its own. A mixed team is one */
    size_t count;      /* of the images that were loaded */
    cenn_plane images; /* for the caller to fill: one above the other */
    cenn_plane planes; /* the input, two for outputs or gradients, and the outputs kept */
    cenn_plane
        networks; /* each group's weights as the kernels take them, where that is not as stored */
    cenn_plane gradient, stationary_gradient; /* of one group, as a row of cells */
    cenn_plane decisions;                     /* a row for each image */
    Zones zones;
    cenn_plane features, feature_grads; /* likewise */
    /* Only for a mixed team in training. */
    cenn_plane image_gradients, readout_gradient;
    Adam of_networks, of_readout;
    int state_bits; /* for the caller to set, in prediction; see cenn_classifier_round */
} Part;

/* A gradient of the loss: `slopes[c]` for the decision `which[c]`, and 0 for the others. */
typedef struct {
    size_t count, *which;
    double *slopes;
} LossGradient;

typedef struct {
    double rate, readout_rate, clip;
} Step;

#define FOR_TRAINING 0

/* To predict so many images, or FOR_TRAINING. False if out of memory. Release it either way. */
bool cenn_part_init(Part *part, const cenn_classifier_spec *spec, size_t images);

void cenn_part_release(Part *part);

/* Maps the background to 0 and the foreground to 1, in as many rows of pixels as `target` has. */
void cenn_part_rescale(const Part *part, const float *pixels, const cenn_plane *target);

/* Takes the first `count` of the part's `images`, which are at most part_capacity. */
void cenn_part_load(Part *part, size_t count);

/* In training, the networks' weights are the part's own from the first of these to the second. */
void cenn_part_take_networks(const Part *part, const float *weights);
void cenn_part_return_networks(const Part *part, float *weights);

void cenn_part_decide(const Part *part, const float *weights);

/* Follows cenn_part_decide, with a gradient for each image that was loaded. */
void cenn_part_descend(Part *part, const LossGradient loss_gradients[], Step step, float *weights);

/* The layers of one group of networks. */
Stack cenn_part_stack(const Part *part, size_t group, const float *weights);

static inline size_t part_capacity(const Part *part)
{
    return part->training && !part->spec->mixed ? 1
                                                : (size_t)(part->group.lanes * part->group.sheets);
}

#endif
