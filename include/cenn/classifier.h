/*
 * The discrete-time CNN image classifier of Merkwirth, Bröcker, Wichard and Ogorzałek.
 *
 * A network is a stack of layers that all see the image. In the paper, each class has an ensemble
 * of networks that tell it from the other classes, and a network's decision is the mean of its last
 * output. Alternatively, the ensemble consists of teams. A team is a set of networks that are
 * trained together, under one linear readout that gives a decision for every class. In a mixed
 * team, the networks are the channels of one network, so each layer sees the outputs of all of
 * them. In every case, the class with the largest average decision wins.
 *
 * Results depend on the seed, but not on the variant or the number of threads.
 */
#ifndef CENN_CLASSIFIER_H
#define CENN_CLASSIFIER_H

#include <stddef.h>
#include <stdint.h>

#include "base.h"

#define CENN_MAX_IMAGE_SIDE 4096
#define CENN_MAX_CLASSES 4096
#define CENN_MAX_ENSEMBLE 1024
#define CENN_MAX_LAYERS 256
#define CENN_MAX_TEAM 1024
#define CENN_MAX_REPLICAS 64
#define CENN_MAX_ZONES 64
#define CENN_MAX_IMAGES 1000000000
#define CENN_MIN_BITS 2 /* the range of bits in cenn_classifier_round */
#define CENN_MAX_BITS 16

/* A trained classifier. It never changes, so threads may share it. */
typedef struct cenn_classifier cenn_classifier;

typedef struct cenn_classifier_spec {
    size_t size;
    size_t rows, cols; /* of an image */
    int classes;       /* 2 or more */
    int ensemble;      /* the number of networks for each class, or of teams */
    int layers;
    int k;
    float slope;
    float background, foreground; /* the pixel values that the networks see as 0 and 1 */
    int stationary;               /* 1: all layers of a network share one A, B and bias */
    int team;                     /* the networks in each team; 0 for the paper's networks */
    int zones; /* a readout weighs zones × zones local averages of each network's output */
    int mixed; /* 1 for mixed teams, which have 1 to 64 networks and cannot be stationary */
} cenn_classifier_spec;

/* The paper's architecture. Fill in rows, cols and classes. */
// clang-format off
#define CENN_CLASSIFIER_SPEC_INIT \
    {sizeof(cenn_classifier_spec), 0, 0, 0, 8, 10, 5, 0.01F, 0, 1, 0, 0, 4, 0}
// clang-format on

/* The loss of a decision f whose target t is +1 or −1. */
typedef enum cenn_loss {
    CENN_LOSS_INSENSITIVE, /* max(0, |t − f| − margin) */
    CENN_LOSS_HINGE,       /* max(0, 1 − t·f − margin) */
    CENN_LOSS_SQUARED      /* (t − f)² / 2 */
} cenn_loss;

/* How the learning rate falls from `first_rate` to `last_rate`. */
typedef enum cenn_schedule {
    CENN_SCHEDULE_GEOMETRIC, /* changes once in each epoch */
    CENN_SCHEDULE_LINEAR     /* changes with every image */
} cenn_schedule;

/*
 * How a classifier is trained. A mixed team differs in four ways: it takes one step of Adam for
 * every 16 images, it ignores `clip`, its readout's rate is not divided by the number of inputs,
 * and each layer starts within ±weight_range / √(the layer's number of taps).
 */
typedef struct cenn_classifier_options {
    size_t size;
    int epochs; /* 0 means enough epochs to see `budget` images, but at most 500 */
    uint64_t budget;
    cenn_loss loss;
    double margin; /* ε, from 0 to 1 */
    cenn_schedule schedule;
    double first_rate, last_rate;
    /* Multiplies the learning rate. The paper's rates are too small for a mean's exact gradient. */
    double gain;
    /* The readout's learning rate is the networks' times this, divided by its number of inputs. */
    double readout_gain;
    /* Limits the norm of a network's gradient, unless it is 0. 0.5 suits stationary networks. */
    double clip;
    double weight_range; /* templates and biases start uniformly distributed within ± this */
    double warp;         /* the strength of random distortions, 0 to 10; 1 suits handwriting */
    /* An image that had no loss n times in a row is skipped with probability skip · n/(n + 1). */
    double skip;
    /*
     * The last `validation` images are held out of training. A network or team stops when its loss
     * on them has not fallen for `patience` epochs, unless that is 0, and keeps its best weights.
     */
    size_t validation;
    int patience;
    int threads; /* 0 means cenn_default_threads() */
    uint64_t seed;
    cenn_progress *progress;
    void *user;
    /*
     * A team is trained as this many copies, which divide the images and can each use a thread. The
     * copies are merged after every 256 images each. The paper's networks ignore this setting.
     */
    int replicas;
} cenn_classifier_options;

/* The paper's recipe. */
// clang-format off
#define CENN_CLASSIFIER_OPTIONS_INIT \
    {sizeof(cenn_classifier_options), 30, 0, CENN_LOSS_INSENSITIVE, 0.9, \
     CENN_SCHEDULE_GEOMETRIC, 0.0007, 0.0002, 64, 1, 0, 0.1, 0, 0, 0, 0, 0, 1, NULL, NULL, 1}
// clang-format on

typedef enum cenn_recipe {
    CENN_RECIPE_PAPER,
    CENN_RECIPE_FAST, /* one small team */
    CENN_RECIPE_BEST, /* an ensemble of large teams */
    CENN_RECIPE_MIXED /* an ensemble of deeper, mixed teams */
} cenn_recipe;

/*
 * Sets the architecture and the training options to a recipe's. It keeps the fields that describe
 * the data, and the seed, threads, callback, validation and patience. A released recipe never
 * changes; a better one gets a new name. CENN_RECIPE_MIXED needs a spec with the field `mixed`.
 */
CENN_API cenn_status cenn_classifier_recipe(cenn_recipe recipe, cenn_classifier_spec *spec,
                                            cenn_classifier_options *options);

/*
 * Trains a classifier by stochastic gradient descent, several networks or teams at a time. `images`
 * holds `count` images, one after another and row by row, and is not copied. Labels run from 0 to
 * classes − 1, and each must occur among the images that are not held out. `options` may be NULL.
 * Each thread allocates a plane for every layer of a network or team. After any error, such as
 * CENN_ERROR_NOT_FINITE, CENN_ERROR_DIVERGED or CENN_ERROR_CANCELLED, *classifier is NULL.
 */
CENN_API cenn_status cenn_classifier_train(const cenn_classifier_spec *spec,
                                           const cenn_classifier_options *options,
                                           const float *images, const int *labels, size_t count,
                                           cenn_classifier **classifier);

/*
 * Computes the number of parts, and the number of weights in each. A part is the unit that is
 * trained independently: a team, or one of the paper's networks. cenn_classifier_get_weights
 * returns the parts one after another.
 */
CENN_API cenn_status cenn_classifier_parts(const cenn_classifier_spec *spec, size_t *parts,
                                           size_t *weights);

/* Reports a finished part on the calling thread, with the options' `user`. Nonzero cancels. */
typedef int cenn_part_trained(void *user, size_t part);

/*
 * Like cenn_classifier_train, but trains chosen parts, so that a job can be spread over machines or
 * checkpointed. `weights` has room for every part. The parts whose entry in `wanted` is not 0 are
 * trained into it, or all parts if `wanted` is NULL, and the rest is left unchanged. A part's
 * weights do not depend on which other parts are trained. `trained`, unless NULL, is called for
 * each part as soon as its weights are final and may be read.
 */
CENN_API cenn_status cenn_classifier_train_parts(const cenn_classifier_spec *spec,
                                                 const cenn_classifier_options *options,
                                                 const float *images, const int *labels,
                                                 size_t count, const int *wanted,
                                                 cenn_part_trained *trained, float *weights);

/*
 * Creates a classifier from a copy of `count` finite weights, in the order of
 * cenn_classifier_get_weights. A count that does not match the spec is CENN_ERROR_SHAPE.
 */
CENN_API cenn_status cenn_classifier_create(const cenn_classifier_spec *spec, const float *weights,
                                            size_t count, cenn_classifier **classifier);

/*
 * Creates a copy that predicts as if it had fewer bits, by rounding within the float arithmetic. If
 * either number of bits is 0, those values are not rounded.
 *
 * weight_bits Each layer's A and B together, and each readout, become signed integers of this many
 *             bits, times the smallest power of two at which they fit. Biases are not rounded.
 * state_bits  The input and every layer's output are clamped to ±1, and rounded to multiples of
 *             1 / (2^(bits − 1) − 1). The copy's spec and weights do not record this.
 */
CENN_API cenn_status cenn_classifier_round(const cenn_classifier *classifier, int weight_bits,
                                           int state_bits, cenn_classifier **rounded);

/* Frees a classifier. NULL is ignored. */
CENN_API void cenn_classifier_destroy(cenn_classifier *classifier);

/* Returns the spec, which the classifier owns. */
CENN_API const cenn_classifier_spec *cenn_classifier_get_spec(const cenn_classifier *classifier);

/*
 * Returns the weights, which the classifier owns, and sets *count to their number. The paper's
 * networks are ordered by class. A team stores its networks and then its readout, which is indexed
 * by class, network, zone row and zone column. A network stores A, B and the bias of each layer in
 * turn, except that its first layer has no A. A stationary network stores one layer, with all
 * three. In a mixed team, A has a template for each of the team's networks.
 */
CENN_API const float *cenn_classifier_get_weights(const cenn_classifier *classifier, size_t *count);

/*
 * Classifies `count` images. `labels` gets each image's class, the lowest on a tie, and `scores`
 * gets the average decision for every class (count × classes). Either may be NULL, and after an
 * error both are undefined. CENN_ERROR_DIVERGED means that a decision overflowed.
 */
CENN_API cenn_status cenn_classifier_predict(const cenn_classifier *classifier, const float *images,
                                             size_t count, int threads, int *labels, float *scores);

#endif
