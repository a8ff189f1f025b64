#include "tools/models/classifier/training.h"

#include <cenn/network.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

static const char *const recipes[] = {"paper", "fast", "best", "mixed", NULL};
static const char *const losses[] = {"insensitive", "hinge", "squared", NULL};
static const char *const schedules[] = {"geometric", "linear", NULL};

/* Applies the recipe. Options that come after --recipe in the table then override it. */
static void follow_recipe(void *context)
{
    TrainingSetup *t = context;
    cenn_classifier_recipe((cenn_recipe)t->recipe, &t->model.spec, &t->options);
    t->loss = (int)t->options.loss;
}

Option training_start(TrainingSetup *t)
{
    *t = (TrainingSetup){.model.spec = CENN_CLASSIFIER_SPEC_INIT,
                         .options = CENN_CLASSIFIER_OPTIONS_INIT};
    return (Option){"recipe",
                    "NAME",
                    "paper, fast, best or mixed: sets the defaults below",
                    .choice = &t->recipe,
                    .names = recipes,
                    .then = follow_recipe,
                    .context = t};
}

void add_training_options(Option table[MAX_OPTIONS], TrainingSetup *t)
{
    static const size_t sides[] = {CENN_MAX_IMAGE_SIDE, CENN_MAX_IMAGE_SIDE, 0};
    cenn_classifier_spec *s = &t->model.spec;
    cenn_classifier_options *o = &t->options;
    add_options(
        table,
        (Option[]){
            {"ensemble", "E", "the number of teams, or of networks for each class",
             .integer = &s->ensemble, .low = 1, .high = CENN_MAX_ENSEMBLE},
            {"team", "N", "networks in a team, which share a readout; 0 for no teams",
             .integer = &s->team, .low = 0, .high = CENN_MAX_TEAM, .given = &t->given.team},
            {"zones", "Z", "a readout sees each network's output as ZxZ local averages",
             .integer = &s->zones, .low = 1, .high = CENN_MAX_ZONES},
            {"stationary", NULL, "one A, B and b for all layers", .flag = &t->stationary},
            {"epochs", "N", "passes over the data", .integer = &o->epochs, .low = 1, .high = 1e6},
            {"loss", "NAME", "insensitive, hinge or squared", .choice = &t->loss, .names = losses},
            {"margin", "EPSILON", "errors up to this size have no loss", .number = &o->margin,
             .low = 0, .high = 1},
            {"gain", "G", "multiplies the paper's step sizes", .number = &o->gain, .low = 1e-6,
             .high = 1e12, .given = &t->given.gain},
            {"weight-range", "W", "weights start within +-W", .number = &o->weight_range, .low = 0,
             .high = 1e6},
            {"warp", "W", "how much to distort the images; 1 suits handwriting", .number = &o->warp,
             .low = 0, .high = 10},
            {"skip", "SHARE", "the highest chance of skipping an image that had no loss",
             .number = &o->skip, .low = 0, .high = 0.999, .given = &t->given.skip},
            {"replicas", "R", "copies of a team that divide the images, to use more threads",
             .integer = &o->replicas, .low = 1, .high = CENN_MAX_REPLICAS,
             .given = &t->given.replicas},
            {"shape", "ROWSxCOLS", "the size of an image (default: square)", .sizes = t->shape,
             .limits = sides},
            {"validation", "SHARE", "the fraction of the data to hold out and score",
             .number = &t->validation, .low = 0, .high = 0.9},
            {"patience", "N", "stop N epochs after the best validation loss",
             .integer = &o->patience, .low = 1, .high = 1e6},
            threads_option(&o->threads),
            {0},
        });
}

void add_single_run_options(Option table[MAX_OPTIONS], TrainingSetup *t)
{
    add_options(table, (Option[]){
                           {"layers", "T", "layers in each network",
                            .integer = &t->model.spec.layers, .low = 1, .high = CENN_MAX_LAYERS},
                           {"kernel", "K", "template size, odd", .integer = &t->model.spec.k,
                            .low = 1, .high = CENN_MAX_K},
                           seed_option(&t->options.seed),
                           {0},
                       });
}

static bool check_kernel(int k, Messages *messages)
{
    return k % 2 == 1 ||
           refuse_usage(messages, "%skernel must be odd, not %d", dashes(messages), k);
}

bool training_settle(TrainingSetup *t, Messages *messages)
{
    cenn_classifier_spec *spec = &t->model.spec;
    spec->rows = t->shape[0];
    spec->cols = t->shape[1];
    spec->stationary = t->stationary;
    if (t->stationary && t->options.clip == 0)
        t->options.clip = 0.5; /* a recurrent network's gradient explodes with its depth */
    t->options.loss = (cenn_loss)t->loss;
    if (spec->mixed && (spec->team < 1 || spec->team > CENN_MAX_CHANNELS || spec->stationary))
        refuse_usage(messages, "a mixed team has 1 to %d networks, and is not stationary",
                     CENN_MAX_CHANNELS);
    if (t->options.patience && t->validation == 0)
        refuse_usage(messages, "%spatience needs %svalidation", dashes(messages), dashes(messages));
    return check_kernel(spec->k, messages) && !has_failed(messages);
}

bool training_study(TrainingSetup *t, Dataset *data, Messages *messages)
{
    if (fit_model_to_data(&t->model, data, messages))
        t->options.validation = hold_out(data, t->validation, messages);
    return !has_failed(messages);
}

bool check_architecture(Model *model, Messages *messages)
{
    if (!check_kernel(model->spec.k, messages) || !succeeded(messages, model_count_weights(model)))
        return false;
    const size_t weights = model->parts * model->part_weights;
    return weights <= MAX_MODEL_WEIGHTS ||
           refuse_usage(messages, "the model would have %zu weights, more than the limit of %d",
                        weights, MAX_MODEL_WEIGHTS);
}

bool training_clear(TrainingSetup *t, Messages *messages)
{
    Model *model = &t->model;
    free(model->weights);
    model->weights = check_architecture(model, messages)
                         ? obtain(messages, model->parts * model->part_weights, sizeof(float))
                         : NULL;
    return model->weights != NULL;
}

bool training_run(TrainingSetup *t, const Dataset *data, const int *wanted,
                  cenn_part_trained *trained, Messages *messages)
{
    return succeeded(messages, cenn_classifier_train_parts(&t->model.spec, &t->options,
                                                           data->images, data->classes, data->count,
                                                           wanted, trained, t->model.weights));
}

json_t *training_settings(const TrainingSetup *t, const Dataset *data)
{
    const cenn_classifier_options *o = &t->options;
    json_t *settings = model_outline(&t->model);
    json_object_del(settings, "format");
    json_object_del(settings, "version");
    json_t *learning = json_pack(
        "{s:o, s:o, s:i, s:s, s:f, s:s, s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:I, s:i, s:I}",
        "data", data_fingerprint(data), "seed", json_sprintf("%" PRIu64, o->seed), "epochs",
        o->epochs, "loss", losses[o->loss], "margin", o->margin, "schedule", schedules[o->schedule],
        "first_rate", o->first_rate, "last_rate", o->last_rate, "gain", o->gain, "readout_gain",
        o->readout_gain, "weight_range", o->weight_range, "clip", o->clip, "warp", o->warp, "skip",
        o->skip, "validation", (json_int_t)o->validation, "patience", o->patience, "budget",
        (json_int_t)o->budget);
    if (t->model.spec.team && o->replicas > 1)
        learning = with_field(learning, "replicas", json_integer(o->replicas));
    if (json_object_update_new(settings, learning) == 0)
        return settings;
    json_decref(settings);
    return NULL;
}

/* Checks that the field is a finite float, but returns it in double precision. */
static double stored_number(const Document *document, const json_t *settings, const char *key)
{
    document_float(document, settings, key);
    return json_number_value(json_object_get(settings, key));
}

void training_adopt(TrainingSetup *t, const Document *document, const json_t *settings)
{
    cenn_classifier_spec *s = &t->model.spec;
    cenn_classifier_options *o = &t->options;
    const char *seed = json_string_value(json_object_get(settings, "seed"));
    if (seed) {
        o->seed = strtoull(seed, NULL, 10);
        s->k = (int)document_integer(document, settings, "kernel", 1, CENN_MAX_K);
        s->layers = (int)document_integer(document, settings, "layers", 1, CENN_MAX_LAYERS);
    }
    t->shape[0] = (size_t)document_integer(document, settings, "rows", 1, CENN_MAX_IMAGE_SIDE);
    t->shape[1] = (size_t)document_integer(document, settings, "cols", 1, CENN_MAX_IMAGE_SIDE);
    s->ensemble = (int)document_integer(document, settings, "ensemble", 1, CENN_MAX_ENSEMBLE);
    s->team = (int)document_integer(document, settings, "team", 0, CENN_MAX_TEAM);
    s->zones = (int)document_integer(document, settings, "zones", 1, CENN_MAX_ZONES);
    t->stationary = document_flag(document, settings, "stationary");
    s->mixed = json_is_true(json_object_get(settings, "mixed"));
    t->loss = document_choice(document, settings, "loss", losses);
    o->schedule = (cenn_schedule)document_choice(document, settings, "schedule", schedules);
    o->epochs = (int)document_integer(document, settings, "epochs", 0, INT_MAX);
    o->patience = (int)document_integer(document, settings, "patience", 0, INT_MAX);
    o->budget = (uint64_t)document_integer(document, settings, "budget", 0, LLONG_MAX);
    o->replicas = json_object_get(settings, "replicas")
                      ? (int)document_integer(document, settings, "replicas", 1, CENN_MAX_REPLICAS)
                      : 1;
    o->margin = stored_number(document, settings, "margin");
    o->first_rate = stored_number(document, settings, "first_rate");
    o->last_rate = stored_number(document, settings, "last_rate");
    o->gain = stored_number(document, settings, "gain");
    o->readout_gain = stored_number(document, settings, "readout_gain");
    o->weight_range = stored_number(document, settings, "weight_range");
    o->clip = stored_number(document, settings, "clip");
    o->warp = stored_number(document, settings, "warp");
    o->skip = stored_number(document, settings, "skip");
}

TrainingSetup as_first_released(const TrainingSetup *t)
{
    TrainingSetup earlier = *t;
    if (t->recipe == CENN_RECIPE_BEST)
        earlier.options.budget = 3000000;
    if (t->recipe != CENN_RECIPE_FAST)
        return earlier;
    earlier.options.clip = 2;
    earlier.options.replicas = t->given.replicas ? t->options.replicas : 1;
    earlier.options.skip = t->given.skip ? t->options.skip : 0.97;
    earlier.options.gain = t->given.gain ? t->options.gain : 96;
    earlier.model.spec.team = t->given.team ? t->model.spec.team : 18;
    return earlier;
}
