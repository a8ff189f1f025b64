#include "tools/cenn/committee/model.h"

#include <cenn/classifier.h>
#include <float.h>
#include <stdlib.h>

#include "solvers/views.h"
#include "tools/formats/error.h"

enum {
    ONE_MACHINE_VERSION = 1,
    VERSION = 2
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

static void put_machine(json_t *object, const Machine *machine)
{
    const cenn_plane *weights = &machine->weights;
    if (machine->output_weights)
        document_set(object, "output_weights",
                     document_of_floats(machine->output_weights, 0, weights->rows));
    document_set(object, "weights",
                 document_of_floats(weights->data, weights->rows, weights->cols));
}

json_t *committee_document(const CommitteeModel *model)
{
    const bool single = machine_count(model) == 1;
    const size_t hidden = model->machines[0].weights.rows;
    json_t *positive = !single               ? NULL
                       : model->split.labels ? json_incref(model->split.labels)
                                             : allocated(json_string(parities[model->split.even]));
    json_t *table = model->table ? allocated(json_array()) : NULL;
    for (size_t row = 0; table && row < (size_t)1 << hidden; row++)
        document_append(table, json_integer(model->table[row]));
    json_t *root = allocated(json_pack(
        "{s:s, s:i, s:s, s:i, s:o*, s:O*, s:o, s:O*, s:o*}", "format", COMMITTEE_FORMAT, "version",
        single ? ONE_MACHINE_VERSION : VERSION, "algorithm", algorithm_names[model->algorithm],
        "hidden", (int)hidden, "positive", positive, "labels", model->labels, "features",
        features_of(model), "columns", model->columns, "table", table));
    if (single) {
        put_machine(root, model->machines);
        return root;
    }
    json_t *machines = json_array();
    for (size_t m = 0; m < machine_count(model); m++) {
        document_append(machines, json_object());
        put_machine(json_array_get(machines, m), &model->machines[m]);
    }
    document_set(root, "machines", machines);
    return root;
}

void committee_write(const char *path, const CommitteeModel *model)
{
    document_write(path, committee_document(model), FLT_DECIMAL_DIG);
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

static void read_table(const Document *document, size_t hidden, CommitteeModel *model)
{
    const json_t *list = json_object_get(document->root, "table");
    if (list ? hidden > CENN_MAX_TABLE_HIDDEN : hidden % 2 == 0)
        fail("%s: damaged: \"hidden\" must be odd, or at most %d with a \"table\"", document->path,
             CENN_MAX_TABLE_HIDDEN);
    if (!list)
        return;
    document_array(document, list, (size_t)1 << hidden, "table");
    int *table = model->table = allocate((size_t)1 << hidden, sizeof *table);
    for (size_t row = 0; row < (size_t)1 << hidden; row++) {
        table[row] = (int)document_whole(document, json_array_get(list, row), "table", -1, 1);
        if (!table[row])
            fail("%s: damaged: \"table\" must hold only 1 and -1", document->path);
    }
}

static json_t *read_classes(const Document *document)
{
    json_t *list = json_object_get(document->root, "labels");
    const size_t count = json_array_size(list);
    bool sound = 2 <= count && count <= CENN_MAX_CLASSES;
    for (size_t c = 0; c < count && sound; c++)
        sound = is_label(json_array_get(list, c)) &&
                label_find(list, json_array_get(list, c)) == (int)c;
    if (list && !sound)
        fail("%s: damaged: \"labels\" must be 2 to %d different whole numbers or words",
             document->path, CENN_MAX_CLASSES);
    return json_incref(list);
}

void check_committee_size(const CommitteeModel *model, size_t hidden, const char *path)
{
    if (machine_count(model) * hidden * input_count(&model->features) > MAX_COMMITTEE_WEIGHTS)
        fail("%s: more than the limit of %d weights", path, MAX_COMMITTEE_WEIGHTS);
}

static void read_machines(const Document *document, size_t hidden, CommitteeModel *model)
{
    const size_t count = machine_count(model), inputs = input_count(&model->features);
    const json_t *list = json_object_get(document->root, "machines");
    if (count > 1)
        document_array(document, list, count, "machines");
    check_committee_size(model, hidden, document->path);
    model->machines = allocate(count, sizeof *model->machines);
    for (size_t m = 0; m < count; m++) {
        const json_t *object = count > 1 ? json_array_get(list, m) : document->root;
        Machine *machine = &model->machines[m];
        machine->weights = matrix_create(hidden, inputs);
        document_floats(document, object, "weights", hidden, inputs, machine->weights.data);
        if (!has_tanh_units(model->algorithm))
            continue;
        machine->output_weights = allocate(hidden, sizeof(float));
        document_floats(document, object, "output_weights", 0, hidden, machine->output_weights);
    }
}

static void release_committee(void *model)
{
    committee_free(model);
}

CommitteeModel committee_of_document(Document document)
{
    const json_t *root = guard(document.root, document_release);
    document_check(&document, COMMITTEE_FORMAT, VERSION);
    CommitteeModel model = {.labels = read_classes(&document)};
    guard(&model, release_committee);
    if (machine_count(&model) == 1)
        model.split = read_split(&document);
    model.algorithm = (Algorithm)document_choice(&document, root, "algorithm", algorithm_names);
    read_features(&document, &model);
    model.columns =
        document_columns(&document, root, model.features.shape[0] * model.features.shape[1]);
    const size_t hidden = (size_t)document_integer(&document, root, "hidden", 1, CENN_MAX_HIDDEN);
    read_machines(&document, hidden, &model);
    if (!has_tanh_units(model.algorithm))
        read_table(&document, hidden, &model);
    unguard(&model);
    unguard(root);
    json_decref(document.root);
    return model;
}

CommitteeModel committee_read(const char *path)
{
    return committee_of_document(document_load(path, COMMITTEE_FORMAT));
}

void committee_free(CommitteeModel *model)
{
    for (size_t m = 0; model->machines && m < machine_count(model); m++)
        machine_free(&model->machines[m]);
    free(model->machines);
    json_decref(model->labels);
    json_decref(model->columns);
    json_decref(model->split.labels);
    free(model->features.centre);
    free(model->table);
}
