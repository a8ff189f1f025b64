/* The public kernels: worked examples, and what they refuse. */
#include <cenn/cenn.h>
#include <string.h>

#include "tests/support/guarded.h"
#include "tests/support/test.h"

static const cenn_boundary zero = {CENN_BOUNDARY_FIXED, 0};
static const cenn_activation leaky = {CENN_ACTIVATION_PWL, 0.5};
static const float north_west[9] = {1};

#define F32(data, rows, cols, stride) (&(cenn_plane){(void *)(data), CENN_F32, rows, cols, stride})
#define assert_cells(got, ...) \
    assert_memory_equal(got, ((const float[]){__VA_ARGS__}), sizeof((const float[]){__VA_ARGS__}))

TEST(the_top_left_tap_weighs_the_north_west_neighbour)
{
    const float image[6] = {1, 2, 3, 4, 5, 6};
    float out[6];
    const struct {
        cenn_boundary boundary;
        float wanted[6];
    } cases[] = {{{CENN_BOUNDARY_FIXED, 9}, {9, 9, 9, 9, 1, 2}},
                 {{CENN_BOUNDARY_ZERO_FLUX, 0}, {1, 1, 2, 1, 1, 2}},
                 {{CENN_BOUNDARY_PERIODIC, 0}, {6, 4, 5, 3, 1, 2}}};
    for (size_t c = 0; c < COUNT(cases); c++) {
        assert_int_equal(cenn_correlate(F32(north_west, 3, 3, 3), cases[c].boundary,
                                        F32(image, 2, 3, 3), F32(out, 2, 3, 3)),
                         CENN_OK);
        assert_memory_equal(out, cases[c].wanted, sizeof out);
    }
}

TEST(maps_work_in_place)
{
    float x[4] = {-3, 0.25F, 1, 2};
    const cenn_plane *plane = F32(x, 1, 4, 4);
    assert_int_equal(cenn_activate(leaky, plane, plane), CENN_OK);
    assert_cells(x, -2, 0.25F, 1, 1.5F);
    assert_int_equal(cenn_activate_backward(leaky, NULL, plane, plane), CENN_OK);
    assert_cells(x, 0.5F, 1, 0.5F, 0.5F);
    assert_int_equal(cenn_update(-1, plane, plane), CENN_OK);
    double mean;
    assert_int_equal(cenn_mean(plane, &mean), CENN_OK);
    assert_true(mean == 1.25);
}

TEST(a_layer_runs_forward_and_backward)
{
    const float a = 2, b = 3, y[2] = {0.25F, 1}, u[2] = {0, 1}, grad[2] = {1, 1};
    float y_next[2], grad_y[2], grad_b;
    const cenn_layer layer = {*F32(&a, 1, 1, 1), *F32(&b, 1, 1, 1), 0.25, leaky, zero};
    assert_int_equal(
        cenn_layer_forward(&layer, F32(y, 1, 2, 2), F32(u, 1, 2, 2), F32(y_next, 1, 2, 2)),
        CENN_OK);
    assert_cells(y_next, 0.75F, 3.125F);
    cenn_gradients gradients = {.y = *F32(grad_y, 1, 2, 2), .b = *F32(&grad_b, 1, 1, 1)};
    assert_int_equal(cenn_layer_backward(&layer, F32(grad, 1, 2, 2), F32(y_next, 1, 2, 2),
                                         F32(y, 1, 2, 2), F32(u, 1, 2, 2), &gradients),
                     CENN_OK);
    assert_cells(grad_y, 2, 1);
    assert_true(grad_b == 0.5F && gradients.bias == 1.5);

    gradients.u = gradients.y;
    assert_int_equal(cenn_layer_backward(&layer, F32(grad, 1, 2, 2), F32(y_next, 1, 2, 2),
                                         F32(y, 1, 2, 2), F32(u, 1, 2, 2), &gradients),
                     CENN_ERROR_OVERLAP);
    const cenn_layer without_a = {.b = layer.b};
    assert_int_equal(cenn_layer_backward(&without_a, F32(grad, 1, 2, 2), F32(y_next, 1, 2, 2), NULL,
                                         F32(u, 1, 2, 2), &gradients),
                     CENN_ERROR_ARGUMENT);
}

TEST(bad_arguments_are_refused_and_nothing_is_written)
{
    static float in[32 * 32], out[16];
    const cenn_plane *weights = F32(north_west, 3, 3, 3), *image = F32(in, 4, 4, 4);
    const cenn_plane *target = F32(out, 4, 4, 4),
                     doubles = cenn_plane_f64((double[16]){0}, 4, 4, 4);
    const size_t huge = (size_t)1 << 40;
    const struct {
        const cenn_plane *weights, *image, *out;
        cenn_status status;
    } cases[] = {
        {NULL, image, target, CENN_ERROR_ARGUMENT},
        {weights, NULL, target, CENN_ERROR_ARGUMENT},
        {weights, image, NULL, CENN_ERROR_ARGUMENT},
        {weights, F32(NULL, 4, 4, 4), target, CENN_ERROR_ARGUMENT},
        {weights, &doubles, target, CENN_ERROR_TYPE},
        {weights, F32(in, 4, 3, 4), target, CENN_ERROR_SHAPE},
        {weights, F32(in, 0, 4, 4), F32(out, 0, 4, 4), CENN_ERROR_SHAPE},
        {weights, F32(in, 4, 0, 4), F32(out, 4, 0, 4), CENN_ERROR_SHAPE},
        {weights, F32(in, huge, huge, 0), F32(out, huge, huge, (ptrdiff_t)huge), CENN_ERROR_SHAPE},
        {weights, F32(in, 4, 4, PTRDIFF_MIN), target, CENN_ERROR_SHAPE},
        {F32(in, 2, 2, 2), image, target, CENN_ERROR_TEMPLATE},
        {F32(in, 3, 4, 4), image, target, CENN_ERROR_TEMPLATE},
        {F32(in, 3, 3, 4), image, target, CENN_ERROR_TEMPLATE},
        {F32(in, 17, 17, 17), image, target, CENN_ERROR_TEMPLATE},
        {weights, target, target, CENN_ERROR_OVERLAP},
        {F32(out, 3, 3, 3), image, target, CENN_ERROR_OVERLAP},
        {weights, image, F32(out, 4, 4, 3), CENN_ERROR_OVERLAP},
    };
    for (size_t i = 0; i < COUNT(out); i++)
        out[i] = 7;
    for (size_t c = 0; c < COUNT(cases); c++)
        assert_int_equal(cenn_correlate(cases[c].weights, zero, cases[c].image, cases[c].out),
                         cases[c].status);
    assert_int_equal(cenn_correlate(weights, (cenn_boundary){3, 0}, image, target),
                     CENN_ERROR_ARGUMENT);
    const cenn_activation wrong[] = {{CENN_ACTIVATION_PWL, -1}, {CENN_ACTIVATION_PWL, NAN}, {4, 0}};
    for (size_t c = 0; c < COUNT(wrong); c++)
        assert_int_equal(cenn_activate(wrong[c], image, target), CENN_ERROR_ARGUMENT);
    assert_int_equal(cenn_layer_forward(&(cenn_layer){0}, image, image, target),
                     CENN_ERROR_ARGUMENT);
    assert_int_equal(cenn_mean(image, NULL), CENN_ERROR_ARGUMENT);
    for (size_t i = 0; i < COUNT(out); i++)
        assert_true(out[i] == 7);
}

/* Every placement of two 3×2 views in one array, against a map of the cells. */
TEST(overlap_is_refused_exactly_when_cells_are_shared)
{
    float memory[64] = {0};
    for (ptrdiff_t stride = -6; stride <= 6; stride += stride == -2 ? 4 : 1) {
        for (ptrdiff_t at = 12; at < 48; at++) {
            bool shared = false;
            for (ptrdiff_t a = 0; a < 6; a++)
                for (ptrdiff_t b = 0; b < 6; b++)
                    shared |= 30 + a / 2 * stride + a % 2 == at + b / 2 * stride + b % 2;
            const cenn_plane *image = F32(memory + 30, 3, 2, stride),
                             *out = F32(memory + at, 3, 2, stride);
            assert_int_equal(cenn_correlate(F32(north_west, 3, 3, 3), zero, image, out),
                             shared ? CENN_ERROR_OVERLAP : CENN_OK);
            assert_int_equal(cenn_activate(leaky, image, out),
                             shared && at != 30 ? CENN_ERROR_OVERLAP : CENN_OK);
        }
    }
}

typedef struct {
    cenn_type type;
    size_t rows, cols, k;
    cenn_boundary boundary;
    ptrdiff_t i, j; /* of the odd cell, which is next in memory to the other edge */
} Spread;

static bool is_near(const Spread *s, ptrdiff_t i, ptrdiff_t j)
{
    const ptrdiff_t r = (ptrdiff_t)s->k / 2, across = llabs(j - s->j);
    const bool wraps = s->boundary.kind == CENN_BOUNDARY_PERIODIC;
    return llabs(i - s->i) <= r && (across <= r || (wraps && (ptrdiff_t)s->cols - across <= r));
}

static void expect_cell(double got, double wanted)
{
    REQUIRE(got == wanted || (isnan(got) && isnan(wanted)), "%s: %g, not %g", cenn_isa(), got,
            wanted);
}

/* Among zeros, and under taps of 1, each result is 0 or comes from the odd cell alone. */
static void check_spread(const Spread *s, double value)
{
    static double memory[4][300 * 40];
    cenn_plane p[4];
    for (size_t n = 0; n < 4; n++)
        p[n] = (cenn_plane){memory[n], s->type, n ? s->rows : s->k, n ? s->cols : s->k,
                            (ptrdiff_t)(n ? s->cols : s->k)};
    const cenn_plane *ones = &p[0], *image = &p[1], *zeros = &p[2], *out = &p[3];
    memset(memory, 0, sizeof memory);
    EACH_CELL (ones, l, m)
        set_cell(ones, l, m, 1);
    set_cell(image, s->i, s->j, value);
    const double clamped = isnan(value) ? NAN : copysign(1, value);
    for (int leaks = 0; leaks < 2; leaks++) {
        const cenn_layer layer = {*ones, *ones, 0, {CENN_ACTIVATION_PWL, 0.5 * leaks}, s->boundary};
        assert_int_equal(cenn_layer_forward(&layer, image, zeros, out), CENN_OK);
        EACH_CELL (out, i, j)
            expect_cell(get_cell(out, i, j), !is_near(s, i, j) ? 0 : leaks ? value : clamped);
        assert_int_equal(cenn_activate(layer.activation, image, out), CENN_OK);
        expect_cell(get_cell(out, s->i, s->j), leaks ? value : clamped);
    }
    assert_int_equal(cenn_derivative(ones, s->boundary, image, zeros, out), CENN_OK);
    EACH_CELL (out, i, j)
        expect_cell(get_cell(out, i, j), (is_near(s, i, j) ? clamped : 0) - get_cell(image, i, j));

    set_cell(ones, 0, (ptrdiff_t)s->k / 2, 0); /* a zero tap is skipped */
    assert_int_equal(cenn_derivative(ones, s->boundary, image, zeros, out), CENN_OK);
    expect_cell(get_cell(out, s->i + (ptrdiff_t)s->k / 2, s->j), 0);
}

TEST(a_nan_or_an_infinity_reaches_its_neighbours_and_no_further)
{
    const size_t shapes[][2] = {{16, 16}, {23, 37}, {40, 150}, {300, 1}, {20, 3}};
    const double values[] = {NAN, -NAN, INFINITY, -INFINITY};
    for (size_t v = 0; cenn_isa_available(v); v++) {
        cenn_isa_select(cenn_isa_available(v));
        for (size_t c = 0; c < COUNT(shapes) * 8; c++) {
            const size_t *shape = shapes[c / 8];
            const Spread spread = {
                (cenn_type)(c % 2),
                shape[0],
                shape[1],
                c & 2 ? 5 : 3,
                {c & 4 && shape[1] > 5 ? CENN_BOUNDARY_PERIODIC : CENN_BOUNDARY_FIXED, 0},
                5,
                (ptrdiff_t)shape[1] - 1};
            for (size_t n = 0; n < COUNT(values); n++)
                check_spread(&spread, values[n]);
        }
    }
}

/* The differential harness stays below the size at which kernels start to prefetch. */
TEST(variants_agree_on_a_grid_beyond_the_caches)
{
    enum {
        SIDE = 201
    };
    static float in[SIDE * SIDE], next[SIDE * SIDE], back[2][SIDE * SIDE], taps[2][9];
    for (size_t c = 0; c < COUNT(in); c++)
        in[c] = (float)(c % 23) / 16 - 0.7F;
    const cenn_plane *y = F32(in, SIDE, SIDE, SIDE), *y_next = F32(next, SIDE, SIDE, SIDE);
    const cenn_layer layer = {*F32(in, 3, 3, 3), *F32(in + 9, 3, 3, 3), .activation = leaky};
    for (size_t v = 0; cenn_isa_available(v); v++) {
        cenn_gradients gradients = {*F32(back[v > 0], SIDE, SIDE, SIDE),
                                    .a = *F32(taps[v > 0], 3, 3, 3)};
        cenn_isa_select(cenn_isa_available(v));
        assert_int_equal(cenn_layer_forward(&layer, y, y, y_next), CENN_OK);
        assert_int_equal(cenn_layer_backward(&layer, y, y_next, y, y, &gradients), CENN_OK);
        assert_true(taps[0][0] != 0);
        assert_memory_equal(taps[v > 0], taps[0], sizeof *taps);
        for (size_t c = 0; c < COUNT(in); c++)
            assert_near(back[v > 0][c], back[0][c], 0);
    }
}

TEST(smooth_outputs_work_or_say_that_they_need_sleef)
{
    float x = 0;
    const cenn_status status = cenn_activate((cenn_activation){CENN_ACTIVATION_LOGISTIC, 0},
                                             F32(&x, 1, 1, 1), F32(&x, 1, 1, 1));
    assert_int_equal(status, CENN_HAVE_SLEEF ? CENN_OK : CENN_ERROR_NEEDS_SLEEF);
    assert_true(x == (CENN_HAVE_SLEEF ? 0.5 : 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_top_left_tap_weighs_the_north_west_neighbour),
        cmocka_unit_test(maps_work_in_place),
        cmocka_unit_test(a_layer_runs_forward_and_backward),
        cmocka_unit_test(bad_arguments_are_refused_and_nothing_is_written),
        cmocka_unit_test(overlap_is_refused_exactly_when_cells_are_shared),
        cmocka_unit_test(a_nan_or_an_infinity_reaches_its_neighbours_and_no_further),
        cmocka_unit_test(variants_agree_on_a_grid_beyond_the_caches),
        cmocka_unit_test(smooth_outputs_work_or_say_that_they_need_sleef),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
