#include "tools/cenn/committee/model.h"

#include <cenn/classifier.h>
#include <float.h>
#include <stdlib.h>

#include "solvers/views.h"
#include "tools/formats/error.h"
#include "tools/formats/json/document.h"

#define FORMAT "cenn-committee"

enum {
    VERSION = 1
};

static const char *const parities[] = {"odd", "even", NULL};

int split_sign(const Split *split, const json_t *label)
{
    const bool positive = split->labels ? label_find(split->labels, label) >= 0
                                        : (json_integer_value(label) % 2 == 0) == split->even;
    return positive ? 1 : -1;
}

static json_t *sizes_of(const size_t *sizes, size_t count)
{
    json_t *list = json_array();
    for (size_t s = 0; s < count; s++)
        document_append(list, json_integer((json_int_t)sizes[s]));
    return list;
}

static json_t *features_of(const CommitteeModel *model)
{
    const Features *f = &model->features;
    const bool hough = f->kind == FEATURES_HOUGH;
    return json_pack(
        "{s:s, s:o, s:o*, s:o*, s:o*, s:f, s:f, s:o, s:f}", "kind", feature_names[f->kind], "shape",
        sizes_of(f->shape, 2), "grid", f->kind == FEATURES_GREY ? sizes_of(f->grid, 2) : NULL,
        "lines", hough ? sizes_of(f->lines, 2) : NULL, "circles",
        hough ? sizes_of(f->circles, 3) : NULL, "lowest", model->lowest, "highest", model->highest,
        "centre", document_of_floats(f->centre, 0, features_count(f)), "constant", f->constant);
}

void committee_write(const char *path, const CommitteeModel *model)
{
    const cenn_plane *weights = &model->machine.weights;
    const float *output_weights = model->machine.output_weights;
    json_t *positive = model->split.labels ? json_incref(model->split.labels)
                                           : json_string(parities[model->split.even]);
    json_t *table = model->table ? json_array() : NULL;
    for (size_t row = 0; table && row < (size_t)1 << weights->rows; row++)
        document_append(table, json_integer(model->table[row]));
    document_write(
        path,
        json_pack("{s:s, s:i, s:s, s:i, s:o, s:o, s:O*, s:o*, s:o*, s:o}", "format", FORMAT,
                  "version", VERSION, "algorithm", algorithm_names[model->algorithm], "hidden",
                  (int)weights->rows, "positive", positive, "features", features_of(model),
                  "columns", model->columns, "table", table, "output_weights",
                  output_weights ? document_of_floats(output_weights, 0, weights->rows) : NULL,
                  "weights", document_of_floats(weights->data, weights->rows, weights->cols)),
        FLT_DECIMAL_DIG);
}

static void read_sizes(const Document *document, const json_t *object, const char *key,
                       size_t count, const long long *limits, size_t *sizes)
{
    const json_t *list = document_array(document, json_object_get(object, key), count, key);
    for (size_t s = 0; s < count; s++)
        sizes[s] = (size_t)document_whole(document, json_array_get(list, s), key, 1, limits[s]);
}

static void read_features(const Document *document, CommitteeModel *model)
{
    static const long long bins[] = {HOUGH_SIDE, HOUGH_SIDE, HOUGH_RADII};
    const json_t *object = json_object_get(document->root, "features");
    Features *f = &model->features;
    f->kind = (FeatureKind)document_choice(document, object, "kind", feature_names);
    read_sizes(document, object, "shape", 2,
               (long long[]){CENN_MAX_IMAGE_SIDE, MAX_COMMITTEE_INPUTS}, f->shape);
    if (f->kind == FEATURES_GREY)
        read_sizes(document, object, "grid", 2, (long long[]){MAX_GRID_SIDE, MAX_GRID_SIDE},
                   f->grid);
    if (f->kind == FEATURES_HOUGH) {
        read_sizes(document, object, "lines", 2, bins, f->lines);
        read_sizes(document, object, "circles", 3, bins, f->circles);
    }
    model->lowest = document_float(document, object, "lowest");
    model->highest = document_float(document, object, "highest");
    f->constant = document_float(document, object, "constant");
    if (input_count(f) > MAX_COMMITTEE_INPUTS)
        fail("%s: more than the limit of %d inputs", document->path, MAX_COMMITTEE_INPUTS);
    f->centre = allocate(features_count(f), sizeof *f->centre);
    document_floats(document, object, "centre", 0, features_count(f), f->centre);
}

static Split read_split(const Document *document)
{
    json_t *list = json_object_get(document->root, "positive");
    if (!json_array_size(list))
        return (Split){.even = document_choice(document, document->root, "positive", parities)};
    for (size_t l = 0; l < json_array_size(list); l++)
        if (!is_label(json_array_get(list, l)))
            fail("%s: damaged: \"positive\" must hold whole numbers or words", document->path);
    return (Split){.labels = json_incref(list)};
}

static int *read_table(const Document *document, size_t hidden)
{
    const json_t *list = json_object_get(document->root, "table");
    if (list ? hidden > CENN_MAX_TABLE_HIDDEN : hidden % 2 == 0)
        fail("%s: damaged: \"hidden\" must be odd, or at most %d with a \"table\"", document->path,
             CENN_MAX_TABLE_HIDDEN);
    if (!list)
        return NULL;
    document_array(document, list, (size_t)1 << hidden, "table");
    int *table = allocate((size_t)1 << hidden, sizeof *table);
    for (size_t row = 0; row < (size_t)1 << hidden; row++) {
        table[row] = (int)document_whole(document, json_array_get(list, row), "table", -1, 1);
        if (!table[row])
            fail("%s: damaged: \"table\" must hold only 1 and -1", document->path);
    }
    return table;
}

CommitteeModel committee_read(const char *path)
{
    const Document document = document_read(path, FORMAT, VERSION);
    const json_t *root = document.root;
    CommitteeModel model = {.split = read_split(&document)};
    model.algorithm = (Algorithm)document_choice(&document, root, "algorithm", algorithm_names);
    read_features(&document, &model);
    model.columns =
        document_columns(&document, root, model.features.shape[0] * model.features.shape[1]);
    const size_t hidden = (size_t)document_integer(&document, root, "hidden", 1, CENN_MAX_HIDDEN);
    Machine *machine = &model.machine;
    machine->weights = matrix_create(hidden, input_count(&model.features));
    document_floats(&document, root, "weights", hidden, machine->weights.cols,
                    machine->weights.data);
    if (has_tanh_units(model.algorithm)) {
        machine->output_weights = allocate(hidden, sizeof(float));
        document_floats(&document, root, "output_weights", 0, hidden, machine->output_weights);
    } else {
        model.table = read_table(&document, hidden);
    }
    json_decref(document.root);
    return model;
}

void committee_free(CommitteeModel *model)
{
    machine_free(&model->machine);
    json_decref(model->split.labels);
    json_decref(model->columns);
    free(model->features.centre);
    free(model->table);
}
