/*
 * The DT-CNN image classifier of Merkwirth, Bröcker, Wichard and Ogorzałek.
 *
 * A network is a stack of layers, each with its own templates, that all see the image; its decision
 * is the mean of its last output. Each class has an ensemble of networks that tell it from the
 * rest, and the class with the largest average decision wins.
 *
 * Results depend on the seed alone, not on the variant or the number of threads. Structs that start
 * with `size` may grow: always start from their _INIT macro.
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
#define CENN_MAX_IMAGES 1000000000

/* Never changes once made, so threads may share it. */
typedef struct cenn_classifier cenn_classifier;

typedef struct cenn_classifier_spec {
    size_t size;
    size_t rows, cols; /* of an image */
    int classes;       /* 2 or more */
    int ensemble;      /* networks a class */
    int layers;
    int k;
    float slope;
    float background, foreground; /* the pixel values that the networks see as 0 and 1 */
} cenn_classifier_spec;

/* The paper's architecture. Fill in rows, cols and classes. */
#define CENN_CLASSIFIER_SPEC_INIT                                    \
    {                                                                \
        sizeof(cenn_classifier_spec), 0, 0, 0, 8, 10, 5, 0.01F, 0, 1 \
    }

typedef struct cenn_train_options {
    size_t size;
    uint64_t seed;
    int epochs;
    int threads; /* 0: cenn_default_threads() */
    /* The step size falls geometrically, once an epoch, from the first to the last. */
    double first_rate, last_rate;
    /* Multiplies every step: the paper's are too small for the exact gradient of a mean. */
    double gain;
    double margin;       /* ε: a decision this near to its target of ±1 costs nothing */
    double weight_range; /* weights start uniform in ± this */
    cenn_progress *progress;
    void *user;
} cenn_train_options;

/* The paper's recipe. */
#define CENN_TRAIN_OPTIONS_INIT                                                        \
    {                                                                                  \
        sizeof(cenn_train_options), 1, 30, 0, 0.0007, 0.0002, 64, 0.9, 0.1, NULL, NULL \
    }

/*
 * Trains by online gradient descent, several networks at a time. `images` holds `count` images, one
 * after another and row by row, and is not copied. Labels run from 0 to classes − 1, and each must
 * occur. On any error, such as CENN_ERROR_DIVERGED or CENN_ERROR_CANCELLED, *classifier is NULL.
 */
CENN_API cenn_status cenn_classifier_train(const cenn_classifier_spec *spec,
                                           const cenn_train_options *options, const float *images,
                                           const int *labels, size_t count,
                                           cenn_classifier **classifier);

/* Copies `count` weights, in the order of cenn_classifier_weights. */
CENN_API cenn_status cenn_classifier_create(const cenn_classifier_spec *spec, const float *weights,
                                            size_t count, cenn_classifier **classifier);

/* Accepts NULL. */
CENN_API void cenn_classifier_destroy(cenn_classifier *classifier);

/* Owned by the classifier. */
CENN_API const cenn_classifier_spec *cenn_classifier_get_spec(const cenn_classifier *classifier);

/*
 * Owned by the classifier: by class, then network, then layer; in a layer A, B and the bias. The
 * first layer has no A.
 */
CENN_API const float *cenn_classifier_weights(const cenn_classifier *classifier, size_t *count);

/*
 * Gives each image its class in `labels`, the lowest on a tie, and the average decision of every
 * class in `scores` (count × classes). Either may be NULL.
 */
CENN_API cenn_status cenn_classifier_predict(const cenn_classifier *classifier, const float *images,
                                             size_t count, int threads, int *labels, float *scores);

#endif
