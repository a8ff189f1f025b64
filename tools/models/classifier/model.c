#include "tools/models/classifier/model.h"

#include <cenn/kernels.h>
#include <float.h>
#include <stdlib.h>

#include "tools/formats/json/label.h"

/* Only a mixed team needs version 2, so every other model still opens in earlier releases. */
static int version_for(bool mixed)
{
    return mixed ? 2 : 1;
}

static bool is_mixed(const json_t *outline)
{
    return json_is_true(json_object_get(outline, "mixed"));
}

static int stored_layers(const cenn_classifier_spec *spec)
{
    return spec->stationary ? 1 : spec->layers;
}

static bool has_a(const cenn_classifier_spec *spec, int layer)
{
    return layer > 0 || spec->stationary;
}

LayerWeights model_layer(const Model *model, size_t part, size_t network, int layer)
{
    const cenn_classifier_spec *spec = &model->spec;
    const size_t taps = (size_t)spec->k * (size_t)spec->k, of_a = templates_in_a(spec) * taps,
                 length = of_a + taps + 1;
    const size_t per_network = spec->stationary ? length : (size_t)spec->layers * length - of_a;
    float *b = model->weights + part * model->part_weights + network * per_network +
               (spec->stationary ? of_a : (size_t)layer * length);
    return (LayerWeights){has_a(spec, layer) ? b - of_a : NULL, b, b + taps};
}

/* The number of local averages that a team's readout weighs for each class. */
static size_t feature_count(const cenn_classifier_spec *spec)
{
    return (size_t)spec->team * (size_t)spec->zones * (size_t)spec->zones;
}

/* The readout's weights, which come last in a part. */
static float *readout_of(const Model *model, size_t part)
{
    return model->weights + (part + 1) * model->part_weights -
           (size_t)model->spec.classes * feature_count(&model->spec);
}

cenn_status model_count_weights(Model *model)
{
    return cenn_classifier_parts(&model->spec, &model->parts, &model->part_weights);
}

bool model_predict(const Model *model, const float *images, size_t count, int threads, int *classes,
                   float *scores, Messages *messages)
{
    cenn_classifier *classifier;
    cenn_status status = cenn_classifier_create(&model->spec, model->weights,
                                                model->parts * model->part_weights, &classifier);
    if (!status && (model->weight_bits || model->state_bits)) {
        cenn_classifier *exact = classifier;
        status = cenn_classifier_round(exact, model->weight_bits, model->state_bits, &classifier);
        cenn_classifier_destroy(exact);
    }
    if (!status)
        status = cenn_classifier_predict(classifier, images, count, threads, classes, scores);
    cenn_classifier_destroy(classifier);
    return succeeded(messages, status);
}

static json_t *network_of(const Model *model, size_t part, size_t network)
{
    const size_t k = (size_t)model->spec.k;
    json_t *layers = json_array();
    for (int t = 0; t < stored_layers(&model->spec); t++) {
        const LayerWeights weights = model_layer(model, part, network, t);
        json_t *layer = json_object();
        if (has_a(&model->spec, t))
            layer = with_field(layer, "A",
                               document_of_floats(weights.a, templates_in_a(&model->spec) * k, k));
        layer = with_field(layer, "B", document_of_floats(weights.b, k, k));
        layers = with_item(layers, with_field(layer, "b", json_real(*weights.bias)));
    }
    return layers;
}

json_t *model_part(const Model *model, size_t part)
{
    const cenn_classifier_spec *spec = &model->spec;
    json_t *networks = json_array();
    for (size_t n = 0; n < networks_per_part(spec); n++)
        networks = with_item(networks, network_of(model, part, n));
    json_t *object = json_pack("{s:o}", "networks", networks);
    return spec->team ? with_field(object, "readout",
                                   document_of_floats(readout_of(model, part),
                                                      (size_t)spec->classes, feature_count(spec)))
                      : object;
}

void model_take_part(const Model *model, size_t part, const Document *document,
                     const json_t *object)
{
    const cenn_classifier_spec *spec = &model->spec;
    const size_t k = (size_t)spec->k;
    const json_t *networks = document_array(document, json_object_get(object, "networks"),
                                            networks_per_part(spec), "networks");
    for (size_t n = 0; n < networks_per_part(spec); n++) {
        const json_t *layers = document_array(document, json_array_get(networks, n),
                                              (size_t)stored_layers(spec), "layers");
        for (int t = 0; t < stored_layers(spec) && !has_failed(document->messages); t++) {
            const json_t *layer = json_array_get(layers, (size_t)t);
            const LayerWeights weights = model_layer(model, part, n, t);
            if (has_a(spec, t))
                document_floats(document, layer, "A", templates_in_a(spec) * k, k, weights.a);
            document_floats(document, layer, "B", k, k, weights.b);
            *weights.bias = document_float(document, layer, "b");
        }
    }
    if (spec->team)
        document_floats(document, object, "readout", (size_t)spec->classes, feature_count(spec),
                        readout_of(model, part));
}

json_t *model_outline(const Model *model)
{
    const cenn_classifier_spec *s = &model->spec;
    json_t *outline = json_pack(
        "{s:s, s:i, s:i, s:i, s:i, s:i, s:i, s:i, s:i, s:b, s:f, s:f, s:f, s:f, s:O}", "format",
        MODEL_FORMAT, "version", version_for(s->mixed), "rows", (int)s->rows, "cols", (int)s->cols,
        "kernel", s->k, "layers", s->layers, "ensemble", s->ensemble, "team", s->team, "zones",
        s->zones, "stationary", s->stationary, "slope", s->slope, "background", s->background,
        "foreground", s->foreground, "extent", model->extent, "labels", model->labels);
    return s->mixed ? with_field(outline, "mixed", json_true()) : outline;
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
        document_refuse(document, "\"labels\" must be 2 to %d whole numbers or words, ascending",
                        CENN_MAX_CLASSES);
    return json_incref(labels);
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
    spec.mixed = is_mixed(outline);
    spec.slope = document_float(document, outline, "slope");
    spec.background = document_float(document, outline, "background");
    spec.foreground = document_float(document, outline, "foreground");
    model.spec = spec;
    if (model_count_weights(&model) || model.extent <= 0 || model.extent > 1)
        document_refuse(document,
                        "\"kernel\" must be odd, \"slope\" 0 or more, \"extent\" a share, "
                        "\"background\" other than \"foreground\", and a mixed team of 1 to 64 and "
                        "not stationary");
    if (model.parts * model.part_weights > MAX_MODEL_WEIGHTS)
        refuse(document->messages, "%s: more than the limit of %d weights", document->path,
               MAX_MODEL_WEIGHTS);
    if (!has_failed(document->messages))
        model.weights =
            obtain(document->messages, model.parts * model.part_weights, sizeof *model.weights);
    return model;
}

json_t *model_document(const Model *model)
{
    json_t *root = model_outline(model), *parts = json_array();
    for (size_t part = 0; part < model->parts; part++)
        parts = with_item(parts, model_part(model, part));
    if (model->columns)
        root = with_field(root, "columns", json_incref(model->columns));
    root = with_field(root, "parts", parts);
    return model->temperature > 0 ? with_field(root, "temperature", json_real(model->temperature))
                                  : root;
}

bool model_write(const char *path, const Model *model, Messages *messages)
{
    return document_write(path, model_document(model), FLT_DECIMAL_DIG, messages);
}

Model model_of_document(Document document)
{
    const json_t *root = document.root;
    document_check(&document, MODEL_FORMAT, version_for(is_mixed(root)));
    Model model = model_of_outline(&document, root);
    model.columns = document_columns(&document, root, model.spec.rows * model.spec.cols);
    const json_t *parts =
        document_array(&document, json_object_get(root, "parts"), model.parts, "parts");
    for (size_t part = 0; part < model.parts && !has_failed(document.messages); part++)
        model_take_part(&model, part, &document, json_array_get(parts, part));
    if (json_object_get(root, "temperature")) {
        model.temperature = document_float(&document, root, "temperature");
        if (model.temperature <= 0)
            document_refuse(&document, "\"temperature\" must be above 0");
    }
    json_decref(document.root);
    return model;
}

Model model_read(const char *path, Messages *messages)
{
    return model_of_document(document_load(path, MODEL_FORMAT, messages));
}

void model_free(Model *model)
{
    free(model->weights);
    json_decref(model->labels);
    json_decref(model->columns);
}
