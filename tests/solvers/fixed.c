/* The 8-bit layer's public calls. tests/kernels/fixed.c covers the arithmetic. */
#include <cenn/cenn.h>
#include <string.h>

#include "solvers/random.h"
#include "tests/support/test.h"

static const int8_t identity[9] = {0, 0, 0, 0, 1, 0, 0, 0, 0};

static void fill_randomly(Random *random, void *bytes, size_t count)
{
    for (size_t c = 0; c < count; c++)
        ((uint8_t *)bytes)[c] = (uint8_t)random_bits(random);
}

TEST(a_worked_example_floors_and_clips)
{
    const int8_t y[3] = {-3, 100, -128}, u[3] = {0, 1, 2}, a[3] = {1, 3, 0}, b[3] = {0, 0, -1};
    int8_t out[3];
    cenn_fixed_settings settings = CENN_FIXED_SETTINGS_INIT;
    settings.a = a, settings.b = b, settings.rows = 1;
    settings.bias = 2, settings.shift = 1, settings.boundary.value = 5;
    const cenn_fixed_cells cells[] = {cenn_fixed_i8(y, 1, 3, 3), cenn_fixed_i8(u, 1, 3, 3),
                                      cenn_fixed_i8(out, 1, 3, 3)};
    assert_int_equal(cenn_fixed_layer(NULL, &settings, &cells[0], &cells[1], &cells[2]), CENN_OK);
    /* The sums are −3, 297 and −287. */
    assert_memory_equal(out, ((int8_t[]){-2, 127, -128}), sizeof out);
}

TEST(a_bias_at_the_end_of_its_range_does_not_wrap)
{
    const int8_t u[2] = {127, -128};
    int8_t out[2];
    const cenn_fixed_cells in = cenn_fixed_i8(u, 1, 2, 2), result = cenn_fixed_i8(out, 1, 2, 2);
    cenn_fixed_settings settings = CENN_FIXED_SETTINGS_INIT;
    settings.b = identity, settings.shift = CENN_FIXED_MAX_SHIFT;
    settings.bias = INT32_MAX;
    assert_int_equal(cenn_fixed_layer(NULL, &settings, NULL, &in, &result), CENN_OK);
    assert_memory_equal(out, ((int8_t[]){1, 0}), sizeof out);
    settings.bias = INT32_MIN;
    assert_int_equal(cenn_fixed_layer(NULL, &settings, NULL, &in, &result), CENN_OK);
    assert_memory_equal(out, ((int8_t[]){-1, -2}), sizeof out);
}

TEST(batches_and_threads_give_the_bytes_of_single_calls)
{
    enum {
        GRIDS = 2,
        ROWS = 171,
        COLS = 333,
        CELLS = ROWS * COLS,
        K = 7
    };
    static uint8_t y[GRIDS][CELLS], u[CELLS], together[GRIDS][CELLS], alone[CELLS];
    int8_t weights[2][K * K];
    Random random = {1};
    fill_randomly(&random, y, sizeof y);
    fill_randomly(&random, u, sizeof u);
    fill_randomly(&random, weights, sizeof weights);
    cenn_fixed_settings settings = CENN_FIXED_SETTINGS_INIT;
    settings.a = weights[0], settings.b = weights[1], settings.rows = settings.cols = K;
    settings.shift = 10, settings.bias = 1 << 17;
    settings.boundary.kind = CENN_BOUNDARY_PERIODIC;
    settings.sides = &(cenn_boundary){CENN_BOUNDARY_FIXED, 200};

    cenn_fixed_cells ys = cenn_fixed_u8(y[0], ROWS, COLS, COLS), us = ys, outs = ys;
    us.data = u, us.pitch = 0;
    outs.data = together[GRIDS - 1], outs.pitch = -CELLS;
    ys.count = us.count = outs.count = GRIDS;
    cenn_pool *pool;
    assert_int_equal(cenn_pool_open(3, &pool), CENN_OK);
    assert_int_equal(cenn_fixed_layer(pool, &settings, &ys, &us, &outs), CENN_OK);
    cenn_pool_close(pool);

    ys.count = us.count = outs.count = 1;
    outs.data = alone;
    for (int n = 0; n < GRIDS; n++) {
        ys.data = y[n];
        assert_int_equal(cenn_fixed_layer(NULL, &settings, &ys, &us, &outs), CENN_OK);
        assert_memory_equal(alone, together[GRIDS - 1 - n], CELLS);
    }
}

/* Makes one change to a sound call. */
#define EXPECT(status, change)                                                       \
    do {                                                                             \
        uint8_t memory[4][32] = {{7}};                                               \
        cenn_fixed_cells y = cenn_fixed_u8(memory[0], 4, 4, 8), out = y;             \
        out.data = memory[2];                                                        \
        cenn_fixed_settings settings = CENN_FIXED_SETTINGS_INIT;                     \
        settings.a = identity;                                                       \
        change;                                                                      \
        assert_int_equal(cenn_fixed_layer(NULL, &settings, &y, NULL, &out), status); \
        assert_true((status) == CENN_OK || memory[2][0] == 0);                       \
    } while (0)

TEST(faulty_calls_are_refused_before_anything_is_written)
{
    EXPECT(CENN_OK, (void)0);
    EXPECT(CENN_OK, out.data = memory[0] + 4); /* the other half of each row */
    EXPECT(CENN_OK, y.count = out.count = 2);
    EXPECT(CENN_ERROR_ARGUMENT, settings.size = 0);
    EXPECT(CENN_ERROR_ARGUMENT, settings.a = NULL);
    EXPECT(CENN_ERROR_ARGUMENT, settings.b = identity);
    EXPECT(CENN_ERROR_ARGUMENT, settings.shift = -1);
    EXPECT(CENN_ERROR_ARGUMENT, settings.shift = 32);
    EXPECT(CENN_ERROR_ARGUMENT, settings.boundary.value = -1);
    EXPECT(CENN_ERROR_ARGUMENT, settings.boundary.value = 0.5);
    EXPECT(CENN_ERROR_ARGUMENT, settings.boundary.value = NAN);
    EXPECT(CENN_ERROR_ARGUMENT, settings.boundary.kind = (cenn_boundary_kind)3);
    EXPECT(CENN_ERROR_ARGUMENT, settings.sides = &((cenn_boundary){CENN_BOUNDARY_FIXED, 256}));
    EXPECT(CENN_ERROR_ARGUMENT, y.data = NULL);
    EXPECT(CENN_ERROR_ARGUMENT, out.size++);
    EXPECT(CENN_ERROR_TYPE, y.type = CENN_FIXED_I8);
    EXPECT(CENN_ERROR_TYPE, y.type = out.type = (cenn_fixed_type)2);
    EXPECT(CENN_ERROR_TEMPLATE, settings.rows = 2);
    EXPECT(CENN_ERROR_TEMPLATE, settings.cols = 17);
    EXPECT(CENN_ERROR_SHAPE, y.cols = 3);
    EXPECT(CENN_ERROR_SHAPE, y.count = 2);
    EXPECT(CENN_ERROR_SHAPE, y.count = out.count = 0);
    EXPECT(CENN_ERROR_SHAPE, y.rows = out.rows = 0);
    EXPECT(CENN_ERROR_SHAPE, y.stride = PTRDIFF_MAX);
    EXPECT(CENN_ERROR_OVERLAP, y.data = memory[2]);
    EXPECT(CENN_ERROR_OVERLAP, y.data = memory[2] + 3);
    EXPECT(CENN_ERROR_OVERLAP, out.stride = 3);
    EXPECT(CENN_ERROR_OVERLAP, settings.a = (int8_t *)memory[2]);
    EXPECT(CENN_ERROR_OVERLAP, (y.count = out.count = 2, out.pitch = 0));
    EXPECT(CENN_ERROR_OVERLAP, (y.count = out.count = 2, y.data = memory[1]));
    assert_int_equal(cenn_fixed_layer(NULL, NULL, NULL, NULL, NULL), CENN_ERROR_ARGUMENT);
}

TEST(quantising_takes_the_largest_shift_that_fits)
{
    double weights[3] = {-1, 0.3, 0.5}, error;
    cenn_layer layer = {.b = cenn_plane_f64(weights, 1, 3, 3), .bias = 0.25, .boundary.value = -1};
    int8_t b[3];
    cenn_fixed_settings settings = CENN_FIXED_SETTINGS_INIT;
    assert_int_equal(cenn_fixed_quantise(&layer, CENN_FIXED_I8, 4, NULL, b, &settings, &error),
                     CENN_OK);
    assert_memory_equal(b, ((int8_t[]){-8, 2, 4}), sizeof b);
    assert_true(!settings.a && settings.b == b && settings.rows == 1 && settings.cols == 3);
    assert_true(settings.shift == 3 && settings.bias == 254 + 4 && settings.boundary.value == -127);
    /* The middle weight is 0.05 short at a cell of 127, the shift drops 3/8, and −128 is below −1.
     */
    assert_near(error, (0.05 * 127 + 0.375 + 1) / 127, 1e-12);

    assert_int_equal(cenn_fixed_quantise(&layer, CENN_FIXED_I8, 9, NULL, b, &settings, NULL),
                     CENN_ERROR_ARGUMENT);
    assert_int_equal(cenn_fixed_quantise(&layer, CENN_FIXED_I8, 8, b, NULL, &settings, NULL),
                     CENN_ERROR_ARGUMENT);
    weights[0] = 8;
    assert_int_equal(cenn_fixed_quantise(&layer, CENN_FIXED_I8, 4, NULL, b, &settings, NULL),
                     CENN_ERROR_ARGUMENT);
    weights[0] = NAN;
    assert_int_equal(cenn_fixed_quantise(&layer, CENN_FIXED_U8, 8, NULL, b, &settings, NULL),
                     CENN_ERROR_NOT_FINITE);
    layer.activation.slope = 0.01;
    assert_int_equal(cenn_fixed_quantise(&layer, CENN_FIXED_U8, 8, NULL, b, &settings, NULL),
                     CENN_ERROR_ARGUMENT);
    assert_true(b[0] == -8 && settings.shift == 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_worked_example_floors_and_clips),
        cmocka_unit_test(a_bias_at_the_end_of_its_range_does_not_wrap),
        cmocka_unit_test(batches_and_threads_give_the_bytes_of_single_calls),
        cmocka_unit_test(faulty_calls_are_refused_before_anything_is_written),
        cmocka_unit_test(quantising_takes_the_largest_shift_that_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
