/* Training a classifier: its options, and the run. */
#ifndef CENN_TOOLS_MODELS_CLASSIFIER_TRAINING_H
#define CENN_TOOLS_MODELS_CLASSIFIER_TRAINING_H

#include "tools/formats/setting.h"
#include "tools/models/classifier/study.h"

typedef struct {
    Model model; /* the caller frees it */
    cenn_classifier_options options;
    /* These options are copied into the two structs above by training_settle. */
    int recipe, loss;
    bool stationary;
    size_t shape[2];   /* zeros for the data's own */
    double validation; /* the share to hold out */
    struct {
        bool team, gain, skip, replicas;
    } given; /* which of these the user set, rather than the recipe */
} TrainingSetup;

/*
 * Initialises the setup to the paper's recipe, and returns the option --recipe. That must come
 * before the other training options in the table.
 */
Option training_start(TrainingSetup *training);

/* Adds the remaining options, except the template size, the layers and the seed. */
void add_training_options(Option table[MAX_OPTIONS], TrainingSetup *training);

/* Adds those three as single values. A sweep has its own options for them, which take lists. */
void add_single_run_options(Option table[MAX_OPTIONS], TrainingSetup *training);

/* Call this after the options are set. It checks them against each other, and derives the rest. */
bool training_settle(TrainingSetup *training, Messages *messages);

/* Fits the model to the data, and moves the images that are held out to the data's end. */
bool training_study(TrainingSetup *training, Dataset *data, Messages *messages);

/* Fails if the template size is even or the model too large. */
bool check_architecture(Model *model, Messages *messages);

/* Checks the architecture, and gives the model new weights, all 0. */
bool training_clear(TrainingSetup *training, Messages *messages);

/* Trains into those weights. `wanted` and `trained` are as for cenn_classifier_train_parts. */
bool training_run(TrainingSetup *training, const Dataset *data, const int *wanted,
                  cenn_part_trained *trained, Messages *messages);

/* Everything that the weights depend on, as checkpoints and shards store it. */
json_t *training_settings(const TrainingSetup *training, const Dataset *data);

/* The reverse of training_settings, except for what comes from the data and for a sweep's lists. */
void training_adopt(TrainingSetup *training, const Document *document, const json_t *settings);

/* The settings that release 0.1.0 derived from the same options. Its `fast` and `best` differed. */
TrainingSetup as_first_released(const TrainingSetup *training);

#endif
