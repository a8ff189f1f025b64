#include "tools/formats/model.h"

#include <cenn/kernels.h>
#include <float.h>
#include <stdlib.h>

#include "tools/formats/document.h"
#include "tools/formats/error.h"

#define FORMAT "cenn-classifier"

enum {
    VERSION = 1
};

size_t model_weight_count(const cenn_classifier_spec *spec)
{
    const size_t taps = (size_t)spec->k * (size_t)spec->k;
    return (size_t)spec->classes * (size_t)spec->ensemble *
           ((size_t)spec->layers * (2 * taps + 1) - taps);
}

static json_t *take_template(const float **weights, int k)
{
    const float *taps = *weights;
    *weights += (ptrdiff_t)k * k;
    return document_of_floats(taps, (size_t)k, (size_t)k);
}

static json_t *take_network(const float **weights, const cenn_classifier_spec *spec)
{
    json_t *layers = json_array();
    for (int t = 0; t < spec->layers; t++) {
        json_t *a = t > 0 ? take_template(weights, spec->k) : NULL;
        json_t *b = take_template(weights, spec->k);
        document_append(layers, json_pack("{s:o*, s:o, s:f}", "A", a, "B", b, "b", *(*weights)++));
    }
    return layers;
}

void model_write(const char *path, const Model *model)
{
    const cenn_classifier_spec *spec = cenn_classifier_get_spec(model->classifier);
    const float *weights = cenn_classifier_weights(model->classifier, NULL);
    json_t *classes = json_array();
    for (int c = 0; c < spec->classes; c++) {
        json_t *networks = json_array();
        for (int member = 0; member < spec->ensemble; member++)
            document_append(networks, take_network(&weights, spec));
        document_append(classes, json_pack("{s:I, s:o}", "label", (json_int_t)model->labels[c],
                                           "networks", networks));
    }
    document_write(path,
                   json_pack("{s:s, s:i, s:i, s:i, s:i, s:i, s:i, s:f, s:f, s:f, s:o}", "format",
                             FORMAT, "version", VERSION, "rows", (int)spec->rows, "cols",
                             (int)spec->cols, "kernel", spec->k, "layers", spec->layers, "ensemble",
                             spec->ensemble, "slope", spec->slope, "background", spec->background,
                             "foreground", spec->foreground, "classes", classes),
                   FLT_DECIMAL_DIG);
}

static void put_template(const Document *document, const json_t *layer, const char *key, size_t k,
                         float **weights)
{
    document_floats(document, layer, key, k, k, *weights);
    *weights += k * k;
}

static void put_network(const Document *document, const json_t *network,
                        const cenn_classifier_spec *spec, float **weights)
{
    document_array(document, network, (size_t)spec->layers, "layers");
    for (size_t t = 0; t < (size_t)spec->layers; t++) {
        const json_t *layer = json_array_get(network, t);
        if (t > 0)
            put_template(document, layer, "A", (size_t)spec->k, weights);
        put_template(document, layer, "B", (size_t)spec->k, weights);
        *(*weights)++ = document_float(document, layer, "b");
    }
}

static cenn_classifier_spec read_spec(const Document *document)
{
    const json_t *root = document->root;
    cenn_classifier_spec spec = CENN_CLASSIFIER_SPEC_INIT;
    spec.rows = (size_t)document_integer(document, root, "rows", 1, CENN_MAX_IMAGE_SIDE);
    spec.cols = (size_t)document_integer(document, root, "cols", 1, CENN_MAX_IMAGE_SIDE);
    spec.k = (int)document_integer(document, root, "kernel", 1, CENN_MAX_K);
    spec.layers = (int)document_integer(document, root, "layers", 1, CENN_MAX_LAYERS);
    spec.ensemble = (int)document_integer(document, root, "ensemble", 1, CENN_MAX_ENSEMBLE);
    spec.slope = document_float(document, root, "slope");
    spec.background = document_float(document, root, "background");
    spec.foreground = document_float(document, root, "foreground");
    const size_t classes = json_array_size(json_object_get(root, "classes"));
    if (classes < 2 || classes > CENN_MAX_CLASSES)
        fail("%s: damaged: \"classes\" must be a list of 2 to %d", document->path,
             CENN_MAX_CLASSES);
    spec.classes = (int)classes;
    if (model_weight_count(&spec) > MAX_MODEL_WEIGHTS)
        fail("%s: more than the limit of %d weights", document->path, MAX_MODEL_WEIGHTS);
    return spec;
}

Model model_read(const char *path)
{
    const Document document = document_read(path, FORMAT, VERSION);
    const cenn_classifier_spec spec = read_spec(&document);
    const size_t count = model_weight_count(&spec);
    float *const weights = allocate(count, sizeof *weights), *next = weights;
    Model model = {.labels = allocate((size_t)spec.classes, sizeof *model.labels)};
    for (size_t c = 0; c < (size_t)spec.classes; c++) {
        const json_t *entry = json_array_get(json_object_get(document.root, "classes"), c);
        model.labels[c] = document_integer(&document, entry, "label",
                                           c ? model.labels[c - 1] + 1 : -(1LL << 53), 1LL << 53);
        const json_t *networks = document_array(&document, json_object_get(entry, "networks"),
                                                (size_t)spec.ensemble, "networks");
        for (size_t member = 0; member < (size_t)spec.ensemble; member++)
            put_network(&document, json_array_get(networks, member), &spec, &next);
    }
    const cenn_status status = cenn_classifier_create(&spec, weights, count, &model.classifier);
    if (status == CENN_ERROR_ARGUMENT)
        fail("%s: damaged: \"kernel\" must be odd, \"slope\" 0 or more, and \"background\" other "
             "than \"foreground\"",
             document.path);
    if (status)
        fail("%s: %s", document.path, cenn_status_message(status));
    free(weights);
    json_decref(document.root);
    return model;
}

void model_free(Model *model)
{
    cenn_classifier_destroy(model->classifier);
    free(model->labels);
}

int class_of(long long label, const long long *labels, int classes)
{
    for (int c = 0; c < classes; c++)
        if (labels[c] == label)
            return c;
    return -1;
}
