#include <cenn/cenn.h>
#include <string.h>

#include "dispatch/cpu/variants.h"
#include "kernels/fpmode.h"
#include "solvers/dynamics/settings.h"
#include "solvers/dynamics/simulate.h"
#include "solvers/random.h"
#include "tests/support/guarded.h"
#include "tests/support/test.h"

/* The plain way to simulate: whole planes, the public kernels, one step at a time. */
typedef struct {
    cenn_simulation simulation;
    Guarded u, state, a, b, bias_map, frozen;
    Guarded x, drive, slope, stage, sum;
} Problem;

static void copy(const Guarded *to, const Guarded *from)
{
    copy_cells(&to->plane, &from->plane, 0, 0);
}

static void where_frozen(const Problem *p, const Guarded *to, const Guarded *from)
{
    for (ptrdiff_t i = 0; p->simulation.frozen.data && i < (ptrdiff_t)to->plane.rows; i++)
        for (ptrdiff_t j = 0; j < (ptrdiff_t)to->plane.cols; j++)
            if (get_cell(&p->frozen.plane, i, j) != 0)
                set_cell(&to->plane, i, j, from ? get_cell(&from->plane, i, j) : 0);
}

static void plain_slope(const Problem *p, const Guarded *at)
{
    assert_int_equal(cenn_derivative(&p->a.plane, p->simulation.boundary, &at->plane,
                                     &p->drive.plane, &p->slope.plane),
                     CENN_OK);
    where_frozen(p, &p->slope, NULL);
}

/* sum = drive + A ⋆ stage, a tap at a time in the order of kernels/table.h. */
static void add_feedback(const Problem *p)
{
    const cenn_plane *a = &p->a.plane, *shifted = &p->slope.plane;
    copy(&p->sum, &p->drive);
    EACH_CELL (a, m, l) {
        double one_tap[CENN_MAX_K * CENN_MAX_K] = {0};
        const cenn_plane shift = {one_tap, a->type, a->rows, a->cols, a->stride};
        set_cell(&shift, l, m, 1);
        cenn_correlate(&shift, p->simulation.boundary, &p->stage.plane, shifted);
        cenn_update(-get_cell(a, l, m), shifted, &p->sum.plane);
    }
}

/* Leaves the next state in `sum`. */
static void plain_step(const Problem *p, double h)
{
    const cenn_simulation *s = &p->simulation;
    if (is_discrete(s->method)) {
        const bool sign = s->method == CENN_METHOD_DISCRETE_SIGN;
        cenn_activate((cenn_activation){sign ? CENN_ACTIVATION_SIGN : CENN_ACTIVATION_PWL, 0},
                      &p->x.plane, &p->stage.plane);
        add_feedback(p);
        where_frozen(p, &p->sum, &p->x);
        return;
    }
    const bool euler = s->method == CENN_METHOD_EULER;
    copy(&p->sum, &p->x);
    copy(&p->stage, &p->x);
    for (int stage = 0; stage < (euler ? 1 : 4); stage++) {
        plain_slope(p, &p->stage);
        cenn_update(euler ? -h : stage % 3 ? -h / 3 : -h / 6, &p->slope.plane, &p->sum.plane);
        copy(&p->stage, &p->x);
        cenn_update(stage < 2 ? -h / 2 : -h, &p->slope.plane, &p->stage.plane);
    }
}

static bool plain_is_settled(const Problem *p)
{
    if (is_discrete(p->simulation.method)) {
        plain_step(p, 1);
        copy(&p->slope, &p->sum);
        cenn_update(1, &p->x.plane, &p->slope.plane);
    } else {
        plain_slope(p, &p->x);
    }
    return cenn_kernels(p->x.plane.type)->largest(&p->slope.plane) < p->simulation.tolerance;
}

static cenn_simulation_outcome plain_run(const Problem *p)
{
    const cenn_simulation *s = &p->simulation;
    const bool discrete = is_discrete(s->method), open = s->time == CENN_UNTIL_SETTLED;
    const double h = discrete ? 1 : s->step, end = open ? s->max_time : s->time;
    cenn_drive(&p->b.plane, s->bias, s->boundary, &p->u.plane, &p->drive.plane);
    if (s->bias_map.data)
        cenn_update(-1, &s->bias_map, &p->drive.plane);
    copy(&p->x, &p->state);
    cenn_simulation_outcome outcome = {0};
    for (; outcome.time < end; outcome.steps++) {
        if (open && outcome.steps % CENN_SETTLE_STEPS == 0 && plain_is_settled(p))
            break;
        const double step = discrete ? 1 : fmin(h, end - outcome.time);
        plain_step(p, step);
        copy(&p->x, &p->sum);
        outcome.time += step;
    }
    outcome.settled = plain_is_settled(p);
    return outcome;
}

/* A share `density` of the cells is random, and the others are `rest`. */
static Guarded random_plane(Random *random, cenn_plane shape, double scale, double density,
                            double rest)
{
    const Guarded guarded = guarded_create(shape, (Placement){.at_end = random_below(random, 2)});
    for (ptrdiff_t i = 0; i < (ptrdiff_t)shape.rows; i++)
        for (ptrdiff_t j = 0; j < (ptrdiff_t)shape.cols; j++)
            set_cell(&guarded.plane, i, j,
                     fabs(random_signed(random)) < density ? scale * random_signed(random) : rest);
    return guarded;
}

/* In a `calm` problem, a few seeds start waves through a grid that is otherwise at rest. */
static void choose_planes(Problem *p, Random *random, bool calm)
{
    const cenn_type type = random_below(random, 3) ? CENN_F32 : CENN_F64;
    const size_t most = calm ? 420 : random_below(random, 3) ? 130 : 6;
    const size_t rows = 1 + random_below(random, most), cols = 1 + random_below(random, most);
    const size_t k = calm ? 3 : (size_t[]){1, 3, 3, 3, 5, 7, 15}[random_below(random, 7)];
    const size_t kb = 1 + 2 * random_below(random, 3);
    const cenn_plane grid = {NULL, type, rows, cols, (ptrdiff_t)(cols + random_below(random, 3))};
    p->a = random_plane(random, (cenn_plane){NULL, type, k, k, (ptrdiff_t)k}, 3.0 / (double)k,
                        calm                      ? 0
                        : random_below(random, 2) ? 1
                                                  : 0.4,
                        0);
    p->b = random_plane(random, (cenn_plane){NULL, type, kb, kb, (ptrdiff_t)kb}, 1, !calm, 0);
    p->state = random_plane(random, grid, 40, calm ? 1e-4 : 1, -2);
    if (calm) {
        set_cell(&p->a.plane, 1, 1, 2);
        set_cell(&p->a.plane, (ptrdiff_t)random_below(random, 2) * 2,
                 (ptrdiff_t)random_below(random, 3), 2);
    }
    p->bias_map = random_plane(random, grid, 1, calm ? 1e-4 : 1, 0);
    p->frozen = random_plane(random, grid, 1, 0.02, 0);
    Guarded *others[] = {&p->u, &p->x, &p->drive, &p->slope, &p->stage, &p->sum};
    for (size_t o = 0; o < COUNT(others); o++)
        *others[o] = random_plane(random, grid, 1, o == 0, 0);
}

static int count_frame(void *count, const cenn_plane *state, double time)
{
    (void)state, (void)time;
    ++*(uint64_t *)count;
    return 0;
}

static void choose_problem(Problem *p, Random *random, bool calm)
{
    choose_planes(p, random, calm);
    cenn_simulation *s = &p->simulation;
    *s = (cenn_simulation)CENN_SIMULATION_INIT;
    s->a = p->a.plane;
    s->b = p->b.plane;
    s->bias = calm ? 2 : random_signed(random);
    s->bias_map = random_below(random, 3) ? s->bias_map : p->bias_map.plane;
    s->frozen = random_below(random, 3) ? s->frozen : p->frozen.plane;
    s->boundary = (cenn_boundary){(cenn_boundary_kind)random_below(random, 3),
                                  calm || random_below(random, 2) ? -1 : 1.5};
    s->method = (cenn_method)random_below(random, 4);
    s->step = calm ? 0.75 : 0.25;
    const size_t longest = calm ? 200 : s->a.rows > 5 ? 3 : 24;
    *(random_below(random, 2) ? &s->time : &s->max_time) =
        0.125 * (double)(1 + random_below(random, 8 * longest));
    s->threads = 1 + (int)random_below(random, 4);
    s->frame = random_below(random, 3) ? NULL : count_frame;
    s->frame_steps = 1 + random_below(random, 50);
}

TEST(wavefronts_threads_frames_and_skipping_do_not_alter_a_bit)
{
    const char *asked = getenv("CENN_TEST_ROUNDS");
    const uint64_t rounds = asked ? strtoull(asked, NULL, 10) / 10 : 300;
    uint64_t skipping = 0;
    for (uint64_t seed = 0; seed < rounds; seed++) {
        Random random = random_stream(seed, 0, 0);
        Problem p;
        uint64_t frames = 0;
        choose_problem(&p, &random, seed % 3 == 0);
        p.simulation.user = &frames;
        const FpMode mode = cenn_fpmode_enter();
        const cenn_simulation_outcome wanted = plain_run(&p);
        cenn_fpmode_restore(mode);

        cenn_simulation_outcome got;
        assert_int_equal(cenn_simulate_in_cache(&p.simulation, &p.u.plane, &p.state.plane, &got,
                                                (size_t)1 << (10 + random_below(&random, 11))),
                         CENN_OK);
        cenn_update(1, &p.state.plane, &p.x.plane);
        REQUIRE(got.steps == wanted.steps && got.time == wanted.time &&
                    got.settled == wanted.settled &&
                    cenn_kernels(p.x.plane.type)->largest(&p.x.plane) == 0,
                "seed %d: %d steps, not %d, or another state", (int)seed, (int)got.steps,
                (int)wanted.steps);
        const uint64_t every = p.simulation.frame_steps;
        assert_int_equal(frames, p.simulation.frame ? 1 + (got.steps + every - 1) / every : 0);
        skipping += got.updates < got.steps * p.x.plane.rows * p.x.plane.cols;
        Guarded *all[] = {&p.u, &p.state, &p.a,     &p.b,     &p.bias_map, &p.frozen,
                          &p.x, &p.drive, &p.slope, &p.stage, &p.sum};
        for (size_t g = 0; g < COUNT(all); g++)
            assert_true(guarded_destroy(all[g]));
    }
    assert_true(skipping >= rounds / 20);
}

/* One cell with no templates: dx/dt = z − x. */
static cenn_status relax(cenn_simulation simulation, double *x, cenn_simulation_outcome *outcome)
{
    const cenn_plane state = cenn_plane_f64(x, 1, 1, 1);
    return cenn_simulate(&simulation, NULL, &state, outcome);
}

TEST(methods_converge_at_their_order)
{
    cenn_simulation s = CENN_SIMULATION_INIT;
    s.time = 1;
    for (s.method = CENN_METHOD_EULER; s.method <= CENN_METHOD_RK4; s.method++) {
        double coarse = 1, fine = 1;
        s.step = 0.02;
        assert_int_equal(relax(s, &coarse, NULL), CENN_OK);
        s.step = 0.01;
        assert_int_equal(relax(s, &fine, NULL), CENN_OK);
        assert_near(log2((coarse - exp(-1)) / (fine - exp(-1))),
                    s.method == CENN_METHOD_RK4 ? 4 : 1, 0.05);
    }
}

TEST(the_outcome_says_how_the_run_ended)
{
    cenn_simulation s = CENN_SIMULATION_INIT;
    cenn_simulation_outcome outcome;
    double x = 100; /* 100 · 0.75ⁿ falls below the tolerance at step 49 */
    assert_int_equal(relax(s, &x, &outcome), CENN_OK);
    assert_true(outcome.settled && outcome.steps == 64 && outcome.time == 16);
    assert_int_equal(relax(s, &x, &outcome), CENN_OK);
    assert_true(outcome.settled && outcome.steps == 0);

    const double flip = -1; /* a cycle that divides the length of a round */
    s.a = cenn_plane_f64(&flip, 1, 1, 1);
    s.method = CENN_METHOD_DISCRETE;
    x = 1;
    assert_int_equal(relax(s, &x, &outcome), CENN_OK);
    assert_true(!outcome.settled && outcome.time == 1002 && x == 1);

    s = (cenn_simulation)CENN_SIMULATION_INIT;
    s.step = 0.1;
    s.time = 0.3;
    assert_int_equal(relax(s, &x, &outcome), CENN_OK);
    assert_true(outcome.steps == 3 && outcome.time == 0.3);
    s.time = 1e14; /* at rest long before */
    assert_int_equal(relax(s, &x, &outcome), CENN_OK);
    assert_true(outcome.settled && outcome.time == 1e14);
}

static int cancel_halfway(void *user, double fraction)
{
    (void)user;
    return fraction >= 0.5;
}

TEST(a_cancelled_run_leaves_the_state_at_its_time)
{
    cenn_simulation s = CENN_SIMULATION_INIT;
    s.time = 16;
    s.progress = cancel_halfway;
    cenn_simulation_outcome outcome;
    double x = 1;
    assert_int_equal(relax(s, &x, &outcome), CENN_ERROR_CANCELLED);
    assert_true(outcome.time == 8);
    assert_near(x, pow(0.75, 32), 1e-15);
}

TEST(blow_ups_and_bad_input_are_reported)
{
    cenn_simulation s[9];
    for (size_t c = 0; c < COUNT(s); c++)
        s[c] = (cenn_simulation)CENN_SIMULATION_INIT;
    const double nan = NAN;
    s[0].step = 3;
    s[1].step = 2.1; /* still far from overflowing at its end */
    s[1].time = 63;
    s[2].bias = INFINITY;
    s[3].a = cenn_plane_f64(&nan, 1, 1, 1);
    s[4].bias_map = s[3].a;
    s[5].step = 0;
    s[6].time = -2;
    s[7].b = s[3].a; /* without a u */
    s[8].frozen = cenn_plane_f32((float[]){0}, 1, 1, 1);
    const cenn_status wanted[] = {
        CENN_ERROR_DIVERGED,   CENN_ERROR_DIVERGED,   CENN_ERROR_NOT_FINITE,
        CENN_ERROR_NOT_FINITE, CENN_ERROR_NOT_FINITE, CENN_ERROR_ARGUMENT,
        CENN_ERROR_ARGUMENT,   CENN_ERROR_ARGUMENT,   CENN_ERROR_TYPE};
    for (size_t c = 0; c < COUNT(s); c++) {
        double x = 1;
        assert_int_equal(relax(s[c], &x, NULL), wanted[c]);
        assert_true(x == 1 || wanted[c] == CENN_ERROR_DIVERGED);
    }
}

TEST(a_state_that_rounding_holds_still_has_settled)
{
    for (size_t c = 0; c < 8; c++) {
        /* Rounding stops these at a speed of 2e-4 or more, or of 4e-6. */
        const float taps[] = {0, 0, 0, 0.25F * (float)(c % 2), 1, 0, 0, 0, 0};
        float x[3] = {0};
        cenn_simulation s = CENN_SIMULATION_INIT;
        s.a = cenn_plane_f32(taps, 3, 3, 3);
        s.bias = 40.3;
        s.method = c & 2 ? CENN_METHOD_RK4 : CENN_METHOD_EULER;
        *(c & 4 ? &s.tolerance : &s.step) = c & 4 ? 1e-6 : 0.005;
        const cenn_plane plane = cenn_plane_f32(x, 1, 3, 3);
        cenn_simulation_outcome outcome;
        assert_int_equal(cenn_simulate(&s, NULL, &plane, &outcome), CENN_OK);
        assert_true(outcome.settled && outcome.time < 40);
        assert_near(x[2], 41.3 + taps[3], 3e-3);
    }
}

static int stop_if_periodic(void *periodic, double fraction)
{
    (void)fraction;
    return *(int *)periodic;
}

/* From a random state of ±1, until it settles or looks periodic. Negative for the latter. */
static double time_to_verdict(cenn_simulation s, const float taps[9], size_t rows, size_t cols)
{
    static float x[2000];
    Random random = {1};
    for (size_t c = 0; c < rows * cols; c++)
        x[c] = random_below(&random, 2) ? 1 : -1;
    const cenn_plane plane = cenn_plane_f32(x, rows, cols, (ptrdiff_t)cols);
    int periodic;
    s.a = cenn_plane_f32(taps, 3, 3, 3);
    s.user = s.periodic = &periodic;
    s.progress = stop_if_periodic;
    s.max_time = 1e5;
    cenn_simulation_outcome outcome;
    const cenn_status status = cenn_simulate(&s, NULL, &plane, &outcome);
    assert_true(periodic ? status == CENN_ERROR_CANCELLED : status == CENN_OK && outcome.settled);
    return periodic ? -outcome.time : outcome.time;
}

TEST(oscillations_look_periodic_and_slow_runs_do_not)
{
    const float waves[] = {0.3F, 0.9F, -0.4F, 1.1F, 1.2F, -1.1F, 0.4F, -0.9F, -0.3F},
                components[9] = {[3] = 1, 2, -1}, diffusion[9] = {[3] = 0.5F, 0, 0.5F},
                damped[9] = {[3] = 0.05F, 0.99F, -0.05F};
    cenn_simulation s = CENN_SIMULATION_INIT;
    const double time = time_to_verdict(s, waves, 12, 16);
    assert_true(-1500 < time && time < 0);
    for (size_t v = 0; cenn_isa_available(v); v++) {
        cenn_isa_select(cenn_isa_available(v));
        assert_true(time_to_verdict(s, waves, 12, 16) == time);
    }
    assert_true(time_to_verdict(s, damped, 10, 30) > 700);
    s.tolerance = 1e-5;
    assert_true(time_to_verdict(s, diffusion, 1, 200) > 2000);
    s.boundary.value = -1;
    assert_true(time_to_verdict(s, components, 1, 2000) > 1500);
}

TEST(a_run_that_stays_periodic_ends_unless_it_has_a_max_time)
{
    static float x[200 * 200] = {1}; /* one cell flickers, so every check sees the same state */
    const cenn_plane plane = cenn_plane_f32(x, 200, 200, 200);
    int periodic;
    cenn_simulation s = CENN_SIMULATION_INIT;
    s.a = cenn_plane_f32((float[]){-1}, 1, 1, 1);
    s.method = CENN_METHOD_DISCRETE;
    s.periodic = &periodic;
    cenn_simulation_outcome outcome;
    assert_int_equal(cenn_simulate(&s, NULL, &plane, &outcome), CENN_OK);
    assert_true(periodic && !outcome.settled && outcome.time < 3e4);
    s.max_time = 4e4;
    assert_int_equal(cenn_simulate(&s, NULL, &plane, &outcome), CENN_OK);
    assert_true(periodic && outcome.time == 4e4);
}

TEST(every_variant_finds_a_value_that_is_not_finite)
{
    for (size_t v = 0; cenn_variant_available(v); v++) {
        for (size_t at = 0; at < 38; at++) {
            float singles[38] = {0};
            double doubles[38] = {0};
            singles[at] = at % 2 ? NAN : -INFINITY;
            doubles[at] = singles[at];
            singles[37 - at] = 5;
            doubles[37 - at] = 5;
            const cenn_plane planes[] = {cenn_plane_f32(singles, 2, 19, 19),
                                         cenn_plane_f64(doubles, 2, 19, 19)};
            for (size_t t = 0; t < 2; t++)
                assert_true(cenn_variant_available(v)->kernels[t]->largest(&planes[t]) == INFINITY);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wavefronts_threads_frames_and_skipping_do_not_alter_a_bit),
        cmocka_unit_test(methods_converge_at_their_order),
        cmocka_unit_test(the_outcome_says_how_the_run_ended),
        cmocka_unit_test(a_cancelled_run_leaves_the_state_at_its_time),
        cmocka_unit_test(blow_ups_and_bad_input_are_reported),
        cmocka_unit_test(a_state_that_rounding_holds_still_has_settled),
        cmocka_unit_test(oscillations_look_periodic_and_slow_runs_do_not),
        cmocka_unit_test(a_run_that_stays_periodic_ends_unless_it_has_a_max_time),
        cmocka_unit_test(every_variant_finds_a_value_that_is_not_finite),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
