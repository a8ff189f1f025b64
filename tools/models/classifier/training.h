/* Training a classifier: its options, and the run. */
#ifndef CENN_TOOLS_MODELS_CLASSIFIER_TRAINING_H
#define CENN_TOOLS_MODELS_CLASSIFIER_TRAINING_H

#include "tools/formats/setting.h"
#include "tools/models/classifier/study.h"

typedef struct {
    Model model; /* the caller frees it */
    cenn_classifier_options options;
    /* Options that reach those two in training_settle. */
    int recipe, loss;
    bool stationary;
    size_t shape[2];   /* zeros for the data's own */
    double validation; /* the share to hold out */
    struct {
        bool team, gain, skip, replicas;
    } given; /* and not left to the recipe */
} Trainer;

/* Sets the paper's recipe. The option for another must come before all that change a recipe. */
Option training_start(Trainer *training);

/* All other options but the template size, the layers and the seed. */
void add_training_options(Option table[MAX_OPTIONS], Trainer *training);

/* Those three, where they are not lists. */
void add_single_run_options(Option table[MAX_OPTIONS], Trainer *training);

/* Once the options are set: checks them together, and derives the rest. */
bool training_settle(Trainer *training, Messages *messages);

/* Fits the model to the data, and moves the images that are held out to the data's end. */
bool training_study(Trainer *training, Dataset *data, Messages *messages);

/* Fails if the template size is even or the model too large. */
bool check_architecture(Model *model, Messages *messages);

/* That check, and new weights of 0. */
bool training_clear(Trainer *training, Messages *messages);

/* Trains into those weights. `wanted` and `trained` are as for cenn_classifier_train_parts. */
bool training_run(Trainer *training, const Dataset *data, const int *wanted,
                  cenn_part_trained *trained, Messages *messages);

/* Everything that the weights depend on, as checkpoints and shards store it. */
json_t *training_settings(const Trainer *training, const Dataset *data);

/* The reverse, for all that does not come from the data. A sweep's lists are passed over. */
void training_adopt(Trainer *training, const Document *document, const json_t *settings);

/* What 0.1.0 made of the same options. Its recipes `fast` and `best` had other settings. */
Trainer as_first_released(const Trainer *training);

#endif
