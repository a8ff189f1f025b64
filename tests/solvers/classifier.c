#include <cenn/cenn.h>
#include <float.h>
#include <string.h>

#include "solvers/random.h"
#include "tests/support/test.h"

enum {
    ROWS = 6,
    COLS = 9,
    CELLS = ROWS * COLS,
    IMAGES = 60
};

static float images[IMAGES][CELLS];
static int labels[IMAGES];

/* Horizontal, vertical and diagonal bars, anywhere, over noise. */
static int draw_bars(void **state)
{
    Random random = {1};
    (void)state;
    for (size_t n = 0; n < IMAGES; n++) {
        const size_t label = n % 3, at = random_below(&random, 4);
        labels[n] = (int)label;
        for (size_t c = 0; c < CELLS; c++) {
            const size_t i = c / COLS, j = c % COLS;
            const bool ink = (label == 0 ? i : label == 1 ? j : j - i) == at;
            images[n][c] = (float)(ink + 0.05 * random_signed(&random));
        }
    }
    return 0;
}

static cenn_classifier_spec small_spec(void)
{
    cenn_classifier_spec spec = CENN_CLASSIFIER_SPEC_INIT;
    spec.rows = ROWS;
    spec.cols = COLS;
    spec.classes = spec.layers = spec.k = 3;
    spec.ensemble = 2;
    return spec;
}

static cenn_classifier_options quick_options(int epochs, int threads)
{
    cenn_classifier_options options = CENN_CLASSIFIER_OPTIONS_INIT;
    options.epochs = epochs;
    options.threads = threads;
    return options;
}

/* Only the status, which must agree with whether there is a classifier. */
static cenn_status try_training(cenn_classifier_spec spec, cenn_classifier_options options)
{
    cenn_classifier *classifier;
    const cenn_status status =
        cenn_classifier_train(&spec, &options, images[0], labels, IMAGES, &classifier);
    assert_int_equal(status == CENN_OK, classifier != NULL);
    cenn_classifier_destroy(classifier);
    return status;
}

static cenn_classifier *train(cenn_classifier_spec spec, cenn_classifier_options options)
{
    cenn_classifier *classifier;
    assert_int_equal(cenn_classifier_train(&spec, &options, images[0], labels, IMAGES, &classifier),
                     CENN_OK);
    return classifier;
}

static bool trains_to(const cenn_classifier *wanted, cenn_classifier_options options)
{
    cenn_classifier *other = train(*cenn_classifier_get_spec(wanted), options);
    size_t count;
    const float *weights = cenn_classifier_get_weights(wanted, &count);
    const bool same =
        !memcmp(weights, cenn_classifier_get_weights(other, NULL), count * sizeof(float));
    cenn_classifier_destroy(other);
    return same;
}

static void assert_learns(const cenn_classifier *classifier)
{
    int predicted[IMAGES];
    float scores[IMAGES][3];
    assert_int_equal(
        cenn_classifier_predict(classifier, images[0], IMAGES, 2, predicted, scores[0]), CENN_OK);
    assert_memory_equal(predicted, labels, sizeof labels);
    for (size_t n = 0; n < IMAGES; n++)
        for (size_t c = 0; c < 3; c++)
            assert_true(scores[n][c] <= scores[n][labels[n]]);
}

TEST(it_learns_and_scores_agree_with_labels)
{
    cenn_classifier *classifier = train(small_spec(), quick_options(60, 2));
    assert_learns(classifier);
    cenn_classifier_destroy(classifier);
}

TEST(a_recipe_keeps_what_describes_the_data_and_its_team_learns)
{
    cenn_classifier_spec spec = small_spec();
    cenn_classifier_options options = quick_options(1, 2);
    options.seed = 5;
    assert_int_equal(cenn_classifier_recipe(CENN_RECIPE_FAST, &spec, &options), CENN_OK);
    assert_true(spec.team > 0 && spec.rows == ROWS && spec.cols == COLS && spec.classes == 3);
    assert_true(options.seed == 5 && options.threads == 2);
    spec.team = 4;
    options.budget = (uint64_t)20 * IMAGES;
    cenn_classifier *classifier = train(spec, options);
    assert_learns(classifier);
    cenn_classifier_destroy(classifier);

    assert_int_equal(cenn_classifier_recipe(CENN_RECIPE_PAPER, &spec, &options), CENN_OK);
    assert_true(spec.team == 0 && spec.layers == 10 && options.epochs == 30 && options.warp == 0);
    assert_int_equal(cenn_classifier_recipe((cenn_recipe)4, &spec, &options), CENN_ERROR_ARGUMENT);
    assert_int_equal(cenn_classifier_recipe(CENN_RECIPE_FAST, &spec, NULL), CENN_ERROR_ARGUMENT);
}

/* The last step of an epoch has fewer than 16 images, and so has the last group held out. */
TEST(a_mixed_team_learns_the_same_weights_with_every_variant)
{
    cenn_classifier_spec spec = small_spec();
    cenn_classifier_options options = quick_options(1, 1);
    assert_int_equal(cenn_classifier_recipe(CENN_RECIPE_MIXED, &spec, &options), CENN_OK);
    spec.team = 5;
    spec.layers = spec.zones = 2;
    spec.ensemble = 1;
    options.epochs = options.patience = 40;
    options.validation = 3;
    options.warp = 0.1;
    options.gain = 30;
    cenn_isa_select(cenn_isa_available(0));
    cenn_classifier *first = train(spec, options);
    for (size_t v = 0; cenn_isa_available(v); v++) {
        cenn_isa_select(cenn_isa_available(v));
        assert_learns(first);
        assert_true(v == 0 || trains_to(first, options));
    }
    cenn_classifier_destroy(first);
    spec.team = CENN_MAX_CHANNELS + 1;
    assert_int_equal(try_training(spec, options), CENN_ERROR_ARGUMENT);
    spec.size = offsetof(cenn_classifier_spec, mixed); /* as an older program has it */
    assert_int_equal(cenn_classifier_recipe(CENN_RECIPE_MIXED, &spec, &options),
                     CENN_ERROR_ARGUMENT);
}

static int note_part(void *told, size_t part)
{
    ((int *)told)[part]++;
    return 0;
}

static int cancel_after_part(void *user, size_t part)
{
    (void)user, (void)part;
    return 1;
}

TEST(parts_trained_apart_are_those_of_the_whole)
{
    enum {
        PARTS = 6,
        WEIGHTS = 9 + 1 + 2 * (2 * 9 + 1)
    };
    cenn_classifier_spec spec = small_spec();
    cenn_classifier_options options = quick_options(2, 2);
    size_t parts, count;
    assert_int_equal(cenn_classifier_parts(&spec, &parts, &count), CENN_OK);
    assert_true(parts == PARTS && count == WEIGHTS);
    cenn_classifier *whole = train(spec, options);

    static const int wanted[PARTS] = {0, 1, 0, 0, 1, 1};
    static const float untouched[WEIGHTS];
    int told[PARTS] = {0};
    float weights[PARTS][WEIGHTS] = {0};
    options.user = told;
    assert_int_equal(cenn_classifier_train_parts(&spec, &options, images[0], labels, IMAGES, wanted,
                                                 note_part, *weights),
                     CENN_OK);
    assert_memory_equal(told, wanted, sizeof told);
    for (size_t part = 0; part < PARTS; part++)
        assert_memory_equal(weights[part],
                            wanted[part] ? cenn_classifier_get_weights(whole, NULL) + part * WEIGHTS
                                         : untouched,
                            sizeof untouched);
    cenn_classifier_destroy(whole);

    assert_int_equal(cenn_classifier_train_parts(&spec, &options, images[0], labels, IMAGES, NULL,
                                                 cancel_after_part, *weights),
                     CENN_ERROR_CANCELLED);
    assert_int_equal(
        cenn_classifier_train_parts(&spec, &options, images[0], labels, IMAGES, NULL, NULL, NULL),
        CENN_ERROR_ARGUMENT);
    spec.k = 2;
    assert_int_equal(cenn_classifier_parts(&spec, &parts, &count), CENN_ERROR_ARGUMENT);
}

/* A team of 15 has a network in each lane, and so has each image in prediction, unless alone. */
TEST(lanes_and_replicas_give_the_same_bits_on_every_variant_and_thread_count)
{
    float wanted[IMAGES][3], scores[IMAGES][3], alone[3];
    cenn_classifier_spec spec = small_spec();
    cenn_classifier_options options = quick_options(3, 1);
    cenn_classifier_recipe(CENN_RECIPE_FAST, &spec, &options);
    assert_true(options.replicas > 1);
    spec.team = 15;
    options.epochs = 3;
    for (size_t v = 0; cenn_isa_available(v); v++, options.threads++) {
        cenn_isa_select(cenn_isa_available(v));
        cenn_classifier *classifier = train(spec, options);
        cenn_classifier_predict(classifier, images[0], IMAGES, 1, NULL, v ? scores[0] : wanted[0]);
        for (size_t n = 0; n < IMAGES; n++) {
            cenn_classifier_predict(classifier, images[n], 1, 1, NULL, alone);
            assert_memory_equal(alone, wanted[n], sizeof alone);
        }
        if (v)
            assert_memory_equal(scores, wanted, sizeof scores);
        cenn_classifier_destroy(classifier);
    }
}

/* With blank images, one 1×1 layer and no margin, only the bias learns. Returns that of a class. */
static float learned_bias(const cenn_classifier_options *options, const int classes[], size_t count,
                          size_t label)
{
    const cenn_classifier_spec spec = {sizeof spec, 1, 1, 2, 1, 1, 1, 0, 0, 1, 0, 0, 1, 0};
    cenn_classifier *classifier;
    assert_int_equal(
        cenn_classifier_train(&spec, options, (float[8]){0}, classes, count, &classifier), CENN_OK);
    const float bias = cenn_classifier_get_weights(classifier, NULL)[2 * label + 1];
    cenn_classifier_destroy(classifier);
    return bias;
}

static cenn_classifier_options plain_options(int epochs, double first_rate, double last_rate)
{
    cenn_classifier_options options = quick_options(epochs, 1);
    options.first_rate = first_rate;
    options.last_rate = last_rate;
    options.gain = 1;
    options.margin = options.weight_range = 0;
    return options;
}

static const int mostly_ones[] = {0, 1, 1, 1};

/*
 * Each step moves the bias towards the target. One positive cancels three negatives if it repeats.
 */
TEST(classes_are_balanced)
{
    const cenn_classifier_options options = plain_options(1, 0x1p-6, 0x1p-6);
    assert_true(learned_bias(&options, mostly_ones, 4, 0) == 0);
    assert_true(learned_bias(&options, mostly_ones, 4, 1) == 2 * 0x1p-6); /* not thinned out */
}

/* Class 1's bias gains two steps an epoch: 2 · gain · (8 + 4 + 2 + 1) / 1024 in all. */
TEST(the_step_falls_geometrically_and_stops_inside_the_margin)
{
    cenn_classifier_options options = plain_options(4, 0x1p-7, 0x1p-10);
    options.gain = 3;
    assert_near(learned_bias(&options, mostly_ones, 4, 1), 90.0 / 1024, 1e-7);
    options.margin = 1;
    assert_true(learned_bias(&options, mostly_ones, 4, 1) == 0);
}

TEST(the_squared_loss_finds_the_mean_target_where_the_papers_finds_the_median)
{
    cenn_classifier_options options = plain_options(500, 0.05, 0);
    options.schedule = CENN_SCHEDULE_LINEAR;
    assert_near(learned_bias(&options, mostly_ones, 4, 1), 1, 0.1);
    options.loss = CENN_LOSS_SQUARED;
    assert_near(learned_bias(&options, mostly_ones, 4, 1), 0.5, 0.01);
}

/* The held-out images are of class 0, so every epoch after the first makes class 1's loss worse. */
TEST(early_stopping_goes_back_to_the_best_epoch)
{
    static const int classes[] = {0, 1, 1, 1, 0, 0};
    cenn_classifier_options options = plain_options(10, 0x1p-6, 0x1p-6);
    options.validation = 2;
    assert_true(learned_bias(&options, classes, 6, 1) == 20 * 0x1p-6);
    options.patience = 3;
    options.epochs = 1000000000;
    assert_true(learned_bias(&options, classes, 6, 1) == 2 * 0x1p-6);
}

TEST(only_the_seed_changes_the_weights)
{
    cenn_classifier_options options = quick_options(2, 1);
    cenn_classifier *first = train(small_spec(), options);
    for (size_t v = 0; cenn_isa_available(v); v++) {
        cenn_isa_select(cenn_isa_available(v));
        assert_true(trains_to(first, quick_options(2, (int)v + 2)));
    }
    options.seed++;
    assert_false(trains_to(first, options));
    cenn_classifier_destroy(first);
}

static _Thread_local char thread_marker; /* each thread sees it at another address */

typedef struct {
    const char *caller;
    double fraction, cancel_at;
    bool misbehaved;
} Watcher;

static int watch(void *user, double fraction)
{
    Watcher *watcher = user;
    volatile float smallest = FLT_MIN;
    watcher->misbehaved |=
        fraction < watcher->fraction || smallest / 4 == 0 || watcher->caller != &thread_marker;
    watcher->fraction = fraction;
    return fraction >= watcher->cancel_at;
}

TEST(progress_rises_to_one_on_the_callers_thread_and_can_cancel)
{
    cenn_classifier_options options = quick_options(5, 3);
    Watcher watcher = {&thread_marker, 0, 2, false};
    options.progress = watch;
    options.user = &watcher;
    assert_int_equal(try_training(small_spec(), options), CENN_OK);
    assert_true(watcher.fraction == 1 && !watcher.misbehaved);

    watcher = (Watcher){&thread_marker, 0, 0.25, false};
    options.threads = 1;
    assert_int_equal(try_training(small_spec(), options), CENN_ERROR_CANCELLED);
    assert_true(watcher.fraction < 0.3);
}

TEST(divergence_and_bad_settings_are_reported)
{
    cenn_classifier_options options = quick_options(2, 2);
    options.gain = 1e9;
    assert_int_equal(try_training(small_spec(), options), CENN_ERROR_DIVERGED);

    cenn_classifier_spec specs[10];
    for (size_t s = 0; s < COUNT(specs); s++)
        specs[s] = small_spec();
    specs[0].k = 4;
    specs[1].classes = 4; /* one has no images */
    specs[2].classes = 2; /* a label is out of range */
    specs[3].layers = CENN_MAX_LAYERS + 1;
    specs[4].foreground = specs[4].background;
    specs[5].size += 8; /* from a newer header */
    specs[6].rows = 0;
    specs[7].team = -1;
    specs[8].zones = 0;
    specs[9].stationary = 2;
    for (size_t s = 0; s < COUNT(specs); s++)
        assert_int_equal(try_training(specs[s], quick_options(1, 1)), CENN_ERROR_ARGUMENT);
    cenn_classifier_options wrong[6];
    for (size_t o = 0; o < COUNT(wrong); o++)
        wrong[o] = quick_options(o > 0, 1);
    wrong[1].patience = 1;            /* with no validation images */
    wrong[2].validation = IMAGES - 2; /* leaves a class out */
    wrong[3].skip = 1;
    wrong[4].last_rate = 0; /* which no geometric schedule reaches */
    wrong[5].warp = NAN;
    for (size_t o = 0; o < COUNT(wrong); o++)
        assert_int_equal(try_training(small_spec(), wrong[o]), CENN_ERROR_ARGUMENT);

    const float pixel = images[9][9];
    images[9][9] = INFINITY;
    const cenn_status status = try_training(small_spec(), quick_options(1, 1));
    images[9][9] = pixel;
    assert_int_equal(status, CENN_ERROR_NOT_FINITE);
}

TEST(a_classifier_is_made_from_the_right_number_of_finite_weights)
{
    const cenn_classifier_spec spec = {sizeof spec, 1, 1, 2, 1, 1, 1, 0, 10, 20, 0, 0, 1, 0};
    cenn_classifier *classifier;
    assert_int_equal(cenn_classifier_create(&spec, (float[3]){0}, 3, &classifier),
                     CENN_ERROR_SHAPE);
    assert_int_equal(cenn_classifier_create(&spec, (float[4]){NAN}, 4, &classifier),
                     CENN_ERROR_NOT_FINITE);
    assert_int_equal(cenn_classifier_create(&spec, (float[]){1, 0, -1, 0.25F}, 4, &classifier),
                     CENN_OK);
    float scores[2];
    assert_int_equal(cenn_classifier_predict(classifier, (float[]){15}, 1, 0, NULL, scores),
                     CENN_OK);
    assert_near(scores[0], 0.5, 1e-6);
    assert_near(scores[1], -0.25, 1e-6);
    cenn_classifier_destroy(classifier);
}

TEST(a_rounded_copy_has_fewer_bits_in_its_templates_and_states)
{
    const cenn_classifier_spec spec = {sizeof spec, 1, 1, 2, 1, 1, 1, 0.5F, 0, 1, 0, 0, 1, 0};
    cenn_classifier *classifier, *rounded;
    assert_int_equal(
        cenn_classifier_create(&spec, (float[]){0.7F, 0.05F, -0.95F, -0.9F}, 4, &classifier),
        CENN_OK);
    assert_int_equal(cenn_classifier_round(classifier, 1, 0, &rounded), CENN_ERROR_ARGUMENT);
    assert_int_equal(cenn_classifier_round(classifier, 0, 17, &rounded), CENN_ERROR_ARGUMENT);
    assert_null(rounded);
    assert_int_equal(cenn_classifier_round(classifier, 3, 3, &rounded), CENN_OK);
    const float wanted[] = {0.75F, 0.05F, -1, -0.9F};
    assert_memory_equal(cenn_classifier_get_weights(rounded, NULL), wanted, sizeof wanted);
    /* The input of 0.55 becomes 2/3, and the sums of 0.55 and −1.57 become 2/3 and −1. */
    float scores[2];
    assert_int_equal(cenn_classifier_predict(rounded, (float[]){0.55F}, 1, 0, NULL, scores),
                     CENN_OK);
    assert_near(scores[0], 2.0 / 3, 1e-6);
    assert_near(scores[1], -1, 1e-6);
    cenn_classifier_destroy(rounded);
    cenn_classifier_destroy(classifier);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mixed_team_learns_the_same_weights_with_every_variant),
        cmocka_unit_test(a_recipe_keeps_what_describes_the_data_and_its_team_learns),
        cmocka_unit_test(the_squared_loss_finds_the_mean_target_where_the_papers_finds_the_median),
        cmocka_unit_test(early_stopping_goes_back_to_the_best_epoch),
        cmocka_unit_test(it_learns_and_scores_agree_with_labels),
        cmocka_unit_test(parts_trained_apart_are_those_of_the_whole),
        cmocka_unit_test(classes_are_balanced),
        cmocka_unit_test(the_step_falls_geometrically_and_stops_inside_the_margin),
        cmocka_unit_test(only_the_seed_changes_the_weights),
        cmocka_unit_test(lanes_and_replicas_give_the_same_bits_on_every_variant_and_thread_count),
        cmocka_unit_test(progress_rises_to_one_on_the_callers_thread_and_can_cancel),
        cmocka_unit_test(divergence_and_bad_settings_are_reported),
        cmocka_unit_test(a_classifier_is_made_from_the_right_number_of_finite_weights),
        cmocka_unit_test(a_rounded_copy_has_fewer_bits_in_its_templates_and_states),
    };
    return cmocka_run_group_tests(tests, draw_bars, NULL);
}
