#include "tools/formats/json/model.h"

#include <cenn/kernels.h>
#include <float.h>
#include <stdlib.h>

#include "solvers/classifier/model.h"
#include "tools/formats/error.h"
#include "tools/formats/json/label.h"

enum {
    VERSION = 1
};

static size_t stored_layers(const cenn_classifier_spec *spec)
{
    return spec->stationary ? 1 : (size_t)spec->layers;
}

static json_t *network_of(const float *weights, const cenn_classifier_spec *spec)
{
    const size_t k = (size_t)spec->k;
    json_t *layers = json_array();
    for (int t = 0; t < (int)stored_layers(spec); t++) {
        json_t *a = t >= first_layer_with(stored_order(spec), PIECE_A)
                        ? document_of_floats(weights + weight_offset(spec, t, PIECE_A), k, k)
                        : NULL;
        json_t *b = document_of_floats(weights + weight_offset(spec, t, PIECE_B), k, k);
        document_append(layers, json_pack("{s:o*, s:o, s:f}", "A", a, "B", b, "b",
                                          weights[weight_offset(spec, t, PIECE_BIAS)]));
    }
    return layers;
}

static void take_network(float *weights, const cenn_classifier_spec *spec, const Document *document,
                         const json_t *network)
{
    const size_t k = (size_t)spec->k;
    document_array(document, network, stored_layers(spec), "layers");
    for (int t = 0; t < (int)stored_layers(spec); t++) {
        const json_t *layer = json_array_get(network, (size_t)t);
        if (t >= first_layer_with(stored_order(spec), PIECE_A))
            document_floats(document, layer, "A", k, k, weights + weight_offset(spec, t, PIECE_A));
        document_floats(document, layer, "B", k, k, weights + weight_offset(spec, t, PIECE_B));
        weights[weight_offset(spec, t, PIECE_BIAS)] = document_float(document, layer, "b");
    }
}

json_t *model_part(const Model *model, size_t part)
{
    const cenn_classifier_spec *spec = &model->spec;
    const float *weights = model->weights + part * weights_per_part(spec);
    json_t *networks = json_array();
    for (size_t n = 0; n < networks_per_part(spec); n++)
        document_append(networks, network_of(weights + n * weights_per_network(spec), spec));
    json_t *readout = spec->team ? document_of_floats(weights + readout_offset(spec),
                                                      (size_t)spec->classes, feature_count(spec))
                                 : NULL;
    return allocated(json_pack("{s:o, s:o*}", "networks", networks, "readout", readout));
}

void model_take_part(const Model *model, size_t part, const Document *document,
                     const json_t *object)
{
    const cenn_classifier_spec *spec = &model->spec;
    float *weights = model->weights + part * weights_per_part(spec);
    const json_t *networks = document_array(document, json_object_get(object, "networks"),
                                            networks_per_part(spec), "networks");
    for (size_t n = 0; n < networks_per_part(spec); n++)
        take_network(weights + n * weights_per_network(spec), spec, document,
                     json_array_get(networks, n));
    if (spec->team)
        document_floats(document, object, "readout", (size_t)spec->classes, feature_count(spec),
                        weights + readout_offset(spec));
}

json_t *model_outline(const Model *model)
{
    const cenn_classifier_spec *s = &model->spec;
    return allocated(json_pack(
        "{s:s, s:i, s:i, s:i, s:i, s:i, s:i, s:i, s:i, s:b, s:f, s:f, s:f, s:f, s:O}", "format",
        MODEL_FORMAT, "version", VERSION, "rows", (int)s->rows, "cols", (int)s->cols, "kernel",
        s->k, "layers", s->layers, "ensemble", s->ensemble, "team", s->team, "zones", s->zones,
        "stationary", s->stationary, "slope", s->slope, "background", s->background, "foreground",
        s->foreground, "extent", model->extent, "labels", model->labels));
}

static json_t *read_labels(const Document *document, const json_t *outline)
{
    json_t *labels = json_object_get(outline, "labels");
    const size_t count = json_array_size(labels);
    bool sound = 2 <= count && count <= CENN_MAX_CLASSES;
    for (size_t c = 0; c < count && sound; c++)
        sound =
            is_label(json_array_get(labels, c)) &&
            (c == 0 || label_compare(json_array_get(labels, c - 1), json_array_get(labels, c)) < 0);
    if (!sound)
        fail("%s: damaged: \"labels\" must be 2 to %d whole numbers or words, ascending",
             document->path, CENN_MAX_CLASSES);
    return labels;
}

Model model_of_outline(const Document *document, const json_t *outline)
{
    Model model = {.labels = read_labels(document, outline),
                   .extent = document_float(document, outline, "extent")};
    cenn_classifier_spec spec = CENN_CLASSIFIER_SPEC_INIT;
    spec.classes = (int)json_array_size(model.labels);
    spec.rows = (size_t)document_integer(document, outline, "rows", 1, CENN_MAX_IMAGE_SIDE);
    spec.cols = (size_t)document_integer(document, outline, "cols", 1, CENN_MAX_IMAGE_SIDE);
    spec.k = (int)document_integer(document, outline, "kernel", 1, CENN_MAX_K);
    spec.layers = (int)document_integer(document, outline, "layers", 1, CENN_MAX_LAYERS);
    spec.ensemble = (int)document_integer(document, outline, "ensemble", 1, CENN_MAX_ENSEMBLE);
    spec.team = (int)document_integer(document, outline, "team", 0, CENN_MAX_TEAM);
    spec.zones = (int)document_integer(document, outline, "zones", 1, CENN_MAX_ZONES);
    spec.stationary = document_flag(document, outline, "stationary");
    spec.slope = document_float(document, outline, "slope");
    spec.background = document_float(document, outline, "background");
    spec.foreground = document_float(document, outline, "foreground");
    if (!cenn_classifier_adopt_spec(&model.spec, &spec) || model.extent <= 0 || model.extent > 1)
        fail("%s: damaged: \"kernel\" must be odd, \"slope\" 0 or more, \"extent\" a share, and "
             "\"background\" other than \"foreground\"",
             document->path);
    if (weight_count(&spec) > MAX_MODEL_WEIGHTS)
        fail("%s: more than the limit of %d weights", document->path, MAX_MODEL_WEIGHTS);
    model.weights = allocate(weight_count(&spec), sizeof *model.weights);
    json_incref(model.labels);
    return model;
}

json_t *model_document(const Model *model)
{
    json_t *root = model_outline(model), *parts = json_array();
    for (size_t part = 0; part < part_count(&model->spec); part++)
        document_append(parts, model_part(model, part));
    if (model->columns)
        document_set(root, "columns", json_incref(model->columns));
    document_set(root, "parts", parts);
    if (model->temperature > 0)
        document_set(root, "temperature", json_real(model->temperature));
    return root;
}

void model_write(const char *path, const Model *model)
{
    document_write(path, model_document(model), FLT_DECIMAL_DIG);
}

static void release_model(void *model)
{
    model_free(model);
}

Model model_of_document(Document document)
{
    const json_t *root = guard(document.root, document_release);
    document_check(&document, MODEL_FORMAT, VERSION);
    Model model = model_of_outline(&document, root);
    guard(&model, release_model);
    model.columns = document_columns(&document, root, model.spec.rows * model.spec.cols);
    const json_t *parts =
        document_array(&document, json_object_get(root, "parts"), part_count(&model.spec), "parts");
    for (size_t part = 0; part < part_count(&model.spec); part++)
        model_take_part(&model, part, &document, json_array_get(parts, part));
    if (json_object_get(root, "temperature")) {
        model.temperature = document_float(&document, root, "temperature");
        if (model.temperature <= 0)
            fail("%s: damaged: \"temperature\" must be above 0", document.path);
    }
    unguard(&model);
    unguard(root);
    json_decref(document.root);
    return model;
}

Model model_read(const char *path)
{
    return model_of_document(document_load(path, MODEL_FORMAT));
}

void model_free(Model *model)
{
    free(model->weights);
    json_decref(model->labels);
    json_decref(model->columns);
}
