/* What `train` and `sweep` are both asked, and the data that it names. */
#ifndef CENN_TOOLS_OPTIONS_TRAINING_OPTIONS_H
#define CENN_TOOLS_OPTIONS_TRAINING_OPTIONS_H

#include "tools/cenn/options/data_options.h"
#include "tools/formats/json/model.h"

typedef struct {
    size_t index, count;
} Shard;

typedef struct {
    DataSource data_source, test_source;
    const char *output, *shape, *shard_text;
    int recipe, loss;
    double validation;
    bool stationary, resume, json;
    Model model; /* without weights */
    cenn_classifier_options options;
    /* From load_training: */
    Shard shard;
    Dataset data, test; /* the validation images end the data */
} Training;

/* All but the template size, the layers, the seed and the output. */
void add_training_options(Option table[MAX_OPTIONS], Training *training);

/* The template size, the layers and the seed, where they are not lists. */
void add_single_run_options(Option table[MAX_OPTIONS], Training *training);

/* Once the options are set: checks them together, and derives the rest. */
void settle_training(Training *training);

/* That, and the reading. Faults in any of the files show here, before the long part. */
void load_training(Training *training);

/* Fails if the template size is even or the model too large. */
void check_architecture(const cenn_classifier_spec *spec);

/* Everything that the weights depend on. */
json_t *training_settings(const Training *training);

static inline bool is_in_shard(Shard shard, size_t piece)
{
    return (piece + 1) % shard.count == shard.index % shard.count;
}

void training_free(Training *training);

#endif
