/* docs/results.md says how these were chosen. */
#include <cenn/classifier.h>

#include "solvers/options.h"

typedef struct {
    cenn_classifier_spec spec;
    cenn_classifier_options options;
} Recipe;

static void use_teams(Recipe *r)
{
    r->spec.layers = 2;
    r->options.epochs = 0;
    r->options.loss = CENN_LOSS_HINGE;
    r->options.margin = 0;
    r->options.schedule = CENN_SCHEDULE_LINEAR;
    r->options.last_rate = 0;
    r->options.readout_gain = 64;
    r->options.weight_range = 0.3;
    r->options.clip = 2;
}

static Recipe recipe_of(cenn_recipe name)
{
    Recipe r = {CENN_CLASSIFIER_SPEC_INIT, CENN_CLASSIFIER_OPTIONS_INIT};
    if (name == CENN_RECIPE_FAST) {
        use_teams(&r);
        r.spec.ensemble = 1;
        r.spec.team = 16;
        r.spec.zones = 6;
        r.options.budget = 100000;
        r.options.replicas = 2;
        r.options.gain = 140;
        r.options.clip = 1;
        r.options.warp = 1;
        r.options.skip = 0.999;
    } else if (name == CENN_RECIPE_BEST) {
        use_teams(&r);
        r.spec.k = 7;
        r.spec.ensemble = 2;
        r.spec.team = 64;
        r.spec.zones = 8;
        r.options.budget = 2000000;
        r.options.gain = 80;
        r.options.warp = 1.3;
        r.options.skip = 0.99;
    } else if (name == CENN_RECIPE_MIXED) {
        use_teams(&r);
        r.spec.mixed = 1;
        r.spec.k = 3;
        r.spec.layers = 3;
        r.spec.ensemble = 2;
        r.spec.team = 24;
        r.spec.zones = 8;
        r.options.budget = 1500000;
        r.options.gain = 4.5;
        r.options.readout_gain = 1;
        r.options.weight_range = 2;
        r.options.clip = 0;
        r.options.warp = 0.5;
        r.options.skip = 0.99;
    }
    return r;
}

cenn_status cenn_classifier_recipe(cenn_recipe recipe, cenn_classifier_spec *spec,
                                   cenn_classifier_options *options)
{
    Recipe given = recipe_of(CENN_RECIPE_PAPER);
    if (!is_within(recipe, 0, CENN_RECIPE_MIXED) || !adopt_options(&given.spec, spec) ||
        !adopt_options(&given.options, options))
        return CENN_ERROR_ARGUMENT;
    Recipe r = recipe_of(recipe);
    if (r.spec.mixed && spec->size <= offsetof(cenn_classifier_spec, mixed))
        return CENN_ERROR_ARGUMENT;
    r.spec.size = spec->size;
    r.spec.rows = given.spec.rows;
    r.spec.cols = given.spec.cols;
    r.spec.classes = given.spec.classes;
    r.spec.background = given.spec.background;
    r.spec.foreground = given.spec.foreground;
    r.options.size = options->size;
    r.options.validation = given.options.validation;
    r.options.patience = given.options.patience;
    r.options.threads = given.options.threads;
    r.options.seed = given.options.seed;
    r.options.progress = given.options.progress;
    r.options.user = given.options.user;
    memcpy(spec, &r.spec, spec->size);
    memcpy(options, &r.options, options->size);
    return CENN_OK;
}
