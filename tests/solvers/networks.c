/* The pieces under the classifier: a part's passes, and the warps. */
#include <cenn/cenn.h>

#include "solvers/classifier/part.h"
#include "solvers/classifier/warp.h"
#include "tests/support/test.h"

enum {
    ROWS = 6,
    COLS = 9,
    CELLS = ROWS * COLS,
    CLASSES = 3,
    MAX_WEIGHTS = 1000
};

/* The networks once more, in double precision, so that differences can be tiny. */
static void exact_output(const cenn_classifier_spec *spec, const double *weights,
                         const float *image, double *out)
{
    double u[CELLS], y[CELLS];
    for (size_t c = 0; c < CELLS; c++)
        u[c] = image[c], out[c] = 0;
    const size_t k = (size_t)spec->k;
    const cenn_plane input = cenn_plane_f64(u, ROWS, COLS, COLS),
                     before = cenn_plane_f64(y, ROWS, COLS, COLS),
                     after = cenn_plane_f64(out, ROWS, COLS, COLS);
    const double *next = weights;
    for (int t = 0; t < spec->layers; t++) {
        cenn_layer layer = {.activation.slope = spec->slope};
        next = spec->stationary ? weights : next;
        if (t > 0 || spec->stationary)
            layer.a = cenn_plane_f64((next += k * k) - k * k, k, k, spec->k);
        layer.b = cenn_plane_f64(next, k, k, spec->k);
        layer.bias = next[k * k];
        next += k * k + 1;
        memcpy(y, out, sizeof y);
        assert_int_equal(cenn_layer_forward(&layer, &before, &input, &after), CENN_OK);
    }
}

static double zone_weight(int zone, int zones, int cell, int cells)
{
    double own = 0, total = 0;
    for (int c = 0; c < cells; c++) {
        const double height = fmax(0, 1 - fabs((c + 0.5) * zones / cells - zone - 0.5));
        own += c == cell ? height : 0;
        total += height;
    }
    return own / total;
}

static double exact_decision(const cenn_classifier_spec *spec, const double *weights,
                             const float *image, size_t which)
{
    const double *readout = weights + readout_offset(spec) + which * feature_count(spec);
    double decision = 0, out[CELLS];
    for (size_t n = 0; n < networks_per_part(spec); n++) {
        exact_output(spec, weights + n * weights_per_network(spec), image, out);
        for (int c = 0; c < CELLS && !spec->team; c++)
            decision += out[c] / CELLS;
        for (int z = 0; z < spec->zones * spec->zones && spec->team; z++, readout++)
            for (int c = 0; c < CELLS; c++)
                decision += *readout * out[c] *
                            zone_weight(z / spec->zones, spec->zones, c / COLS, ROWS) *
                            zone_weight(z % spec->zones, spec->zones, c % COLS, COLS);
    }
    return decision;
}

static void check_gradients(const cenn_classifier_spec *spec)
{
    const size_t count = weights_per_part(spec);
    size_t which = decisions_per_part(spec) - 1;
    float image[CELLS], weights[MAX_WEIGHTS] = {0};
    double exact[MAX_WEIGHTS] = {0}, slope = -0.5, largest = 0;
    Random random = {7};
    assert_true(count <= MAX_WEIGHTS);
    for (size_t c = 0; c < CELLS; c++)
        image[c] = (float)fabs(random_signed(&random));
    for (size_t w = 0; w < count; w++) /* large enough that many cells saturate */
        exact[w] = weights[w] = (float)(0.6 * random_signed(&random));

    Arena arena = {0};
    Part part;
    cenn_part_init(&part, &arena, spec, FOR_TRAINING);
    assert_false(arena.failed);
    cenn_part_rescale(&part, image, &part.images);
    cenn_part_load(&part, 1);
    cenn_part_take_networks(&part, weights);
    cenn_part_decide(&part, weights);
    assert_near(value_at(&part.decisions, 0, which), exact_decision(spec, exact, image, which),
                1e-5);
    cenn_part_descend(&part, &(LossGradient){1, &which, &slope},
                      (Step){2, 2 * (double)feature_count(spec), 0}, weights);
    cenn_part_return_networks(&part, weights);
    assert_int_equal(part.group.lanes > 1, spec->team > 2);
    arena_release(&arena);
    for (size_t w = 0; w < count; w++) {
        const double start = exact[w], h = 1e-7;
        exact[w] = start + h;
        const double above = exact_decision(spec, exact, image, which);
        exact[w] = start - h;
        const double derivative = (above - exact_decision(spec, exact, image, which)) / (2 * h);
        exact[w] = start;
        assert_near(weights[w] - start, derivative, 2e-5);
        largest = fmax(largest, fabs(derivative));
    }
    assert_true(largest > 0.1);
}

TEST(a_step_follows_finite_differences_through_networks_and_teams)
{
    for (int kind = 0; kind < 6; kind++) {
        const int team = (const int[]){0, 2, 15}[kind / 2]; /* the last is in lanes */
        check_gradients(&(cenn_classifier_spec){sizeof(cenn_classifier_spec), ROWS, COLS, CLASSES,
                                                1, team ? 3 : 4, team ? 3 : 5, 0.01F, 0, 1,
                                                kind % 2, team, 2, 0});
    }
}

TEST(each_network_in_lanes_is_clipped_on_its_own)
{
    enum {
        TEAM = 15,
        READOUT = 2 * TEAM
    };
    const cenn_classifier_spec spec = {sizeof spec, 1, 1, 2, 1, 1, 1, 0, 0, 1, 0, TEAM, 1, 0};
    float weights[READOUT + 2 * TEAM] = {0};
    for (int n = 0; n < TEAM; n++)
        weights[READOUT + n] = (float)n / 10;
    Arena arena = {0};
    Part part;
    cenn_part_init(&part, &arena, &spec, FOR_TRAINING);
    assert_false(arena.failed);
    assert_true(part.group.lanes > 1);
    cenn_part_rescale(&part, (float[]){0.75F}, &part.images);
    cenn_part_load(&part, 1);
    cenn_part_take_networks(&part, weights);
    cenn_part_decide(&part, weights);
    cenn_part_descend(&part, &(LossGradient){1, (size_t[]){0}, (double[]){-1}}, (Step){1, 1, 1},
                      weights);
    cenn_part_return_networks(&part, weights);
    arena_release(&arena);
    for (size_t n = 0; n < TEAM; n++) /* the bias's share of (3, 4) · n/40, shortened to 1 */
        assert_near(weights[2 * n + 1], fmin((double)n / 10, 0.8), 1e-6);
}

TEST(a_long_gradient_is_clipped)
{
    const cenn_classifier_spec spec = {sizeof spec, 1, 1, 2, 1, 1, 1, 0, 0, 1, 0, 0, 1, 0};
    float weights[2] = {0};
    Arena arena = {0};
    Part part;
    cenn_part_init(&part, &arena, &spec, FOR_TRAINING);
    assert_false(arena.failed);
    cenn_part_rescale(&part, (float[]){0.75F}, &part.images);
    cenn_part_load(&part, 1);
    cenn_part_decide(&part, weights);
    cenn_part_descend(&part, &(LossGradient){1, (size_t[]){0}, (double[]){-4}}, (Step){1, 1, 0.5},
                      weights);
    arena_release(&arena);
    assert_near(weights[0], 0.3, 1e-6); /* (3, 4) shortened to 0.5 */
    assert_near(weights[1], 0.4, 1e-6);
}

static double warped_distance(size_t rows, size_t cols, double strength, Random *random)
{
    Arena arena = {0};
    Warp warp;
    float cells[CELLS];
    const cenn_plane out = cenn_plane_f32(cells, rows, cols, (ptrdiff_t)cols);
    cenn_warp_init(&warp, &arena, rows, cols);
    assert_false(arena.failed);
    for (size_t c = 0; c < rows * cols; c++)
        set_value(&warp.source, c / cols, c % cols, fabs(random_signed(random)));
    cenn_warp_apply(&warp, strength, random, &out);
    double distance = 0;
    for (size_t c = 0; c < rows * cols; c++) {
        assert_true(strength > 1 || (-1e-6 <= cells[c] && cells[c] <= 1 + 1e-6));
        distance = fmax(distance, fabs(cells[c] - value_at(&warp.source, c / cols, c % cols)));
    }
    arena_release(&arena);
    return distance;
}

TEST(a_warp_grows_from_a_copy_and_stays_within_the_image)
{
    Random random = {3};
    for (size_t rows = 1; rows <= ROWS; rows++) {
        for (size_t cols = 1; cols <= COLS; cols++) {
            assert_true(warped_distance(rows, cols, 0, &random) < 1e-5);
            assert_true(warped_distance(rows, cols, 0.01, &random) < 0.1);
            assert_true(isfinite(warped_distance(rows, cols, 10, &random)));
        }
    }
    assert_true(warped_distance(ROWS, COLS, 1, &random) > 0.1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_follows_finite_differences_through_networks_and_teams),
        cmocka_unit_test(each_network_in_lanes_is_clipped_on_its_own),
        cmocka_unit_test(a_long_gradient_is_clipped),
        cmocka_unit_test(a_warp_grows_from_a_copy_and_stays_within_the_image),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
