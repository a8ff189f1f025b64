/* The classifier's file. docs/formats.md describes it. */
#ifndef CENN_TOOLS_FORMATS_MODEL_H
#define CENN_TOOLS_FORMATS_MODEL_H

#include <cenn/classifier.h>

enum {
    MAX_MODEL_WEIGHTS = 10000000 /* keeps every model under the size that can be read back */
};

typedef struct {
    cenn_classifier *classifier;
    long long *labels; /* of the classes, ascending */
} Model;

Model model_read(const char *path);
void model_write(const char *path, const Model *model);
void model_free(Model *model);

size_t model_weight_count(const cenn_classifier_spec *spec);

/* The index of `label` among `classes` ascending labels, or −1. */
int class_of(long long label, const long long *labels, int classes);

#endif
