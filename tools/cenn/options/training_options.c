#include "tools/cenn/options/training_options.h"

#include <cenn/kernels.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "tools/cenn/classifier/study.h"
#include "tools/cenn/options/input_options.h"
#include "tools/formats/error.h"
#include "tools/formats/json/checkpoint.h"
#include "tools/formats/setting.h"

static const char *const recipes[] = {"paper", "fast", "best", NULL};
static const char *const losses[] = {"insensitive", "hinge", "squared", NULL};
static const char *const schedules[] = {"geometric", "linear"};

/* The options after --recipe in the table then change it. */
static void follow_recipe(void *context)
{
    Training *t = context;
    cenn_classifier_recipe((cenn_recipe)t->recipe, &t->model.spec, &t->options);
    t->loss = (int)t->options.loss;
}

static void add_recipe_options(Option table[MAX_OPTIONS], Training *t)
{
    cenn_classifier_spec *s = &t->model.spec;
    cenn_classifier_options *o = &t->options;
    add_options(
        table,
        (Option[]){
            {"recipe", "NAME", "paper, fast or best: sets the defaults below", .choice = &t->recipe,
             .names = recipes, .then = follow_recipe, .context = t},
            {"ensemble", "E", "networks a class, or teams", .integer = &s->ensemble, .low = 1,
             .high = CENN_MAX_ENSEMBLE},
            {"team", "N", "networks that share a learned readout; 0 for none", .integer = &s->team,
             .low = 0, .high = CENN_MAX_TEAM},
            {"zones", "Z", "a readout sees ZxZ local averages", .integer = &s->zones, .low = 1,
             .high = CENN_MAX_ZONES},
            {"stationary", NULL, "one A, B and b for all layers", .flag = &t->stationary},
            {"epochs", "N", "passes over the data", .integer = &o->epochs, .low = 1, .high = 1e6},
            {"loss", "NAME", "insensitive, hinge or squared", .choice = &t->loss, .names = losses},
            {"margin", "EPSILON", "errors up to this cost nothing", .number = &o->margin, .low = 0,
             .high = 1},
            {"gain", "G", "multiplies the paper's step sizes", .number = &o->gain, .low = 1e-6,
             .high = 1e12},
            {"weight-range", "W", "weights start within +-W", .number = &o->weight_range, .low = 0,
             .high = 1e6},
            {"warp", "W", "distorts the images; 1 suits handwriting", .number = &o->warp, .low = 0,
             .high = 10},
            {"skip", "SHARE", "passes over images that cost nothing", .number = &o->skip, .low = 0,
             .high = 0.999},
            {"replicas", "R", "copies of a team that share the images, for more threads",
             .integer = &o->replicas, .low = 1, .high = CENN_MAX_REPLICAS},
            {0},
        });
}

void add_training_options(Option table[MAX_OPTIONS], Training *t)
{
    *t = (Training){.model.spec = CENN_CLASSIFIER_SPEC_INIT,
                    .options = CENN_CLASSIFIER_OPTIONS_INIT};
    add_data_options(table, &t->data_source, true);
    add_test_options(table, &t->test_source);
    add_options(
        table,
        (Option[]){
            {"shape", "ROWSxCOLS", "the size of an image (default: square)", .text = &t->shape},
            {"validation", "SHARE", "of the data, held out and scored", .number = &t->validation,
             .low = 0, .high = 0.9},
            {"patience", "N", "stop N epochs after the best validation loss",
             .integer = &t->options.patience, .low = 1, .high = 1e6},
            {"resume", NULL, "insist that any OUTPUT.checkpoint is of this run",
             .flag = &t->resume},
            {"shard", "I/N", "do every Nth piece, for 'cenn merge'", .text = &t->shard_text},
            threads_option(&t->options.threads),
            json_option(&t->json),
            {0},
        });
    add_recipe_options(table, t);
}

void add_single_run_options(Option table[MAX_OPTIONS], Training *t)
{
    add_options(table, (Option[]){
                           {"layers", "T", "layers a network", .integer = &t->model.spec.layers,
                            .low = 1, .high = CENN_MAX_LAYERS},
                           {"kernel", "K", "template size, odd", .integer = &t->model.spec.k,
                            .low = 1, .high = CENN_MAX_K},
                           seed_option(&t->options.seed),
                           {0},
                       });
}

/* Shard 0 is shard N, so that job arrays may count from 0 or from 1. */
static Shard parse_shard(const char *text)
{
    char *end;
    Shard shard = {strtoul(text, &end, 10), 0};
    if (isdigit((unsigned char)*text) && *end == '/' && isdigit((unsigned char)end[1]))
        shard.count = strtoul(end + 1, &end, 10);
    if (*end || shard.count == 0 || shard.index > shard.count)
        fail_usage("--shard takes I/N with I from 1 to N, or from 0 to N - 1, not '%s'", text);
    return shard;
}

void settle_training(Training *t)
{
    cenn_classifier_spec *spec = &t->model.spec;
    spec->stationary = t->stationary;
    if (t->stationary && t->options.clip == 0)
        t->options.clip = 0.5; /* a recurrent network's gradient explodes with its depth */
    t->options.loss = (cenn_loss)t->loss;
    t->shard = parse_shard(t->shard_text ? t->shard_text : "1/1");
    if (t->options.patience && t->validation == 0)
        fail_usage("--patience needs --validation");
    if (t->resume && !t->output)
        fail_usage("--resume needs --output");
    size_t shape[2] = {0};
    if (t->shape)
        parse_sizes("shape", t->shape, 2, (size_t[]){CENN_MAX_IMAGE_SIDE, CENN_MAX_IMAGE_SIDE},
                    shape);
    spec->rows = shape[0];
    spec->cols = shape[1];
}

/* As 0.1.0 read the same options: its recipes differ in these settings alone. */
static Training as_first_released(const Training *t)
{
    Training earlier = *t, plain = *t;
    follow_recipe(&plain);
    earlier.options.budget = t->recipe == CENN_RECIPE_FAST ? 100000 : 3000000;
    earlier.options.clip = 2;
    earlier.options.replicas = 1;
    if (t->recipe == CENN_RECIPE_FAST) {
        if (t->options.skip == plain.options.skip)
            earlier.options.skip = 0.97;
        if (t->options.gain == plain.options.gain)
            earlier.options.gain = 96;
        if (t->model.spec.team == plain.model.spec.team)
            earlier.model.spec.team = 18;
    }
    return earlier;
}

/* A run that was begun under that release's recipe ends under it, so that no work is lost. */
static void keep_checkpoints_recipe(Training *t)
{
    json_t *found = t->recipe == CENN_RECIPE_PAPER ? NULL : checkpoint_settings(t->output);
    if (!found)
        return;
    const Training earlier = as_first_released(t);
    json_t *settings = training_settings(&earlier);
    static const char *const swept[] = {"kernel", "layers", "seed", "test"};
    for (size_t s = 0; json_object_get(found, "test") && s < sizeof swept / sizeof *swept; s++)
        json_object_set(settings, swept[s], json_object_get(found, swept[s]));
    if (json_equal(found, settings))
        *t = earlier;
    json_decref(settings);
    json_decref(found);
}

void load_training(Training *t)
{
    const cenn_classifier_spec *spec = &t->model.spec;
    settle_training(t);
    settle_sources(&t->data_source, &t->test_source, t->output);

    t->data = read_data(t->data_source, (size_t[]){spec->rows, spec->cols}, false);
    fit_model_to_data(&t->model, &t->data);
    t->options.validation = hold_out(&t->data, t->validation);
    if (t->test_source.path) {
        DatasetLayout *layout = &t->test_source.layout;
        if (!layout->first_index)
            layout->first_index = (int)t->data.first_index;
        t->test = read_input((InputRequest){.source = t->test_source}, &t->model, false);
    }
    keep_checkpoints_recipe(t);
}

void check_architecture(const cenn_classifier_spec *spec)
{
    if (spec->k % 2 == 0)
        fail_usage("--kernel must be odd, not %d", spec->k);
    if (weight_count(spec) > MAX_MODEL_WEIGHTS)
        fail_usage("the model would have %zu weights, more than the limit of %d",
                   weight_count(spec), MAX_MODEL_WEIGHTS);
}

json_t *training_settings(const Training *t)
{
    const cenn_classifier_options *o = &t->options;
    json_t *settings = model_outline(&t->model);
    json_object_del(settings, "format");
    json_object_del(settings, "version");
    json_t *learning = json_pack(
        "{s:o, s:o, s:i, s:s, s:f, s:s, s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:I, s:i, s:I}",
        "data", data_fingerprint(&t->data), "seed", json_sprintf("%" PRIu64, o->seed), "epochs",
        o->epochs, "loss", losses[o->loss], "margin", o->margin, "schedule", schedules[o->schedule],
        "first_rate", o->first_rate, "last_rate", o->last_rate, "gain", o->gain, "readout_gain",
        o->readout_gain, "weight_range", o->weight_range, "clip", o->clip, "warp", o->warp, "skip",
        o->skip, "validation", (json_int_t)o->validation, "patience", o->patience, "budget",
        (json_int_t)o->budget);
    if (json_object_update_new(settings, allocated(learning)) != 0)
        allocated(NULL);
    if (t->model.spec.team && o->replicas > 1)
        document_set(settings, "replicas", json_integer(o->replicas));
    return settings;
}

void training_free(Training *t)
{
    model_free(&t->model);
    dataset_free(&t->data);
    dataset_free(&t->test);
}
