/* What Windows does not have: fork() and control groups. */
#include <cenn/cenn.h>
#include <limits.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "dispatch/runtime/quota.h"
#include "solvers/random.h"
#include "tests/support/test.h"

enum {
    SIDE = 512,
    IMAGES = 60,
    IMAGE_SIDE = 8
};

/* A child that hangs is ended by its alarm. */
static void assert_holds_in_a_child(bool (*holds)(void *context), void *context)
{
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(!holds(context));
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static bool correlates_and_closes(void *pool)
{
    static float ones[SIDE * SIDE], sums[SIDE * SIDE];
    for (size_t c = 0; c < COUNT(ones); c++)
        ones[c] = 1;
    const cenn_plane taps = cenn_plane_f32(ones, 3, 3, 3);
    const cenn_batch in = cenn_batch_of(cenn_plane_f32(ones, SIDE, SIDE, SIDE), 1),
                     out = cenn_batch_of(cenn_plane_f32(sums, SIDE, SIDE, SIDE), 1);
    cenn_batch_correlate(pool, &taps, (cenn_boundary){CENN_BOUNDARY_PERIODIC, 0}, &in, &out);
    cenn_pool_close(pool);
    return sums[0] == 9 && sums[COUNT(sums) - 1] == 9;
}

TEST(a_forked_child_can_use_and_close_its_parents_pool)
{
    cenn_pool *pool;
    assert_int_equal(cenn_pool_open(3, &pool), CENN_OK);
    assert_holds_in_a_child(correlates_and_closes, pool);
    assert_true(correlates_and_closes(pool));
}

/* NULL on failure. */
static cenn_classifier *train_on_two_threads(void)
{
    float images[IMAGES * IMAGE_SIDE * IMAGE_SIDE];
    int labels[IMAGES];
    Random random = {1};
    for (size_t c = 0; c < COUNT(images); c++)
        images[c] = (float)random_signed(&random);
    for (int n = 0; n < IMAGES; n++)
        labels[n] = n % 3;
    cenn_classifier_spec spec = CENN_CLASSIFIER_SPEC_INIT;
    spec.rows = spec.cols = IMAGE_SIDE;
    spec.classes = spec.layers = spec.k = 3;
    cenn_classifier_options options = CENN_CLASSIFIER_OPTIONS_INIT;
    options.epochs = 1;
    options.threads = spec.ensemble = 2;
    cenn_classifier *classifier;
    cenn_classifier_train(&spec, &options, images, labels, IMAGES, &classifier);
    return classifier;
}

static bool trains_the_same(void *wanted)
{
    cenn_classifier *got = train_on_two_threads();
    size_t count;
    const float *weights = cenn_classifier_get_weights(wanted, &count);
    const bool same =
        got && !memcmp(weights, cenn_classifier_get_weights(got, NULL), count * sizeof *weights);
    cenn_classifier_destroy(got);
    return same;
}

TEST(training_works_on_both_sides_of_a_fork)
{
    cenn_classifier *first = train_on_two_threads();
    assert_non_null(first);
    assert_holds_in_a_child(trains_the_same, first);
    cenn_classifier_destroy(first);
}

TEST(quotas_are_read_from_control_groups)
{
    assert_int_equal(cenn_cpu_quota(TESTS_DIR "/dispatch/cgroups/v2-nested"), 3);
    assert_int_equal(cenn_cpu_quota(TESTS_DIR "/dispatch/cgroups/v2-unlimited"), INT_MAX);
    assert_int_equal(cenn_cpu_quota(TESTS_DIR "/dispatch/cgroups/v1-container"), 1);
    assert_int_equal(cenn_cpu_quota(TESTS_DIR "/dispatch/cgroups/absent"), INT_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_forked_child_can_use_and_close_its_parents_pool),
        cmocka_unit_test(training_works_on_both_sides_of_a_fork),
        cmocka_unit_test(quotas_are_read_from_control_groups),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
