#include "tools/models/committee/model.h"

#include <cenn/classifier.h>
#include <float.h>
#include <stdlib.h>

enum {
    /* A file has the lowest version that can hold it, so that older releases read what they can. */
    ONE_MACHINE_VERSION = 1,
    UNSCALED_VERSION = 2,
    VERSION = 3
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
        list = with_item(list, json_integer((json_int_t)sizes[s]));
    return list;
}

static json_t *features_of(const CommitteeModel *model)
{
    const Features *f = &model->features;
    json_t *object =
        json_pack("{s:s, s:o}", "kind", feature_names[f->kind], "shape", sizes_of(f->shape, 2));
    if (f->kind == FEATURES_GREY)
        object = with_field(object, "grid", sizes_of(f->grid, 2));
    if (f->kind == FEATURES_HOUGH) {
        object = with_field(object, "lines", sizes_of(f->lines, 2));
        object = with_field(object, "circles", sizes_of(f->circles, 3));
    }
    object = with_field(object, "lowest", json_real(model->lowest));
    object = with_field(object, "highest", json_real(model->highest));
    object = with_field(object, "centre", document_of_floats(f->centre, 0, features_count(f)));
    if (f->scale)
        object = with_field(object, "scale", document_of_floats(f->scale, 0, features_count(f)));
    return with_field(object, "constant", json_real(f->constant));
}

static json_t *with_machine(json_t *object, const Machine *machine)
{
    const cenn_plane *weights = &machine->weights;
    if (machine->output_weights)
        object = with_field(object, "output_weights",
                            document_of_floats(machine->output_weights, 0, weights->rows));
    return with_field(object, "weights",
                      document_of_floats(weights->data, weights->rows, weights->cols));
}

json_t *committee_document(const CommitteeModel *model)
{
    const bool single = machine_count(model) == 1;
    const size_t hidden = model->machines[0].weights.rows;
    const int version = model->features.scale ? VERSION
                        : single              ? ONE_MACHINE_VERSION
                                              : UNSCALED_VERSION;
    json_t *root = json_pack("{s:s, s:i, s:s, s:i}", "format", COMMITTEE_FORMAT, "version", version,
                             "algorithm", algorithm_names[model->algorithm], "hidden", (int)hidden);
    if (single)
        root = with_field(root, "positive",
                          model->split.labels ? json_incref(model->split.labels)
                                              : json_string(parities[model->split.even]));
    if (model->labels)
        root = with_field(root, "labels", json_incref(model->labels));
    root = with_field(root, "features", features_of(model));
    if (model->columns)
        root = with_field(root, "columns", json_incref(model->columns));
    if (model->table) {
        json_t *table = json_array();
        for (size_t row = 0; row < (size_t)1 << hidden; row++)
            table = with_item(table, json_integer(model->table[row]));
        root = with_field(root, "table", table);
    }
    if (single)
        return with_machine(root, model->machines);
    json_t *machines = json_array();
    for (size_t m = 0; m < machine_count(model); m++)
        machines = with_item(machines, with_machine(json_object(), &model->machines[m]));
    return with_field(root, "machines", machines);
}

bool committee_write(const char *path, const CommitteeModel *model, Messages *messages)
{
    return document_write(path, committee_document(model), FLT_DECIMAL_DIG, messages);
}

/* As document_floats, into new memory. NULL after any failure. */
static float *read_floats(const Document *document, const json_t *object, const char *key,
                          size_t rows, size_t cols)
{
    float *values = has_failed(document->messages)
                        ? NULL
                        : obtain(document->messages, rows ? rows : 1, cols * sizeof *values);
    if (values)
        document_floats(document, object, key, rows, cols, values);
    return values;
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
        refuse(document->messages, "%s: more than the limit of %d inputs", document->path,
               MAX_COMMITTEE_INPUTS);
    f->centre = read_floats(document, object, "centre", 0, features_count(f));
    if (json_object_get(object, "scale"))
        f->scale = read_floats(document, object, "scale", 0, features_count(f));
}

static Split read_split(const Document *document)
{
    json_t *list = json_object_get(document->root, "positive");
    if (!json_array_size(list))
        return (Split){.even = document_choice(document, document->root, "positive", parities)};
    for (size_t l = 0; l < json_array_size(list); l++)
        if (!is_label(json_array_get(list, l)))
            document_refuse(document, "\"positive\" must hold whole numbers or words");
    return (Split){.labels = json_incref(list)};
}

static void read_table(const Document *document, size_t hidden, CommitteeModel *model)
{
    const json_t *list = json_object_get(document->root, "table");
    if (list ? hidden > CENN_MAX_TABLE_HIDDEN : hidden % 2 == 0)
        document_refuse(document, "\"hidden\" must be odd, or at most %d with a \"table\"",
                        CENN_MAX_TABLE_HIDDEN);
    if (!list || has_failed(document->messages))
        return;
    document_array(document, list, (size_t)1 << hidden, "table");
    int *table = model->table = obtain(document->messages, (size_t)1 << hidden, sizeof *table);
    for (size_t row = 0; table && row < (size_t)1 << hidden; row++) {
        table[row] = (int)document_whole(document, json_array_get(list, row), "table", -1, 1);
        if (!table[row])
            document_refuse(document, "\"table\" must hold only 1 and -1");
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
        document_refuse(document, "\"labels\" must be 2 to %d different whole numbers or words",
                        CENN_MAX_CLASSES);
    return json_incref(list);
}

bool check_committee_size(const CommitteeModel *model, size_t hidden, const char *path,
                          Messages *messages)
{
    return machine_count(model) * hidden * input_count(&model->features) <= MAX_COMMITTEE_WEIGHTS ||
           refuse(messages, "%s: more than the limit of %d weights", path, MAX_COMMITTEE_WEIGHTS);
}

static void read_machines(const Document *document, size_t hidden, CommitteeModel *model)
{
    const size_t count = machine_count(model), inputs = input_count(&model->features);
    const json_t *list = json_object_get(document->root, "machines");
    if (count > 1)
        document_array(document, list, count, "machines");
    check_committee_size(model, hidden, document->path, document->messages);
    model->machines = obtain(document->messages, count, sizeof *model->machines);
    for (size_t m = 0; model->machines && m < count; m++) {
        const json_t *object = count > 1 ? json_array_get(list, m) : document->root;
        Machine *machine = &model->machines[m];
        machine->weights = cenn_plane_f32(read_floats(document, object, "weights", hidden, inputs),
                                          hidden, inputs, (ptrdiff_t)inputs);
        if (has_tanh_units(model->algorithm))
            machine->output_weights = read_floats(document, object, "output_weights", 0, hidden);
    }
}

CommitteeModel committee_of_document(Document document)
{
    const json_t *root = document.root;
    document_check(&document, COMMITTEE_FORMAT, VERSION);
    CommitteeModel model = {.labels = read_classes(&document)};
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
    json_decref(document.root);
    return model;
}

CommitteeModel committee_read(const char *path, Messages *messages)
{
    return committee_of_document(document_load(path, COMMITTEE_FORMAT, messages));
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
    free(model->features.scale);
    free(model->table);
}
