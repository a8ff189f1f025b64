/*
 * Computes a part's decisions, and its steps of gradient descent. If the packed kernels are faster,
 * a lane holds an image in prediction, and a network in training. A mixed team always has an image
 * in each lane.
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
    /* Groups of networks; in prediction each network is one, and a mixed team always is. */
    size_t groups;
    size_t count;      /* the number of images that are loaded */
    cenn_plane images; /* the caller writes the images here, one above the other */
    cenn_plane planes; /* the input, two passing grids, and the outputs that are kept */
    /* Each group's weights in the kernels' order, if that differs from the stored order. */
    cenn_plane networks;
    cenn_plane gradient, stationary_gradient; /* for one group, as a row of vectors */
    cenn_plane decisions;                     /* a row for each image */
    Zones zones;
    cenn_plane features, feature_grads; /* a row for each image */
    /* These four are only for a mixed team in training. */
    cenn_plane image_gradients, readout_gradient;
    Adam of_networks, of_readout;
    int state_bits; /* the caller may set this for prediction; see cenn_classifier_round */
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

/* Prepares to predict `images` images, or FOR_TRAINING. Check the arena afterwards. */
void cenn_part_init(Part *part, Arena *arena, const cenn_classifier_spec *spec, size_t images);

/* Maps the background to 0 and the foreground to 1, in as many rows of pixels as `target` has. */
void cenn_part_rescale(const Part *part, const float *pixels, const cenn_plane *target);

/* Packs the first `count` of the part's `images`. The count is at most part_capacity. */
void cenn_part_load(Part *part, size_t count);

/*
 * Training works on the part's own copy of the networks' weights. These two copy them in and out.
 */
void cenn_part_take_networks(const Part *part, const float *weights);
void cenn_part_return_networks(const Part *part, float *weights);

void cenn_part_decide(const Part *part, const float *weights);

/* Takes one step after cenn_part_decide. It needs a loss gradient for each image that is loaded. */
void cenn_part_descend(Part *part, const LossGradient loss_gradients[], Step step, float *weights);

/* Returns the stack of layers for one group of networks. */
Stack cenn_part_stack(const Part *part, size_t group, const float *weights);

static inline size_t part_capacity(const Part *part)
{
    return part->training && !part->spec->mixed ? 1
                                                : (size_t)(part->group.lanes * part->group.sheets);
}

#endif
