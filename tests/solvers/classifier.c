#include <cenn/cenn.h>
#include <float.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "solvers/classifier/network.h"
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

static cenn_train_options quick_options(int epochs, int threads)
{
    cenn_train_options options = CENN_TRAIN_OPTIONS_INIT;
    options.epochs = epochs;
    options.threads = threads;
    return options;
}

/* Only the status, which must agree with whether there is a classifier. */
static cenn_status try_training(cenn_classifier_spec spec, cenn_train_options options)
{
    cenn_classifier *classifier;
    const cenn_status status =
        cenn_classifier_train(&spec, &options, images[0], labels, IMAGES, &classifier);
    assert_int_equal(status == CENN_OK, classifier != NULL);
    cenn_classifier_destroy(classifier);
    return status;
}

static cenn_classifier *train(cenn_train_options options)
{
    const cenn_classifier_spec spec = small_spec();
    cenn_classifier *classifier;
    assert_int_equal(cenn_classifier_train(&spec, &options, images[0], labels, IMAGES, &classifier),
                     CENN_OK);
    return classifier;
}

static bool trains_to(const cenn_classifier *wanted, cenn_train_options options)
{
    cenn_classifier *other = train(options);
    size_t count;
    const float *weights = cenn_classifier_weights(wanted, &count);
    const bool same = !memcmp(weights, cenn_classifier_weights(other, NULL), count * sizeof(float));
    cenn_classifier_destroy(other);
    return same;
}

/* The network once more, in double precision, so that differences can be tiny. */
static double exact_decision(const cenn_classifier_spec *spec, const double *weights)
{
    double u[CELLS], y[2][CELLS], mean;
    for (size_t c = 0; c < CELLS; c++)
        u[c] = images[0][c];
    const size_t k = (size_t)spec->k;
    const cenn_plane input = cenn_plane_f64(u, ROWS, COLS, COLS);
    cenn_plane output = {0};
    for (int t = 0; t < spec->layers; t++) {
        cenn_layer layer = {.activation.slope = spec->slope};
        if (t > 0)
            layer.a = cenn_plane_f64((weights += k * k) - k * k, k, k, spec->k);
        layer.b = cenn_plane_f64(weights, k, k, spec->k);
        layer.bias = weights[k * k];
        weights += k * k + 1;
        const cenn_plane previous = output;
        output = cenn_plane_f64(y[t % 2], ROWS, COLS, COLS);
        assert_int_equal(cenn_layer_forward(&layer, &previous, &input, &output), CENN_OK);
    }
    assert_int_equal(cenn_mean(&output, &mean), CENN_OK);
    return mean;
}

TEST(gradients_match_finite_differences_through_a_whole_network)
{
    cenn_classifier_spec spec = small_spec();
    spec.k = 5;
    spec.layers = 4;
    float weights[4 * 51 - 25], gradient[COUNT(weights)];
    double exact[COUNT(weights)];
    assert_int_equal(weights_per_network(&spec), COUNT(weights));
    Random random = {7};
    for (size_t w = 0; w < COUNT(weights); w++) /* large enough that many cells saturate */
        exact[w] = weights[w] = (float)(0.6 * random_signed(&random));

    Workspace workspace;
    assert_true(cenn_workspace_init(&workspace, &spec, true));
    cenn_network_load(&workspace, images[0]);
    const double decision = cenn_network_forward(&workspace, weights), h = 1e-7;
    assert_near(decision, exact_decision(&spec, exact), 1e-5);
    cenn_network_backward(&workspace, weights, gradient);
    cenn_workspace_release(&workspace);
    double largest = 0;
    for (size_t w = 0; w < COUNT(weights); w++) {
        exact[w] = weights[w] + h;
        const double above = exact_decision(&spec, exact);
        exact[w] = weights[w] - h;
        const double slope = (above - exact_decision(&spec, exact)) / (2 * h);
        assert_near(gradient[w], slope, 1e-5);
        exact[w] = weights[w];
        largest = fmax(largest, fabs(slope));
    }
    assert_true(largest > 0.1);
}

TEST(it_learns_and_scores_agree_with_labels)
{
    cenn_classifier *classifier = train(quick_options(60, 2));
    int predicted[IMAGES];
    float scores[IMAGES][3];
    assert_int_equal(
        cenn_classifier_predict(classifier, images[0], IMAGES, 2, predicted, scores[0]), CENN_OK);
    assert_memory_equal(predicted, labels, sizeof labels);
    for (size_t n = 0; n < IMAGES; n++)
        for (size_t c = 0; c < 3; c++)
            assert_true(scores[n][c] <= scores[n][labels[n]]);
    cenn_classifier_destroy(classifier);
}

/*
 * With blank images, one 1×1 layer and no margin, only the bias learns, and it moves by the step
 * size towards the target. One positive and three negatives cancel only if they are balanced.
 */
TEST(classes_are_balanced)
{
    cenn_classifier_spec spec = {sizeof spec, 1, 1, 2, 1, 1, 1, 0, 0, 1};
    cenn_train_options options = {sizeof options, 1, 1, 1, 0x1p-6, 0x1p-6, 1, 0, 0, NULL, NULL};
    cenn_classifier *classifier;
    assert_int_equal(
        cenn_classifier_train(&spec, &options, (float[4]){0}, (int[]){0, 1, 1, 1}, 4, &classifier),
        CENN_OK);
    const float *weights = cenn_classifier_weights(classifier, NULL);
    assert_true(weights[1] == 0);
    assert_true(weights[3] == 2 * 0x1p-6); /* the majority class is not thinned out */
    cenn_classifier_destroy(classifier);
}

/* As above, class 1's bias gains two steps an epoch: 2 · gain · (8 + 4 + 2 + 1) / 1024 in all. */
TEST(the_step_falls_geometrically_and_stops_inside_the_margin)
{
    cenn_classifier_spec spec = {sizeof spec, 1, 1, 2, 1, 1, 1, 0, 0, 1};
    cenn_train_options options = {sizeof options, 1, 4, 1, 0x1p-7, 0x1p-10, 3, 0, 0, NULL, NULL};
    for (int inside = 0; inside < 2; inside++) {
        cenn_classifier *classifier;
        options.margin = inside;
        assert_int_equal(cenn_classifier_train(&spec, &options, (float[4]){0}, (int[]){0, 1, 1, 1},
                                               4, &classifier),
                         CENN_OK);
        assert_near(cenn_classifier_weights(classifier, NULL)[3], inside ? 0 : 90.0 / 1024, 1e-7);
        cenn_classifier_destroy(classifier);
    }
}

TEST(only_the_seed_changes_the_weights)
{
    cenn_train_options options = quick_options(2, 1);
    cenn_classifier *first = train(options);
    for (size_t v = 0; cenn_isa_available(v); v++) {
        cenn_isa_select(cenn_isa_available(v));
        assert_true(trains_to(first, quick_options(2, (int)v + 2)));
    }
    options.seed++;
    assert_false(trains_to(first, options));
    cenn_classifier_destroy(first);
}

typedef struct {
    pthread_t caller;
    double fraction, cancel_at;
    bool misbehaved;
} Watcher;

static int watch(void *user, double fraction)
{
    Watcher *watcher = user;
    volatile float smallest = FLT_MIN;
    watcher->misbehaved |= fraction < watcher->fraction || smallest / 4 == 0 ||
                           !pthread_equal(pthread_self(), watcher->caller);
    watcher->fraction = fraction;
    return fraction >= watcher->cancel_at;
}

TEST(progress_rises_to_one_on_the_callers_thread_and_can_cancel)
{
    cenn_train_options options = quick_options(5, 3);
    Watcher watcher = {pthread_self(), 0, 2, false};
    options.progress = watch;
    options.user = &watcher;
    assert_int_equal(try_training(small_spec(), options), CENN_OK);
    assert_true(watcher.fraction == 1 && !watcher.misbehaved);

    watcher = (Watcher){pthread_self(), 0, 0.25, false};
    options.threads = 1;
    assert_int_equal(try_training(small_spec(), options), CENN_ERROR_CANCELLED);
    assert_true(watcher.fraction < 0.3);
}

TEST(divergence_and_bad_settings_are_reported)
{
    cenn_train_options options = quick_options(2, 2);
    options.gain = 1e9;
    assert_int_equal(try_training(small_spec(), options), CENN_ERROR_DIVERGED);

    cenn_classifier_spec specs[7];
    for (size_t s = 0; s < COUNT(specs); s++)
        specs[s] = small_spec();
    specs[0].k = 4;
    specs[1].classes = 4; /* one has no images */
    specs[2].classes = 2; /* a label is out of range */
    specs[3].layers = CENN_MAX_LAYERS + 1;
    specs[4].foreground = specs[4].background;
    specs[5].size += 8; /* from a newer header */
    specs[6].rows = 0;
    for (size_t s = 0; s < COUNT(specs); s++)
        assert_int_equal(try_training(specs[s], quick_options(1, 1)), CENN_ERROR_ARGUMENT);
    assert_int_equal(try_training(small_spec(), quick_options(0, 1)), CENN_ERROR_ARGUMENT);

    const float pixel = images[9][9];
    images[9][9] = INFINITY;
    const cenn_status status = try_training(small_spec(), quick_options(1, 1));
    images[9][9] = pixel;
    assert_int_equal(status, CENN_ERROR_NOT_FINITE);
}

TEST(a_classifier_is_made_from_the_right_number_of_finite_weights)
{
    const cenn_classifier_spec spec = {sizeof spec, 1, 1, 2, 1, 1, 1, 0, 10, 20};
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

TEST(training_works_on_both_sides_of_a_fork)
{
    cenn_classifier *first = train(quick_options(1, 2));
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(!trains_to(first, quick_options(1, 2)));
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    cenn_classifier_destroy(first);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_match_finite_differences_through_a_whole_network),
        cmocka_unit_test(it_learns_and_scores_agree_with_labels),
        cmocka_unit_test(classes_are_balanced),
        cmocka_unit_test(the_step_falls_geometrically_and_stops_inside_the_margin),
        cmocka_unit_test(only_the_seed_changes_the_weights),
        cmocka_unit_test(progress_rises_to_one_on_the_callers_thread_and_can_cancel),
        cmocka_unit_test(divergence_and_bad_settings_are_reported),
        cmocka_unit_test(a_classifier_is_made_from_the_right_number_of_finite_weights),
        cmocka_unit_test(training_works_on_both_sides_of_a_fork),
    };
    return cmocka_run_group_tests(tests, draw_bars, NULL);
}
