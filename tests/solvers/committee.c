#include <cenn/cenn.h>
#include <string.h>

#include "solvers/random.h"
#include "solvers/views.h"
#include "tests/support/test.h"

enum {
    INPUTS = 19,
    MOST = 2100, /* too many for a Gram matrix */
    HIDDEN = 5
};

static float cells[MOST][INPUTS];
static int labels[MOST];

typedef struct {
    float weights[CENN_MAX_HIDDEN][INPUTS];
    cenn_committee_outcome outcome;
} Result;

static cenn_plane random_patterns(size_t count)
{
    Random random = {count};
    for (size_t p = 0; p < count; p++) {
        labels[p] = random_below(&random, 2) ? 1 : -1;
        for (size_t j = 0; j < INPUTS; j++)
            cells[p][j] = (float)random_signed(&random);
    }
    return cenn_plane_f32(*cells, count, INPUTS, INPUTS);
}

/* Also checks that the errors reported are those of the weights returned. */
static Result train(const cenn_committee_options *options, const cenn_plane *patterns,
                    size_t hidden)
{
    Result result = {0};
    const cenn_plane weights = cenn_plane_f32(*result.weights, hidden, INPUTS, INPUTS);
    assert_int_equal(cenn_committee_train(options, patterns, labels, &weights, &result.outcome),
                     CENN_OK);
    int outputs[MOST];
    assert_int_equal(cenn_committee_predict(NULL, &weights, patterns, outputs), CENN_OK);
    size_t errors = 0;
    for (size_t p = 0; p < patterns->rows; p++) {
        int votes = 0;
        for (size_t unit = 0; unit < hidden; unit++) {
            double field = 0;
            for (size_t j = 0; j < INPUTS; j++)
                field += (double)result.weights[unit][j] * value_at(patterns, p, j);
            votes += (field > 0) - (field < 0);
        }
        assert_int_equal(outputs[p], (votes > 0) - (votes < 0));
        errors += outputs[p] != labels[p];
    }
    assert_int_equal(result.outcome.errors, errors);
    return result;
}

TEST(a_batch_of_one_is_madaline_step_for_step)
{
    const cenn_plane patterns = random_patterns(200);
    cenn_committee_options options = CENN_COMMITTEE_OPTIONS_INIT;
    options.batch = 1;
    for (size_t hidden = 1; hidden <= 9; hidden += 2) {
        for (uint64_t steps = 1; steps < 5000; steps += 1 + steps / 2) {
            options.max_steps = steps;
            options.rule = CENN_RULE_MADATRON;
            const Result one = train(&options, &patterns, hidden);
            options.rule = CENN_RULE_MADALINE;
            const Result other = train(&options, &patterns, hidden);
            assert_memory_equal(one.weights, other.weights, sizeof one.weights);
            assert_int_equal(one.outcome.steps, other.outcome.steps);
        }
    }
}

TEST(every_size_and_batch_learns)
{
    const cenn_plane patterns = random_patterns(100);
    cenn_committee_options options = CENN_COMMITTEE_OPTIONS_INIT;
    options.max_nodes = 500;
    for (options.batch = 2; options.batch <= CENN_MAX_BATCH; options.batch *= 4) {
        assert_int_equal(train(&options, &patterns, HIDDEN).outcome.errors, 0);
        assert_int_equal(train(&options, &patterns, CENN_MAX_HIDDEN).outcome.errors, 0);
    }
}

TEST(variants_agree_with_and_without_the_gram_matrix)
{
    cenn_committee_options options = CENN_COMMITTEE_OPTIONS_INIT;
    options.max_steps = 1100;
    options.cooling = 0.1;
    options.q = 2.5;
    for (size_t count = 333; count <= MOST; count += MOST - 333) {
        const cenn_plane patterns = random_patterns(count);
        const Result first = train(&options, &patterns, HIDDEN);
        assert_true(first.outcome.errors < count * 9 / 20);
        for (size_t v = 0; cenn_isa_available(v); v++) {
            assert_int_equal(cenn_isa_select(cenn_isa_available(v)), CENN_OK);
            const Result other = train(&options, &patterns, HIDDEN);
            assert_memory_equal(&first, &other, sizeof first);
        }
    }
}

TEST(what_cannot_be_learned_ends_at_the_budget_with_the_best_weights)
{
    const cenn_plane patterns = random_patterns(40);
    memcpy(cells[1], cells[0], sizeof *cells);
    labels[1] = -labels[0];
    memset(cells[2], 0, sizeof *cells);
    cenn_committee_options options = CENN_COMMITTEE_OPTIONS_INIT;
    options.max_steps = 500;
    options.patience = 100;
    const cenn_committee_outcome outcome = train(&options, &patterns, HIDDEN).outcome;
    assert_int_equal(outcome.errors, 2);
    assert_int_equal(outcome.steps, 500);
    assert_true(1 <= outcome.restarts && outcome.restarts <= 5);

    const cenn_plane zero = cenn_plane_f32(cells[2], 1, INPUTS, 0);
    assert_int_equal(train(&options, &zero, HIDDEN).outcome.errors, 1);
}

/* AdaTron is slow on nearly parallel patterns, and they are the last to be learned. */
TEST(running_out_of_sweeps_still_makes_progress)
{
    const cenn_plane patterns = random_patterns(6);
    for (size_t p = 0; p < 6; p++)
        cells[p][0] = 20;
    cenn_committee_options options = CENN_COMMITTEE_OPTIONS_INIT;
    options.max_sweeps = 1;
    options.max_steps = 20000;
    assert_int_equal(train(&options, &patterns, 1).outcome.errors, 0);

    const cenn_plane zeros = cenn_plane_f32((float[INPUTS]){0}, 1, INPUTS, 0);
    const cenn_plane change = cenn_plane_f32(cells[100], 1, INPUTS, 0);
    cenn_step_outcome outcome;
    assert_int_equal(cenn_madatron_step(&options, &patterns, labels, &zeros, &change, &outcome),
                     CENN_OK);
    assert_false(outcome.exact);
}

TEST(a_narrow_search_says_so_and_costs_no_less)
{
    const cenn_plane patterns = random_patterns(8 + HIDDEN),
                     batch = view_of(&patterns, (Box){{0, 8}, {0, INPUTS}});
    const cenn_plane weights = cenn_plane_f32(cells[8], HIDDEN, INPUTS, INPUTS);
    const cenn_plane change = cenn_plane_f32(cells[100], HIDDEN, INPUTS, INPUTS);
    cenn_committee_options options = CENN_COMMITTEE_OPTIONS_INIT;
    options.width = 1;
    options.tolerance = 1e-10;
    cenn_step_outcome exact, greedy;
    assert_int_equal(cenn_madatron_step(NULL, &batch, labels, &weights, &change, &exact), CENN_OK);
    assert_int_equal(cenn_madatron_step(&options, &batch, labels, &weights, &change, &greedy),
                     CENN_OK);
    assert_true(exact.exact && !greedy.exact && exact.cost <= greedy.cost);
    assert_int_equal(greedy.nodes, 8);
    assert_true(9 <= exact.nodes && exact.nodes <= 100000); /* of 10⁸ */
    assert_int_equal(cenn_madatron_step(NULL, &batch, labels, &weights, &weights, NULL),
                     CENN_ERROR_OVERLAP);
}

static int cancel(void *calls, double fraction)
{
    assert_true(fraction > 0 && fraction < 1);
    return ++*(int *)calls;
}

TEST(faults_and_cancelling_are_reported)
{
    const cenn_plane patterns = random_patterns(500);
    cenn_plane weights = cenn_plane_f32(cells[1000], 3, INPUTS, INPUTS);
    cenn_committee_options options = CENN_COMMITTEE_OPTIONS_INIT;
    int calls = 0;
    options.progress = cancel;
    options.user = &calls;
    assert_int_equal(cenn_committee_train(&options, &patterns, labels, &weights, NULL),
                     CENN_ERROR_CANCELLED);
    assert_int_equal(calls, 1);
    options.batch = CENN_MAX_BATCH + 1;
    assert_int_equal(cenn_committee_train(&options, &patterns, labels, &weights, NULL),
                     CENN_ERROR_ARGUMENT);
    labels[499] = 0;
    assert_int_equal(cenn_committee_train(NULL, &patterns, labels, &weights, NULL),
                     CENN_ERROR_ARGUMENT);
    cells[499][3] = INFINITY;
    assert_int_equal(cenn_committee_train(NULL, &patterns, labels, &weights, NULL),
                     CENN_ERROR_NOT_FINITE);
    weights.rows = 2;
    assert_int_equal(cenn_committee_train(NULL, &patterns, labels, &weights, NULL),
                     CENN_ERROR_SHAPE);
}

TEST(a_long_search_can_be_cancelled)
{
    static float change[15][INPUTS];
    const cenn_plane patterns = random_patterns(CENN_MAX_BATCH),
                     weights = cenn_plane_f32(cells[1000], COUNT(change), INPUTS, INPUTS),
                     out = cenn_plane_f32(*change, COUNT(change), INPUTS, INPUTS);
    memset(weights.data, 0, sizeof change);
    cenn_committee_options options = CENN_COMMITTEE_OPTIONS_INIT;
    int calls = 0;
    options.width = 0;
    options.max_nodes = 100000000;
    options.progress = cancel;
    options.user = &calls;
    assert_int_equal(cenn_madatron_step(&options, &patterns, labels, &weights, &out, NULL),
                     CENN_ERROR_CANCELLED);
    assert_int_equal(calls, 1);
    assert_memory_equal(change, weights.data, sizeof change);
}

TEST(gaussian_patterns_have_the_right_moments)
{
    const cenn_plane patterns = cenn_plane_f32(*cells, MOST, INPUTS, INPUTS);
    assert_int_equal(cenn_gaussian_patterns(7, &patterns, labels),
                     CENN_HAVE_SLEEF ? CENN_OK : CENN_ERROR_NEEDS_SLEEF);
    if (!CENN_HAVE_SLEEF)
        return;
    double moments[5] = {0}, neighbours = 0, balance = 0;
    for (size_t p = 0; p < MOST; p++) {
        balance += labels[p] / (double)MOST;
        for (size_t j = 0; j < INPUTS; j++) {
            neighbours += cells[p][j] * cells[p][(j + 1) % INPUTS] / (MOST * INPUTS);
            for (int power = 1; power <= 4; power++)
                moments[power] += pow(cells[p][j], power) / (MOST * INPUTS);
        }
    }
    assert_near(moments[1], 0, 0.02);
    assert_near(moments[2], 1, 0.03);
    assert_near(moments[3], 0, 0.08);
    assert_near(moments[4], 3, 0.2);
    assert_near(neighbours, 0, 0.02);
    assert_near(balance, 0, 0.09);
}

TEST(least_action_learns_by_either_step_and_in_either_order)
{
    const cenn_plane patterns = random_patterns(80);
    cenn_committee_options options = CENN_COMMITTEE_OPTIONS_INIT;
    uint64_t last_steps = 0;
    for (int way = 0; way < 4; way++) {
        options.rule = way < 2 ? CENN_RULE_LINEAR_LEAST_ACTION : CENN_RULE_ADAPTIVE_LEAST_ACTION;
        options.cyclic = way % 2;
        const cenn_committee_outcome outcome = train(&options, &patterns, HIDDEN).outcome;
        assert_true(outcome.errors == 0 && outcome.steps != last_steps);
        last_steps = outcome.steps;
    }
}

static double smooth_output(const cenn_plane *weights, const float *output_weights,
                            const float *pattern)
{
    double squares = 0, output = 0;
    for (size_t j = 0; j < INPUTS; j++)
        squares += (double)pattern[j] * pattern[j];
    for (size_t unit = 0; unit < weights->rows; unit++) {
        double field = 0;
        for (size_t j = 0; j < INPUTS; j++)
            field += value_at(weights, unit, j) * pattern[j];
        output += output_weights[unit] * tanh(field / sqrt(squares));
    }
    return output;
}

TEST(backprop_learns_by_each_rule_and_refuses_faults)
{
    const cenn_plane patterns = random_patterns(50);
    float numbers[HIDDEN][INPUTS], v[HIDDEN];
    cenn_plane weights = cenn_plane_f32(*numbers, HIDDEN, INPUTS, INPUTS);
    cenn_backprop_options options = CENN_BACKPROP_OPTIONS_INIT;
    cenn_committee_outcome outcome;
    assert_int_equal(cenn_backprop(NULL, &patterns, labels, &weights, v, NULL),
                     CENN_HAVE_SLEEF ? CENN_OK : CENN_ERROR_NEEDS_SLEEF);
    for (; options.rule <= CENN_BACKPROP_QUICK && CENN_HAVE_SLEEF; options.rule++) {
        assert_int_equal(cenn_backprop(&options, &patterns, labels, &weights, v, &outcome),
                         CENN_OK);
        assert_int_equal(outcome.errors, 0);
        for (size_t p = 0; p < patterns.rows; p++)
            assert_true(labels[p] * smooth_output(&weights, v, cells[p]) > 0);
    }
    options.rule = (cenn_backprop_rule)3;
    assert_int_equal(cenn_backprop(&options, &patterns, labels, &weights, v, NULL),
                     CENN_ERROR_ARGUMENT);
    assert_int_equal(cenn_backprop(NULL, &patterns, labels, &weights, NULL, NULL),
                     CENN_ERROR_ARGUMENT);
    weights.cols--;
    assert_int_equal(cenn_backprop(NULL, &patterns, labels, &weights, v, NULL), CENN_ERROR_SHAPE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_batch_of_one_is_madaline_step_for_step),
        cmocka_unit_test(every_size_and_batch_learns),
        cmocka_unit_test(variants_agree_with_and_without_the_gram_matrix),
        cmocka_unit_test(what_cannot_be_learned_ends_at_the_budget_with_the_best_weights),
        cmocka_unit_test(running_out_of_sweeps_still_makes_progress),
        cmocka_unit_test(a_narrow_search_says_so_and_costs_no_less),
        cmocka_unit_test(faults_and_cancelling_are_reported),
        cmocka_unit_test(a_long_search_can_be_cancelled),
        cmocka_unit_test(least_action_learns_by_either_step_and_in_either_order),
        cmocka_unit_test(backprop_learns_by_each_rule_and_refuses_faults),
        cmocka_unit_test(gaussian_patterns_have_the_right_moments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
