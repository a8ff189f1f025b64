#include <cenn/cenn.h>

#include "tests/support/test.h"

static double limit_of(const double *taps, size_t k, cenn_method method)
{
    cenn_simulation s = CENN_SIMULATION_INIT;
    s.a = cenn_plane_f64(taps, k, k, (ptrdiff_t)k);
    s.method = method;
    double limit;
    assert_int_equal(cenn_step_limit(&s, &limit), CENN_OK);
    return limit;
}

TEST(the_step_limit_follows_the_symbol)
{
    const double laplacian[] = {0, 3, 0, 3, -11, 3, 0, 3, 0}; /* −23 on a chessboard */
    assert_near(limit_of(laplacian, 3, CENN_METHOD_EULER), 2.0 / 24, 1e-12);
    assert_near(limit_of(laplacian, 3, CENN_METHOD_RK4), 2.785 / 24, 1e-12);
    assert_true(limit_of(laplacian, 3, CENN_METHOD_DISCRETE) == INFINITY);
    assert_true(limit_of((double[]){2}, 1, CENN_METHOD_EULER) == 2);
    /* 4 cos ω + 4 cos 2ω is least between the samples, where cos ω = −1/4. */
    const double between[25] = {[10] = 1, 4, 0, 0, 3};
    assert_near(limit_of(between, 5, CENN_METHOD_EULER), 2 / 5.5, 1e-6);

    const double turning[9] = {[3] = 1.8, 0.2, -1.8}; /* λ = −0.8 ± 3.6i */
    assert_near(limit_of(turning, 3, CENN_METHOD_EULER), 1.6 / 13.6, 1e-12);
    assert_near(limit_of(turning, 3, CENN_METHOD_RK4), 2.6 / sqrt(13.6), 1e-12);

    cenn_simulation s = CENN_SIMULATION_INIT;
    const double centres[] = {2, -5, -6, -23}, wanted[] = {0.25, 0.25, 0.125, 0x1p-5};
    double step;
    for (size_t c = 0; c < COUNT(centres); c++) {
        s.a = cenn_plane_f64(&centres[c], 1, 1, 1);
        assert_int_equal(cenn_default_step(&s, &step), CENN_OK);
        assert_true(step == wanted[c]);
    }
    s.a = cenn_plane_f64((double[]){NAN}, 1, 1, 1);
    assert_int_equal(cenn_default_step(&s, &step), CENN_ERROR_NOT_FINITE);
    s.a = cenn_plane_f64(laplacian, 2, 2, 2);
    assert_int_equal(cenn_step_limit(&s, &step), CENN_ERROR_TEMPLATE);
    assert_int_equal(cenn_step_limit(NULL, &step), CENN_ERROR_ARGUMENT);
    assert_int_equal(cenn_default_step(&s, NULL), CENN_ERROR_ARGUMENT);
}

TEST(three_layers_that_turn_set_the_limit_and_leave_doubt_once_they_grow)
{
    /* Each layer holds the next one back, so that the rates are −1 − g and −1 + g · (1 ± i√3) / 2.
     */
    double gain = -1.5, limit;
    cenn_term terms[3];
    for (size_t m = 0; m < 3; m++)
        terms[m] = (cenn_term){cenn_plane_f64(&gain, 1, 1, 1), CENN_SIGNAL_OUTPUT, .source = m,
                               .to = (m + 1) % 3};
    cenn_simulation s = CENN_SIMULATION_INIT;
    s.terms = terms;
    s.layers = (cenn_cell[]){{0, 1}, {0, 1}, {0, 1}};
    s.term_count = s.layer_count = 3;
    assert_int_equal(cenn_step_limit(&s, &limit), CENN_OK);
    assert_near(limit, 0.5 / 1.75, 1e-7);
    assert_null(cenn_step_doubt(&s));
    gain = -3;
    assert_non_null(cenn_step_doubt(&s));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_step_limit_follows_the_symbol),
        cmocka_unit_test(three_layers_that_turn_set_the_limit_and_leave_doubt_once_they_grow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
