/* The classifier's file. docs/formats.md describes it. */
#ifndef CENN_TOOLS_FORMATS_JSON_MODEL_H
#define CENN_TOOLS_FORMATS_JSON_MODEL_H

#include "solvers/classifier/layout.h"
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
    float *weights;
} Model;

#define MODEL_FORMAT "cenn-classifier"

/* Releases the document. */
Model model_of_document(Document document);
json_t *model_document(const Model *model);

Model model_read(const char *path);
void model_write(const char *path, const Model *model);
void model_free(Model *model);

/* The two halves of a file, which checkpoints and shards hold as well: the architecture, ... */
json_t *model_outline(const Model *model);
Model model_of_outline(const Document *document, const json_t *outline);

/* ... and the weights of one part. */
json_t *model_part(const Model *model, size_t part);
void model_take_part(const Model *model, size_t part, const Document *document,
                     const json_t *object);

#endif
