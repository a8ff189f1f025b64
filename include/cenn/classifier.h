/*
 * The DT-CNN image classifier of Merkwirth, Bröcker, Wichard and Ogorzałek.
 *
 * A network is a stack of layers that all see the image. In the paper each class has an ensemble of
 * networks that tell it from the rest, by the mean of their last output. Alternatively the ensemble
 * is of teams: networks that learn together, and share one learned readout that decides on every
 * class. In a mixed team, the networks are the channels of one: each layer sees the outputs of all.
 * Either way the class with the largest average decision wins.
 *
 * Results depend on the seed alone, not on the variant or the number of threads.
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
#define CENN_MIN_BITS 2 /* of cenn_classifier_round */
#define CENN_MAX_BITS 16

/* Never changes once made, so threads may share it. */
typedef struct cenn_classifier cenn_classifier;

typedef struct cenn_classifier_spec {
    size_t size;
    size_t rows, cols; /* of an image */
    int classes;       /* 2 or more */
    int ensemble;      /* networks a class, or teams */
    int layers;
    int k;
    float slope;
    float background, foreground; /* the pixel values that the networks see as 0 and 1 */
    int stationary;               /* 1: all layers of a network share one A, B and bias */
    int team;                     /* networks a team; 0 for the paper's networks */
    int zones; /* a readout weighs zones × zones local averages of each network's output */
    int mixed; /* 1: the team is mixed. It then has 1 to 64 networks, which are not stationary */
} cenn_classifier_spec;

/* The paper's architecture. Fill in rows, cols and classes. */
// clang-format off
#define CENN_CLASSIFIER_SPEC_INIT \
    {sizeof(cenn_classifier_spec), 0, 0, 0, 8, 10, 5, 0.01F, 0, 1, 0, 0, 4, 0}
// clang-format on

/* The cost of a decision f whose target t is +1 or −1. */
typedef enum cenn_loss {
    CENN_LOSS_INSENSITIVE, /* max(0, |t − f| − margin) */
    CENN_LOSS_HINGE,       /* max(0, 1 − t·f − margin) */
    CENN_LOSS_SQUARED      /* (t − f)² / 2 */
} cenn_loss;

/* How the step size gets from the first to the last. */
typedef enum cenn_schedule {
    CENN_SCHEDULE_GEOMETRIC, /* once an epoch */
    CENN_SCHEDULE_LINEAR     /* with every image */
} cenn_schedule;

/*
 * A mixed team takes one step of Adam for every 16 images, and ignores `clip`. Its readout's steps
 * are the others' times `readout_gain` alone, and each of its layers starts within ± weight_range
 * over the root of the layer's count of taps.
 */
typedef struct cenn_classifier_options {
    size_t size;
    int epochs; /* 0: enough to go through `budget` images, but at most 500 */
    uint64_t budget;
    cenn_loss loss;
    double margin; /* ε, from 0 to 1 */
    cenn_schedule schedule;
    double first_rate, last_rate;
    /* Multiplies every step: the paper's are too small for the exact gradient of a mean. */
    double gain;
    /* A readout's steps are the others' times this, over its count of inputs. */
    double readout_gain;
    /* A network's gradient is shortened to this length; 0 for never. Stationary ones want 0.5. */
    double clip;
    double weight_range; /* templates and biases start uniform in ± this */
    double warp;         /* how much images are distorted at random, to 10; 1 suits handwriting */
    /* An image that cost nothing n times running is passed over with odds of skip · n/(n + 1). */
    double skip;
    /*
     * The last `validation` images are not learned from. With `patience`, a network or team stops
     * when its loss on them has not fallen for so many epochs, and goes back to its best weights.
     */
    size_t validation;
    int patience;
    int threads; /* 0: cenn_default_threads() */
    uint64_t seed;
    cenn_progress *progress;
    void *user;
    /*
     * A team learns as this many copies, which share out the images and can each have a thread.
     * They are merged whenever each has had 256. The paper's networks ignore it.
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
    CENN_RECIPE_BEST, /* an ensemble of large ones */
    CENN_RECIPE_MIXED /* an ensemble of deeper, mixed ones */
} cenn_recipe;

/*
 * Sets the architecture and the way of learning. It leaves alone what describes the data, and the
 * seed, threads, callback, validation and patience. A recipe's settings are fixed: a better one
 * gets a new name. CENN_RECIPE_MIXED needs a spec that has the field `mixed`.
 */
CENN_API cenn_status cenn_classifier_recipe(cenn_recipe recipe, cenn_classifier_spec *spec,
                                            cenn_classifier_options *options);

/*
 * Trains by online gradient descent, several networks or teams at a time. `images` holds `count`
 * images, one after another and row by row, and is not copied. Labels run from 0 to classes − 1,
 * and each must occur among those learned from. `options` may be NULL. Each thread allocates a
 * plane for every layer of a network or team. On any error, such as CENN_ERROR_NOT_FINITE,
 * CENN_ERROR_DIVERGED or CENN_ERROR_CANCELLED, *classifier is NULL.
 */
CENN_API cenn_status cenn_classifier_train(const cenn_classifier_spec *spec,
                                           const cenn_classifier_options *options,
                                           const float *images, const int *labels, size_t count,
                                           cenn_classifier **classifier);

/*
 * A part is what trains on its own: a team, or else one of the paper's networks. Gives the count of
 * parts, and of the weights of each. They follow each other in cenn_classifier_get_weights.
 */
CENN_API cenn_status cenn_classifier_parts(const cenn_classifier_spec *spec, size_t *parts,
                                           size_t *weights);

/* Called on the calling thread, with the options' `user`. Nonzero cancels. */
typedef int cenn_part_trained(void *user, size_t part);

/*
 * As cenn_classifier_train, for a job that is spread over machines or kept in checkpoints.
 * `weights` has room for every part. Those whose entry in `wanted` is not 0 are trained into it, or
 * all if that is NULL, and the rest are left alone. A part's weights do not depend on which others
 * are trained. `trained`, unless NULL, is told of each part once its weights are final and may be
 * read.
 */
CENN_API cenn_status cenn_classifier_train_parts(const cenn_classifier_spec *spec,
                                                 const cenn_classifier_options *options,
                                                 const float *images, const int *labels,
                                                 size_t count, const int *wanted,
                                                 cenn_part_trained *trained, float *weights);

/*
 * Copies `count` finite weights, in the order of cenn_classifier_get_weights. Another count is
 * CENN_ERROR_SHAPE.
 */
CENN_API cenn_status cenn_classifier_create(const cenn_classifier_spec *spec, const float *weights,
                                            size_t count, cenn_classifier **classifier);

/*
 * Makes a copy that predicts as if it had fewer bits, by rounding within the float arithmetic. A
 * count of 0 leaves that part as it is.
 *
 * weight_bits  Each layer's A and B together, and each readout, become signed integers of so many
 *              bits, times the least power of two at which they fit. The biases stay as they are.
 * state_bits   The input and every layer's output are clamped to ±1, and rounded to multiples of
 *              1 / (2^(bits − 1) − 1). The copy's spec and weights do not record this.
 */
CENN_API cenn_status cenn_classifier_round(const cenn_classifier *classifier, int weight_bits,
                                           int state_bits, cenn_classifier **rounded);

/* Accepts NULL. */
CENN_API void cenn_classifier_destroy(cenn_classifier *classifier);

/* Owned by the classifier. */
CENN_API const cenn_classifier_spec *cenn_classifier_get_spec(const cenn_classifier *classifier);

/*
 * Owned by the classifier. The paper's networks go by class. A team is its networks and then its
 * readout, by class, network, and zone row by row. A network goes by layer: A, B and the bias. Its
 * first layer has no A; a stationary network is one layer with all three. In a mixed team, A is a
 * template for each of the team's networks.
 */
CENN_API const float *cenn_classifier_get_weights(const cenn_classifier *classifier, size_t *count);

/*
 * Gives each image its class in `labels`, the lowest on a tie, and the average decision of every
 * class in `scores` (count × classes). Either may be NULL, and after an error both are undefined.
 * CENN_ERROR_DIVERGED means that a decision overflowed.
 */
CENN_API cenn_status cenn_classifier_predict(const cenn_classifier *classifier, const float *images,
                                             size_t count, int threads, int *labels, float *scores);

#endif
