/*
 * A classifier, and its file, which docs/formats.md describes. A model consists of parts that are
 * trained independently: each is one team, or one network if there are no teams.
 */
#ifndef CENN_TOOLS_MODELS_CLASSIFIER_MODEL_H
#define CENN_TOOLS_MODELS_CLASSIFIER_MODEL_H

#include <cenn/classifier.h>

#include "tools/formats/json/document.h"

enum {
    MAX_MODEL_WEIGHTS = 10000000 /* keeps every model under the size that can be read back */
};

typedef struct {
    cenn_classifier_spec spec;
    json_t *labels;    /* of the classes, ascending */
    json_t *columns;   /* the names of the pixels in the training table, or NULL */
    float extent;      /* the share of an image that the ink usually spans */
    float temperature; /* of the softmax that makes scores probabilities; 0 if none was fitted */
    float *weights;    /* in the order of cenn_classifier_get_weights */
    size_t parts, part_weights;  /* as cenn_classifier_parts counts them */
    int weight_bits, state_bits; /* to predict with, as for cenn_classifier_round; never stored */
} Model;

typedef struct {
    float *a; /* NULL in the first layer, unless the network is stationary */
    float *b, *bias;
} LayerWeights;

#define MODEL_FORMAT "cenn-classifier"

static inline size_t networks_per_part(const cenn_classifier_spec *spec)
{
    return spec->team ? (size_t)spec->team : 1;
}

/* In a mixed team, a network's A has a template for each network's output. */
static inline size_t templates_in_a(const cenn_classifier_spec *spec)
{
    return spec->mixed ? (size_t)spec->team : 1;
}

LayerWeights model_layer(const Model *model, size_t part, size_t network, int layer);

/* Sets `parts` and `part_weights`. The spec must be complete. */
cenn_status model_count_weights(Model *model);

/* Stores each image's class in `classes`, and its row of scores in `scores`. Either may be NULL. */
bool model_predict(const Model *model, const float *images, size_t count, int threads, int *classes,
                   float *scores, Messages *messages);

/*
 * Releases the document. Every function here that returns a Model needs model_free, even on
 * failure.
 */
Model model_of_document(Document document);
json_t *model_document(const Model *model);

Model model_read(const char *path, Messages *messages);
bool model_write(const char *path, const Model *model, Messages *messages);
void model_free(Model *model);

/* The outline is a model file without its weights. Checkpoints and shards hold one too. */
json_t *model_outline(const Model *model);
Model model_of_outline(const Document *document, const json_t *outline);

/* These convert the weights of one part to JSON, and back. */
json_t *model_part(const Model *model, size_t part);
void model_take_part(const Model *model, size_t part, const Document *document,
                     const json_t *object);

#endif
