/* cenn_settle against cenn_simulate, on both sides of each way's conditions. */
#include <cenn/cenn.h>
#include <string.h>

#include "solvers/random.h"
#include "solvers/views.h"
#include "tests/support/guarded.h"
#include "tests/support/test.h"

#define PICK(random, ...) \
    (const double[]){__VA_ARGS__}[random_below(random, COUNT(((const double[]){__VA_ARGS__})))]

enum {
    MAX_CELLS = 40 * 520,
    WAY_COUNT = CENN_WAY_BIT_STEPS + 1
};

typedef enum {
    UNCOUPLED,
    ATTRACTING,
    RANKING,
    CLASSIC
} Family;

typedef struct {
    Random random;
    cenn_simulation simulation;
    cenn_first_state start;
    cenn_boundary sides;
    cenn_term term;
    cenn_cell cell;
    cenn_plane u, state, out;
    double taps[3][25], cells[5][MAX_CELLS];
} Case;

static bool one_in(Case *c, size_t count)
{
    return random_below(&c->random, count) == 0;
}

static cenn_plane grid_of(Case *c, int index)
{
    return (cenn_plane){c->cells[index], c->u.type, c->u.rows, c->u.cols, (ptrdiff_t)c->u.cols};
}

/* Greys are eighths, so that sums are exact, and a tie is one for certain. */
static cenn_plane draw_grid(Case *c, int index, bool grey)
{
    const cenn_plane plane = grid_of(c, index);
    const double black = PICK(&c->random, -0.9, -0.4, 0, 0.4, 0.9);
    EACH_CELL (&plane, i, j) {
        const double x = random_signed(&c->random);
        set_cell(&plane, i, j, grey ? round(8 * x) / 8 : x < black ? 1 : -1);
    }
    return plane;
}

/* Each tap is 0, or a multiple of a half from `low` up to 1.5. */
static cenn_plane draw_taps(Case *c, int index, double low, bool equal)
{
    const size_t k = (size_t)PICK(&c->random, 1, 3, 3, 3, 3, 3, 5), rarity = k == 5 ? 4 : 2;
    const cenn_plane taps = {c->taps[index], c->u.type, k, k, (ptrdiff_t)k};
    EACH_CELL (&taps, i, j) {
        const double tap =
            equal ? low : low + 0.5 * (double)random_below(&c->random, (size_t)(4 - 2 * low));
        set_cell(&taps, i, j, one_in(c, rarity) ? tap : 0);
    }
    return taps;
}

static cenn_boundary draw_boundary(Case *c)
{
    return (cenn_boundary){(cenn_boundary_kind)PICK(&c->random, 0, 0, 1, 2),
                           PICK(&c->random, -1, -1, -1, 1, 1, 0, 0.5)};
}

static void set_centre(const cenn_plane *taps, double value)
{
    set_value(taps, taps->rows / 2, taps->cols / 2, value);
}

static void draw_ranking(Case *c)
{
    static const double step_up[] = {0, -1, 2.5, 1}, late_step[] = {0.25, -1, 2.5, 1};
    cenn_simulation *s = &c->simulation;
    c->term = (cenn_term){draw_taps(c, 2, 0.5, !one_in(c, 8)), CENN_SIGNAL_INPUT, CENN_SIGNAL_STATE,
                          .f = {CENN_FUNCTION_STEPS, 2, one_in(c, 10) ? late_step : step_up}};
    s->terms = &c->term;
    s->term_count = 1;
    s->a = draw_taps(c, 0, 0, true);
    set_centre(&s->a, one_in(c, 10) ? 2 : 1);
    s->b.data = NULL;
    s->bias = PICK(&c->random, -2, -1, -0.5, 0, 0, 0.5, 1, 2);
    s->step = one_in(c, 10) ? 0.125 : 1.0 / 512;
    s->time = PICK(&c->random, 1, 3, 4.5, 4.5);
    c->start.from_input |= !one_in(c, 3);
}

static void draw_network(Case *c, Family family)
{
    cenn_simulation *s = &c->simulation;
    s->a = family == UNCOUPLED
               ? draw_taps(c, 0, 0, true)
               : draw_taps(c, 0, family == CLASSIC || one_in(c, 8) ? -1.5 : 0.5, false);
    set_centre(&s->a, PICK(&c->random, -1, 0, 0.5, 1, 1, 1.5, 2, 2, 3, 4));
    s->b = draw_taps(c, 1, -1.5, false);
    if (family == ATTRACTING && one_in(c, 2))
        set_centre(&s->b, PICK(&c->random, 2, 4, 6));
    s->bias = round(8 * random_signed(&c->random)) / 2 + (one_in(c, 6) ? 0 : 0.1875);
    s->step = PICK(&c->random, 0.125, 0.25, 0.25, 0.5, 1);
    s->time = one_in(c, 6) ? PICK(&c->random, 1, 5, 40) : CENN_UNTIL_SETTLED;
    if (family == CLASSIC) {
        s->method = CENN_METHOD_DISCRETE_SIGN;
        s->time = PICK(&c->random, 1, 2, 7, 70, 70, CENN_UNTIL_SETTLED);
        s->max_time = 200;
        s->b.data = one_in(c, 2) ? NULL : s->b.data;
    } else if (family == RANKING) {
        draw_ranking(c);
    } else if (one_in(c, 6)) {
        s->method = (cenn_method)PICK(&c->random, CENN_METHOD_DISCRETE, CENN_METHOD_RK4);
    }
}

/* Now and then, one of the things that a direct way must not overlook. */
static void draw_extra(Case *c)
{
    static const cenn_factor input = {CENN_SIGNAL_INPUT, 0};
    static const cenn_product product = {1, &input};
    cenn_simulation *s = &c->simulation;
    const size_t extra = random_below(&c->random, 30);
    if (extra < 2)
        s->bias_map = draw_grid(c, 4, true);
    else if (extra == 2)
        s->frozen = draw_grid(c, 4, true);
    else if (extra == 3)
        s->output = CENN_OUTPUT_SIGN;
    else if (extra == 4 && s->term_count)
        s->products = &product;
    if (extra == 5 || extra == 6) {
        c->cell = (cenn_cell){0.5, extra == 5 ? 1 : 16};
        s->layers = &c->cell;
        s->layer_count = 1;
    } else if (extra == 7) {
        s->tau_map = grid_of(c, 4);
        EACH_CELL (&s->tau_map, i, j)
            set_cell(&s->tau_map, i, j, 16);
    }
}

static void draw_case(Case *c, uint64_t seed)
{
    c->random = random_stream(seed, 0, 0);
    const Family family = (Family)PICK(&c->random, UNCOUPLED, UNCOUPLED, ATTRACTING, ATTRACTING,
                                       ATTRACTING, ATTRACTING, RANKING, CLASSIC);
    c->simulation = (cenn_simulation)CENN_SIMULATION_INIT;
    c->u.type = one_in(c, 4) ? CENN_F64 : CENN_F32;
    c->u.cols = (size_t)PICK(&c->random, 1, 2, 5, 17, 31, 63, 64, 65, 128, 130, 600);
    c->u.rows = 1 + random_below(&c->random, c->u.cols == 600 ? 4 : one_in(c, 8) ? 45 : 12);
    if (one_in(c, 30)) { /* more than one strip */
        c->u.rows = 40;
        c->u.cols = 520;
    }
    c->u = draw_grid(c, 0, family == RANKING || one_in(c, family == UNCOUPLED ? 2 : 10));
    c->start =
        (cenn_first_state){one_in(c, 3), .value = PICK(&c->random, -1, -1, 1, 1, 1, 0, 0.5, -2)};
    if (one_in(c, 5))
        c->start.picture = cenn_picture_of(draw_grid(c, 1, one_in(c, 3)));
    c->simulation.boundary = draw_boundary(c);
    c->sides = draw_boundary(c);
    c->simulation.sides = one_in(c, 4) ? &c->sides : NULL;
    draw_network(c, family);
    draw_extra(c);
    c->state = grid_of(c, 2);
    c->out = grid_of(c, 3);
}

/* Leaves the output in `state`. False if there is none to compare with. */
static bool integrate(Case *c)
{
    const cenn_plane second = grid_of(c, 1);
    const cenn_plane *start = c->start.from_input ? &c->u : c->start.picture.data ? &second : NULL;
    EACH_CELL (&c->state, i, j)
        set_cell(&c->state, i, j, start ? get_cell(start, i, j) : c->start.value);
    cenn_simulation_outcome outcome;
    if (cenn_simulate(&c->simulation, &c->u, &c->state, &outcome))
        return false;
    assert_int_equal(cenn_system_output(&c->simulation, &c->state, &c->state), CENN_OK);
    return outcome.settled || c->simulation.time != CENN_UNTIL_SETTLED;
}

TEST(every_way_gives_what_the_integration_does)
{
    static Case c;
    size_t taken[WAY_COUNT] = {0};
    const uint64_t rounds = rounds_for(6000);
    for (uint64_t seed = 1; seed <= rounds; seed++) {
        draw_case(&c, seed);
        /* Most cases that would only be integrated twice are left out. */
        const cenn_stage stage = {&c.simulation, &c.start, seed % 16 != 0};
        const cenn_picture image = cenn_picture_of(c.u), out = cenn_picture_of(c.out);
        cenn_stage_outcome outcome;
        const cenn_status status = cenn_settle(&stage, 1, &image, &out, &outcome);
        if (status == CENN_ERROR_CANCELLED || !integrate(&c))
            continue;
        assert_int_equal(status, CENN_OK);
        taken[outcome.way]++;
        const double allowed = outcome.way == CENN_WAY_RANK          ? 1.0 / 60
                               : outcome.way == CENN_WAY_CLOSED_FORM ? 2.0 / 255
                                                                     : 0;
        EACH_CELL (&c.out, i, j)
            REQUIRE(fabs(get_cell(&c.out, i, j) - get_cell(&c.state, i, j)) <= allowed,
                    "seed %d, by %s: [%td, %td] is %g, not %g", (int)seed,
                    cenn_way_name(outcome.way), i, j, get_cell(&c.out, i, j),
                    get_cell(&c.state, i, j));
    }
    for (cenn_way way = 0; way <= CENN_WAY_BIT_STEPS; way++)
        REQUIRE(taken[way] >= rounds / 100, "only %zu by %s", taken[way], cenn_way_name(way));
}

static cenn_simulation linear(const float *a, const float *b, double bias)
{
    cenn_simulation s = CENN_SIMULATION_INIT;
    s.a = cenn_plane_f32(a, 3, 3, 3);
    s.b = cenn_plane_f32(b, 3, 3, 3);
    s.bias = bias;
    s.boundary.value = -1;
    return s;
}

static const float cross[9] = {0, 1, 0, 1, 3, 1, 0, 1, 0}, lone[9] = {[4] = 4}, one[9] = {[4] = 1},
                   minus_two[9] = {[4] = -2};

TEST(a_chain_of_bytes_runs_in_place)
{
    uint8_t pixels[3][5] = {{255, 0, 255, 0, 9}, {0, 255, 0, 255, 9}, {255, 0, 255, 0, 9}};
    const uint8_t wanted[3][5] = {{0, 255, 0, 255, 9}, {255, 255, 255, 0, 9}, {0, 255, 0, 255, 9}};
    const cenn_simulation fill = linear(cross, lone, -1), invert = linear(one, minus_two, 0);
    const cenn_stage stages[] = {{&fill, &(cenn_first_state){.value = 1}, 0}, {&invert, NULL, 0}};
    const cenn_picture picture = {pixels, CENN_PIXEL_U8, 3, 4, 5};
    cenn_stage_outcome outcomes[2];
    assert_int_equal(cenn_settle(stages, 2, &picture, &picture, outcomes), CENN_OK);
    assert_memory_equal(pixels, wanted, sizeof pixels);
    assert_string_equal(cenn_way_name(outcomes[0].way), "wave");
    assert_string_equal(cenn_way_name(outcomes[1].way), "closed-form");
}

TEST(faults_are_reported)
{
    float cells[8] = {1, -1, 1, -1};
    cenn_simulation s = linear(one, minus_two, 0);
    const cenn_stage stage = {&s, NULL, 0};
    const cenn_picture image = {cells, CENN_PIXEL_F32, 2, 2, 2};
    cenn_picture out = {cells + 4, CENN_PIXEL_F32, 2, 2, 2};
    assert_int_equal(cenn_settle(&stage, 1, &image, &out, NULL), CENN_OK);
    assert_int_equal(cenn_settle(&stage, 0, &image, &out, NULL), CENN_ERROR_ARGUMENT);
    assert_int_equal(cenn_settle(&(cenn_stage){0}, 1, &image, &out, NULL), CENN_ERROR_ARGUMENT);
    s.tolerance = 0;
    assert_int_equal(cenn_settle(&stage, 1, &image, &out, NULL), CENN_ERROR_ARGUMENT);
    s.tolerance = 1e-4;
    cells[3] = NAN;
    assert_int_equal(cenn_settle(&stage, 1, &image, &out, NULL), CENN_ERROR_NOT_FINITE);
    out.data = cells + 3;
    assert_int_equal(cenn_settle(&stage, 1, &image, &out, NULL), CENN_ERROR_OVERLAP);
    out.rows = 1;
    assert_int_equal(cenn_settle(&stage, 1, &image, &out, NULL), CENN_ERROR_SHAPE);
    out.type = CENN_PIXEL_F64;
    assert_int_equal(cenn_settle(&stage, 1, &image, &out, NULL), CENN_ERROR_TYPE);
    assert_null(cenn_way_name((cenn_way)WAY_COUNT));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_gives_what_the_integration_does),
        cmocka_unit_test(a_chain_of_bytes_runs_in_place),
        cmocka_unit_test(faults_are_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
