/* The living simulator, RK45, products and the τ map. */
#include <cenn/cenn.h>
#include <string.h>

#include "solvers/random.h"
#include "tests/support/test.h"

enum {
    ROWS = 37,
    COLS = 29,
    CELLS = ROWS * COLS,
    LAYERS = 2,
    KINDS = 7
};

typedef struct {
    float a[25], b[9], u[CELLS], start[LAYERS * CELLS], taus[CELLS];
    cenn_term terms[2];
    cenn_product products[2];
    cenn_simulation simulation;
    size_t layers;
} Network;

static const double one = 1, minus_two = -2;

static cenn_plane grids(const float *cells, size_t count)
{
    return cenn_plane_f32(cells, count * ROWS, COLS, COLS);
}

static void fill(Random *random, float *values, size_t count, double scale)
{
    for (size_t n = 0; n < count; n++)
        values[n] = (float)(scale * random_signed(random));
}

/* One kind for each way in which a state can be stepped. */
static void choose_network(Network *n, uint64_t seed)
{
    static const cenn_cell cells[LAYERS] = {{0, 1}, {0.1, 2}};
    static const cenn_factor factors[] = {{CENN_SIGNAL_OUTPUT, 1}, {CENN_SIGNAL_INPUT, 0}};
    Random random = random_stream(seed, 0, 0);
    const uint64_t kind = seed % KINDS;
    const size_t k = kind == 0 ? 1 : kind == 1 ? 5 : 3;
    fill(&random, n->a, k * k, 2.0 / (double)k);
    fill(&random, n->b, 9, 0.3);
    fill(&random, n->u, CELLS, 1);
    fill(&random, n->start, COUNT(n->start), 1);
    for (size_t c = 0; c < CELLS; c++)
        n->taus[c] = 2 + n->u[c];
    n->terms[0] = (cenn_term){cenn_plane_f64(&minus_two, 1, 1, 1), CENN_SIGNAL_OUTPUT, .source = 1,
                              .delay = kind == 4 ? 0.6 : 0};
    n->terms[1] = (cenn_term){cenn_plane_f64(&one, 1, 1, 1), CENN_SIGNAL_OUTPUT, .to = 1};
    n->products[0] = (cenn_product){0, NULL};
    n->products[1] = (cenn_product){kind == 5 ? 2 : 0, factors};
    n->layers = kind >= 3 ? LAYERS : 1;
    cenn_simulation *s = &n->simulation;
    *s = (cenn_simulation)CENN_SIMULATION_INIT;
    s->a = cenn_plane_f32(n->a, k, k, (ptrdiff_t)k);
    s->b = cenn_plane_f32(n->b, 3, 3, 3);
    s->boundary = (cenn_boundary){(cenn_boundary_kind)random_below(&random, 3), 0.5};
    s->method = kind == 6 ? CENN_METHOD_RK45 : (cenn_method)random_below(&random, 3);
    s->terms = n->terms;
    s->products = n->products;
    s->term_count = n->layers == 1 ? 0 : 2;
    s->layers = cells;
    s->layer_count = n->layers;
    s->tau_map = kind >= 5 ? grids(n->taus, 1) : s->tau_map;
}

static cenn_simulator *open_network(const Network *n)
{
    const cenn_plane u = grids(n->u, 1), start = grids(n->start, n->layers);
    cenn_simulator *simulator;
    assert_int_equal(cenn_simulator_open(&simulator, &n->simulation, &u, &start), CENN_OK);
    return simulator;
}

/* Runs the network's own start forward. */
static void simulate(Network *n, double time)
{
    const cenn_plane u = grids(n->u, 1), state = grids(n->start, n->layers);
    n->simulation.time = time;
    assert_int_equal(cenn_simulate(&n->simulation, &u, &state, NULL), CENN_OK);
}

static bool shows(cenn_simulator *simulator, const Network *n)
{
    static float cells[LAYERS * CELLS];
    const cenn_plane state = grids(cells, n->layers);
    assert_int_equal(cenn_simulator_state(simulator, &state), CENN_OK);
    for (size_t c = 0; c < n->layers * CELLS; c++)
        if (cells[c] != n->start[c])
            return false;
    return true;
}

TEST(advances_of_any_length_equal_one_long_run)
{
    static Network n;
    for (uint64_t seed = 0; seed < 3 * (uint64_t)KINDS; seed++) {
        Random random = random_stream(seed, 1, 0);
        choose_network(&n, seed);
        cenn_simulator *simulator = open_network(&n);
        memset(&n, 0, sizeof n); /* as the simulator has its own copy of everything */
        double time = 0;
        for (int advance = 0; advance < 6; advance++) {
            const double more = (double)random_below(&random, 64) / 16;
            cenn_simulation_outcome outcome;
            assert_int_equal(cenn_simulator_advance(simulator, more, &outcome), CENN_OK);
            choose_network(&n, seed);
            simulate(&n, time += more);
            const double reached = n.simulation.method == CENN_METHOD_DISCRETE ? ceil(time) : time;
            REQUIRE(outcome.time == reached && shows(simulator, &n), "seed %d", (int)seed);
        }
        cenn_simulator_close(simulator);
    }
}

TEST(a_change_goes_on_as_a_new_run_would)
{
    static Network n, other;
    for (uint64_t seed = 0; seed < KINDS; seed++) {
        choose_network(&n, seed);
        choose_network(&other, seed + KINDS);
        n.terms[0].delay = other.terms[0].delay = 0;
        n.simulation.method = other.simulation.method = (cenn_method)(seed % 2);
        cenn_simulator *simulator = open_network(&n);
        const cenn_plane u = grids(other.u, 1), start = grids(other.start, n.layers);
        for (int change = 0; change < 4; change++) {
            assert_int_equal(cenn_simulator_advance(simulator, 1.125, NULL), CENN_OK);
            simulate(&n, 1.125);
            REQUIRE(shows(simulator, &n), "seed %d, change %d", (int)seed, change);
            if (change == 0) {
                assert_int_equal(cenn_simulator_set_input(simulator, &u), CENN_OK);
                memcpy(n.u, other.u, sizeof n.u);
            } else if (change == 1) {
                assert_int_equal(cenn_simulator_set_state(simulator, &start), CENN_OK);
                memcpy(n.start, other.start, sizeof n.start);
            } else {
                n.simulation = other.simulation;
                assert_int_equal(cenn_simulator_set_simulation(simulator, &n.simulation), CENN_OK);
            }
        }
        cenn_simulator_close(simulator);
    }
}

TEST(a_delay_keeps_its_history_through_changes_and_refusals)
{
    static Network n;
    choose_network(&n, 4);
    n.simulation.method = CENN_METHOD_EULER;
    cenn_simulator *simulator = open_network(&n);
    const cenn_plane u = grids(n.u, 1), short_grid = cenn_plane_f32(n.u, 1, COLS, COLS);
    cenn_simulation wrong = n.simulation;
    wrong.method = CENN_METHOD_RK45;
    assert_string_equal(cenn_method_obstacle(&wrong), "a delay");
    for (int round = 0; round < 4; round++) {
        assert_int_equal(cenn_simulator_advance(simulator, 0.875, NULL), CENN_OK);
        assert_int_equal(cenn_simulator_set_input(simulator, &u), CENN_OK);
        assert_int_equal(cenn_simulator_advance(simulator, 0.25, NULL), CENN_OK);
        assert_int_equal(cenn_simulator_set_simulation(simulator, &n.simulation), CENN_OK);
        assert_int_equal(cenn_simulator_set_simulation(simulator, &wrong), CENN_ERROR_ARGUMENT);
        assert_int_equal(cenn_simulator_set_state(simulator, &short_grid), CENN_ERROR_SHAPE);
        assert_int_equal(cenn_simulator_advance(simulator, NAN, NULL), CENN_ERROR_ARGUMENT);
    }
    simulate(&n, 4.5);
    assert_true(shows(simulator, &n));
    cenn_simulator_close(simulator);
}

TEST(rk45_has_the_same_bits_on_every_variant)
{
    static Network first, n;
    for (size_t v = 0; cenn_isa_available(v); v++) {
        cenn_isa_select(cenn_isa_available(v));
        choose_network(&n, 6);
        n.products[1].count = 2;
        simulate(&n, 5);
        if (v == 0)
            memcpy(first.start, n.start, sizeof n.start);
        assert_memory_equal(n.start, first.start, sizeof n.start);
    }
}

/* τ · dx/dt = −x + x · (2 − x) is the logistic equation. */
TEST(rk45_meets_its_tolerance_on_a_product_with_a_tau_map)
{
    const double two = 2, minus_one = -1, taus[] = {0.5, 1, 3};
    const cenn_term terms[] = {
        {cenn_plane_f64(&two, 1, 1, 1), .neighbour = CENN_SIGNAL_STATE},
        {cenn_plane_f64(&minus_one, 1, 1, 1), .neighbour = CENN_SIGNAL_STATE}};
    const cenn_product products[] = {{0, NULL}, {1, &(cenn_factor){CENN_SIGNAL_STATE, 0}}};
    cenn_simulation s = CENN_SIMULATION_INIT;
    s.terms = terms;
    s.products = products;
    s.term_count = 2;
    s.tau_map = cenn_plane_f64(taus, 1, 3, 3);
    s.time = 4;
    assert_non_null(cenn_step_doubt(&s));
    s.method = CENN_METHOD_RK45;
    const double tolerances[] = {1e-5, 1e-8, 1e-11};
    for (size_t t = 0; t < COUNT(tolerances); t++) {
        double x[] = {0.1, 0.1, 0.1};
        const cenn_plane plane = cenn_plane_f64(x, 1, 3, 3);
        s.rtol = s.atol = tolerances[t];
        assert_int_equal(cenn_simulate(&s, NULL, &plane, NULL), CENN_OK);
        for (size_t c = 0; c < 3; c++)
            assert_near(x[c], 1 / (1 + 9 * exp(-4 / taus[c])), 10 * s.rtol);
    }
}

TEST(a_slow_decay_has_not_settled_until_it_is_near)
{
    cenn_simulation s = CENN_SIMULATION_INIT;
    s.layers = &(cenn_cell){0, 5000};
    s.layer_count = 1;
    s.step = 4;
    s.max_time = 1e6;
    const double starts[] = {1, 0.3}; /* faster than the tolerance at first, and slower */
    for (size_t n = 0; n < COUNT(starts); n++) {
        double x = starts[n];
        const cenn_plane plane = cenn_plane_f64(&x, 1, 1, 1);
        cenn_simulation_outcome outcome;
        s.time = 400;
        assert_int_equal(cenn_simulate(&s, NULL, &plane, &outcome), CENN_OK);
        assert_false(outcome.settled);
        s.time = CENN_UNTIL_SETTLED;
        assert_int_equal(cenn_simulate(&s, NULL, &plane, &outcome), CENN_OK);
        assert_true(outcome.settled && 0.002 < x && x < 0.008);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(advances_of_any_length_equal_one_long_run),
        cmocka_unit_test(a_change_goes_on_as_a_new_run_would),
        cmocka_unit_test(a_delay_keeps_its_history_through_changes_and_refusals),
        cmocka_unit_test(rk45_has_the_same_bits_on_every_variant),
        cmocka_unit_test(rk45_meets_its_tolerance_on_a_product_with_a_tau_map),
        cmocka_unit_test(a_slow_decay_has_not_settled_until_it_is_near),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
