/* Random systems against the equation as written, in double precision. */
#include <cenn/cenn.h>

#include "solvers/dynamics/simulate.h"
#include "solvers/random.h"
#include "solvers/views.h"
#include "tests/support/test.h"

enum {
    LAYERS = 3,
    TERMS = 6,
    MOST_STEPS = 40
};

#define STEP 0.125

typedef struct {
    cenn_simulation s;
    cenn_term terms[TERMS];
    cenn_cell layers[LAYERS];
    cenn_boundary sides;
    double weights[TERMS][35], points[TERMS][8];
    size_t rows, cols, cells, steps;
    cenn_plane u, start, maps, frozen;
} Case;

static cenn_plane noise(Random *random, cenn_type type, size_t rows, size_t cols, double scale)
{
    const cenn_plane plane = {malloc(rows * cols * sizeof(double)), type, rows, cols,
                              (ptrdiff_t)cols};
    REQUIRE(plane.data, "out of memory");
    for (size_t n = 0; n < rows * cols; n++)
        set_value(&plane, 0, n, scale * random_signed(random));
    return plane;
}

static cenn_boundary any_boundary(Random *r)
{
    const cenn_boundary_kind kind = (cenn_boundary_kind)random_below(r, 3);
    return (cenn_boundary){kind, 1.3 * random_signed(r)};
}

static void make_term(Case *c, size_t t, Random *r)
{
    const size_t rows = 1 + 2 * random_below(r, 3), cols = 1 + 2 * random_below(r, 4);
    for (size_t n = 0; n < rows * cols; n++)
        c->weights[t][n] = random_below(r, 4) ? random_signed(r) / (double)(rows + cols) : 0;
    const double first = random_below(r, 2) ? 0 : -0.7;
    for (size_t n = 0; n < 4; n++) {
        c->points[t][2 * n] = first + 0.6 * (double)n;
        c->points[t][2 * n + 1] = 0.5 * random_signed(r);
    }
    cenn_term *term = &c->terms[t];
    *term = (cenn_term){.weights = cenn_plane_f64(c->weights[t], rows, cols, (ptrdiff_t)cols)};
    term->neighbour = (cenn_signal)(1 + random_below(r, 3));
    term->centre = (cenn_signal)(random_below(r, 2) ? random_below(r, 4) : 0);
    term->f.kind = (cenn_function_kind)(random_below(r, 3) ? random_below(r, 4) : 0);
    term->f.count = 2 + random_below(r, 3);
    term->f.points = c->points[t];
    term->times_v = term->f.kind && term->f.kind != CENN_FUNCTION_LINES && !random_below(r, 4);
    term->source = random_below(r, c->s.layer_count);
    term->to = random_below(r, c->s.layer_count);
    term->delay = random_below(r, 8) ? 0 : STEP / 2 * (double)random_below(r, 12);
    if (rows * cols <= 5 && !random_below(r, 3))
        term->maps = view_of(
            &c->maps, (Box){{0, (ptrdiff_t)(rows * cols * c->rows)}, {0, (ptrdiff_t)c->cols}});
}

/* Cells that see only their neighbours' inputs take many steps in one call of the kernel. */
static void uncouple(Case *c)
{
    c->s.layer_count = 1;
    c->cells = c->rows * c->cols;
    c->start.rows = c->rows;
    for (cenn_term *t = c->terms; t < c->terms + c->s.term_count; t++) {
        t->source = t->to = 0;
        t->delay = 0;
        if (t->neighbour != CENN_SIGNAL_INPUT) {
            t->weights.rows = t->weights.cols = 1;
            t->maps.rows = c->rows;
        }
    }
}

static void make_case(Case *c, uint64_t seed, cenn_type type, size_t rows, size_t cols)
{
    Random random = random_stream(seed, 0, 0), *r = &random;
    *c = (Case){.s = CENN_SIMULATION_INIT, .rows = rows, .cols = cols};
    cenn_simulation *s = &c->s;
    s->layer_count = 1 + random_below(r, LAYERS);
    s->term_count = 1 + random_below(r, TERMS);
    c->cells = s->layer_count * rows * cols;
    c->u = noise(r, type, rows, cols, 1);
    c->start = noise(r, type, s->layer_count * rows, cols, 1.4);
    c->maps = noise(r, type, 5 * rows, cols, 1);
    const cenn_plane frozen = noise(r, type, rows, cols, 1);
    for (size_t n = 0; n < rows * cols; n++)
        set_value(&frozen, 0, n, value_at(&frozen, 0, n) > 0.6);
    c->frozen = frozen;
    for (size_t m = 0; m < LAYERS; m++) {
        c->layers[m].bias = 0.3 * random_signed(r);
        c->layers[m].tau = random_below(r, 2) ? 1 : 0.5 + (double)m;
    }
    for (size_t t = 0; t < s->term_count; t++)
        make_term(c, t, r);
    s->terms = c->terms;
    s->layers = c->layers;
    s->boundary = any_boundary(r);
    c->sides = random_below(r, 2) ? any_boundary(r) : s->boundary;
    s->sides = &c->sides;
    s->output = (cenn_output)(random_below(r, 2) ? random_below(r, 3 + CENN_HAVE_SLEEF) : 0);
    s->method = (cenn_method)random_below(r, 3);
    s->step = s->method == CENN_METHOD_DISCRETE ? 1 : STEP;
    c->steps = 1 + random_below(r, s->method == CENN_METHOD_EULER ? MOST_STEPS : 5);
    s->time = (double)c->steps * s->step;
    if (!random_below(r, 4) && s->output != CENN_OUTPUT_FULL_RANGE)
        s->frozen = c->frozen;
    if (!random_below(r, 4))
        s->bias_map = c->u;
    if (seed % 5 == 1)
        uncouple(c);
}

static void free_case(const Case *c)
{
    free(c->u.data);
    free(c->start.data);
    free(c->maps.data);
    free(c->frozen.data);
}

static double apply(cenn_function f, double v)
{
    const double *p = f.points, *last = p + 2 * f.count - 2;
    if (f.kind == CENN_FUNCTION_LINES) {
        while (p + 2 < last && v > p[2])
            p += 2;
        return p[1] + (v - p[0]) * (p[3] - p[1]) / (p[2] - p[0]);
    }
    while (p < last && !(f.kind == CENN_FUNCTION_STEPS ? v <= p[0] : v < p[0]))
        p += 2;
    return f.kind ? p[1] : v;
}

static double signal_at(const Case *c, cenn_signal signal, const double *x, ptrdiff_t i,
                        ptrdiff_t j)
{
    i = index_showing(c->s.boundary.kind, i, (ptrdiff_t)c->rows);
    j = index_showing(c->sides.kind, j, (ptrdiff_t)c->cols);
    if (i < 0 || j < 0)
        return j < 0 ? c->sides.value : c->s.boundary.value;
    const double own = x[i * (ptrdiff_t)c->cols + j];
    const double by_output[] = {fmax(-1, fmin(own, 1)), fmax(-1, fmin(own, 1)), own < 0 ? -1 : 1};
    if (signal != CENN_SIGNAL_OUTPUT)
        return signal == CENN_SIGNAL_STATE ? own
               : signal                    ? value_at(&c->u, (size_t)i, (size_t)j)
                                           : 0;
    return c->s.output == CENN_OUTPUT_TANH ? tanh(own) : by_output[c->s.output];
}

static double term_at(const Case *c, const cenn_term *t, const double *seen, const double *x,
                      size_t i, size_t j)
{
    const size_t area = c->rows * c->cols, rows = t->weights.rows, cols = t->weights.cols;
    const double centre = signal_at(c, t->centre, x + t->to * area, (ptrdiff_t)i, (ptrdiff_t)j);
    double sum = 0;
    for (size_t n = 0; n < rows * cols; n++) {
        const double v =
            signal_at(c, t->neighbour, seen + t->source * area,
                      (ptrdiff_t)(i + n / cols - rows / 2), (ptrdiff_t)(j + n % cols - cols / 2)) -
            centre;
        sum += value_at(&t->weights, 0, n) * apply(t->f, v) * (t->times_v ? v : 1) *
               (t->maps.data ? value_at(&t->maps, n * c->rows + i, j) : 1);
    }
    return sum;
}

/* At `x`, which is `ahead` of the step that the history has reached. */
static void find_slope(const Case *c, const double *history, size_t step, double ahead,
                       const double *x, double *dxdt)
{
    for (size_t n = 0; n < c->cells; n++) {
        const size_t m = n / (c->rows * c->cols), i = n / c->cols % c->rows, j = n % c->cols;
        double sum = c->layers[m].bias + (!m && c->s.bias_map.data ? value_at(&c->u, i, j) : 0);
        for (const cenn_term *t = c->terms; t < c->terms + c->s.term_count; t++) {
            const double when =
                fmin(fmax((double)step + ahead - t->delay / c->s.step, 0), (double)step);
            const double *before = history + (size_t)when * c->cells, late = when - floor(when);
            if (t->to == m)
                sum +=
                    (1 - late * (t->delay > 0)) * term_at(c, t, t->delay > 0 ? before : x, x, i, j);
            if (t->to == m && t->delay > 0 && late > 0)
                sum += late * term_at(c, t, before + c->cells, x, i, j);
        }
        const bool frozen = c->s.frozen.data && value_at(&c->frozen, i, j) != 0;
        const double tau = c->s.method == CENN_METHOD_DISCRETE ? 1 : c->layers[m].tau;
        dxdt[n] = frozen ? 0 : (sum - x[n]) / tau;
    }
}

/* Every step's state, and then the first derivative. */
static double *solve(const Case *c)
{
    const size_t cells = c->cells;
    double *history = calloc((c->steps + 4) * cells, sizeof *history);
    REQUIRE(history, "out of memory");
    double *first = history + (c->steps + 1) * cells, *dxdt = first + cells, *probe = dxdt + cells;
    for (size_t n = 0; n < cells; n++)
        history[n] = value_at(&c->start, 0, n);
    find_slope(c, history, 0, 0, history, first);
    const bool rk4 = c->s.method == CENN_METHOD_RK4;
    for (size_t step = 0; step < c->steps; step++) {
        double *x = history + step * cells, *next = memcpy(x + cells, x, cells * sizeof *x);
        for (int stage = 0; stage < (rk4 ? 4 : 1); stage++) {
            const double ahead[] = {0, 0.5, 0.5, 1}, shares[] = {1, 2, 2, 1};
            for (size_t n = 0; n < cells; n++)
                probe[n] = x[n] + ahead[stage] * c->s.step * dxdt[n];
            find_slope(c, history, step, ahead[stage], probe, dxdt);
            for (size_t n = 0; n < cells; n++)
                next[n] += c->s.step * dxdt[n] * (rk4 ? shares[stage] / 6 : 1);
        }
        for (size_t n = 0; c->s.output == CENN_OUTPUT_FULL_RANGE && n < cells; n++)
            next[n] = fmax(-1, fmin(next[n], 1));
    }
    return history;
}

static cenn_plane run(const Case *c, const char *isa, int threads, size_t cache_bytes)
{
    const cenn_plane x = noise(&(Random){0}, c->u.type, c->start.rows, c->cols, 0);
    copy_cells(&x, &c->start, 0, 0);
    cenn_simulation s = c->s;
    s.threads = threads;
    assert_int_equal(cenn_isa_select(isa), CENN_OK);
    assert_int_equal(cenn_simulate_in_cache(&s, &c->u, &x, NULL, cache_bytes), CENN_OK);
    return x;
}

static void compare(const cenn_plane *got, const double *wanted, uint64_t seed)
{
    for (size_t n = 0; n < got->rows * got->cols; n++)
        REQUIRE(fabs(value_at(got, 0, n) - wanted[n]) < 1e-9 * (1 + fabs(wanted[n])),
                "system %d, cell %zu: %g, not %g", (int)seed, n, value_at(got, 0, n), wanted[n]);
}

TEST(random_systems_follow_the_equation)
{
    for (uint64_t seed = 0; seed < rounds_for(150); seed++) {
        Case c;
        make_case(&c, seed, CENN_F64, 1 + seed % 13, 1 + seed * 7 % 19);
        double *history = solve(&c);
        const cenn_plane x = run(&c, cenn_isa_available(0), 1, 1 << 20);
        compare(&x, history + c.steps * c.cells, seed);
        bool delayed = false;
        for (const cenn_term *t = c.terms; t < c.terms + c.s.term_count; t++)
            delayed |= t->delay > 0 && t->neighbour != CENN_SIGNAL_INPUT;
        const cenn_status status = cenn_system_derivative(&c.s, &c.u, &c.start, &x);
        assert_true(!status || (delayed && status == CENN_ERROR_ARGUMENT));
        if (!status && c.s.output != CENN_OUTPUT_FULL_RANGE)
            compare(&x, history + (c.steps + 1) * c.cells, seed);
        free(x.data);
        free(history);
        free_case(&c);
    }
}

/* Against the first variant, on one thread and with no wavefront. */
static void require_same_bits(const Case *c, uint64_t seed, bool all_variants)
{
    const cenn_plane wanted = run(c, cenn_isa_available(0), 1, 1 << 30);
    for (size_t v = 0; cenn_isa_available(v) && (all_variants || v == 0); v++) {
        const cenn_plane x = run(c, cenn_isa_available(v), 3, 1 << 10);
        for (size_t n = 0; n < c->cells; n++)
            REQUIRE(value_at(&x, 0, n) == value_at(&wanted, 0, n), "system %d differs under %s",
                    (int)seed, cenn_isa_available(v));
        free(x.data);
    }
    free(wanted.data);
}

TEST(variants_threads_and_caches_change_no_bit)
{
    for (uint64_t seed = 0; seed < rounds_for(44); seed++) {
        Case c;
        const bool large = seed % 11 == 2;
        make_case(&c, seed, (cenn_type)(seed % 2), large ? 331 : 21 + seed % 44,
                  large ? 203 : 75 - seed % 44);
        require_same_bits(&c, seed, !large);
        free_case(&c);
    }
}

static void require_nan_spreads(cenn_type type, bool with_maps, bool from_boundary)
{
    Random random = {1};
    const cenn_plane x = noise(&random, type, 5, 7, 2), dxdt = noise(&random, type, 5, 7, 1),
                     maps = noise(&random, type, 15, 7, 1);
    const cenn_term term = {cenn_plane_f64((double[]){1, 0, 2}, 1, 3, 3), CENN_SIGNAL_OUTPUT,
                            .maps = with_maps ? maps : (cenn_plane){0}};
    cenn_simulation s = CENN_SIMULATION_INIT;
    s.terms = &term;
    s.term_count = 1;
    if (from_boundary)
        s.boundary.value = NAN;
    else
        set_value(&x, 2, 3, NAN);
    assert_int_equal(cenn_system_derivative(&s, NULL, &x, &dxdt), CENN_OK);
    for (size_t i = 0; i < x.rows; i++)
        for (size_t j = 0; j < x.cols; j++)
            REQUIRE((bool)isnan(value_at(&dxdt, i, j)) ==
                        (from_boundary ? j == 0 || j == 6 : i == 2 && 2 <= j && j <= 4),
                    "%s: dx/dt[%zu, %zu] is %g", cenn_isa(), i, j, value_at(&dxdt, i, j));
    free(x.data);
    free(dxdt.data);
    free(maps.data);
}

TEST(a_nan_reaches_the_derivative_of_each_cell_that_sees_it)
{
    for (size_t v = 0; cenn_isa_available(v); v++) {
        assert_int_equal(cenn_isa_select(cenn_isa_available(v)), CENN_OK);
        for (int n = 0; n < 8; n++)
            require_nan_spreads((cenn_type)(n % 2), n & 2, n & 4);
    }
}

/* A dark spot spreads through a grid at rest, so most of it is skipped at first. */
TEST(skipping_changes_no_bit_of_a_system)
{
    const cenn_plane ring = cenn_plane_f64((double[]){1, 1, 1, 1, 0, 1, 1, 1, 1}, 3, 3, 3);
    const cenn_function rise = {CENN_FUNCTION_LINES, 3, (double[]){-1, 0, 0, 0, 1, 0.125}};
    const cenn_term terms[] = {
        {cenn_plane_f64(&(double){1}, 1, 1, 1), CENN_SIGNAL_OUTPUT, .source = 1, .to = 1},
        {ring, CENN_SIGNAL_OUTPUT, CENN_SIGNAL_OUTPUT, rise, .source = 1, .to = 1},
        {ring, CENN_SIGNAL_STATE, CENN_SIGNAL_INPUT, .source = 1}};
    Case c;
    make_case(&c, 0, CENN_F32, 300, 120);
    free(c.start.data);
    c.start = noise(&(Random){0}, CENN_F32, 600, 120, 0);
    set_value(&c.start, 310, 3, 1);
    memset(c.u.data, 0, c.rows * c.cols * sizeof(float));
    c.s = (cenn_simulation)CENN_SIMULATION_INIT;
    c.s.terms = terms;
    c.s.term_count = 3;
    c.s.layers = (cenn_cell[]){{0, 2}, {0, 1}};
    c.s.layer_count = 2;
    c.s.sides = &(cenn_boundary){CENN_BOUNDARY_PERIODIC, 0};
    c.s.time = 20;
    const cenn_plane whole = noise(&(Random){0}, CENN_F32, 600, 120, 0);
    cenn_simulation_outcome outcome;
    copy_cells(&whole, &c.start, 0, 0);
    assert_int_equal(cenn_simulate(&c.s, &c.u, &whole, &outcome), CENN_OK);
    assert_true(outcome.updates < outcome.steps * c.rows * c.cols * 3 / 4);
    c.s.time = 4; /* too short to skip anything */
    for (int part = 0; part < 5; part++)
        assert_int_equal(cenn_simulate(&c.s, &c.u, &c.start, NULL), CENN_OK);
    assert_memory_equal(whole.data, c.start.data, 2 * c.rows * c.cols * sizeof(float));
    free(whole.data);
    free_case(&c);
}

TEST(faults_are_refused)
{
    float cells[3] = {0};
    const cenn_plane x = cenn_plane_f32(cells, 3, 1, 1),
                     one = cenn_plane_f64(&(double){1}, 1, 1, 1);
    const cenn_signal y = CENN_SIGNAL_OUTPUT;
    const cenn_term faulty[] = {{one, .neighbour = CENN_SIGNAL_NONE},
                                {one, .neighbour = CENN_SIGNAL_INPUT},
                                {one, y, .source = 1},
                                {one, y, .delay = -1},
                                {one, y, .delay = CENN_MAX_DELAY_STEPS},
                                {one, y, .f = {CENN_FUNCTION_STEPS, 2, (double[]){1, 0, 1, 1}}},
                                {one, y, .f = {CENN_FUNCTION_LINES, 1, (double[]){1, 0}}}};
    cenn_simulation s = CENN_SIMULATION_INIT;
    s.term_count = 1;
    for (s.terms = faulty; s.terms < faulty + sizeof faulty / sizeof *faulty; s.terms++)
        assert_int_equal(cenn_simulate(&s, NULL, &x, NULL), CENN_ERROR_ARGUMENT);
    s.term_count = 0;
    s.layers = (cenn_cell[]){{0, 1}, {0, 1}, {0, -1}};
    s.layer_count = 2;
    assert_int_equal(cenn_simulate(&s, NULL, &x, NULL), CENN_ERROR_SHAPE);
    s.layer_count = 3;
    assert_int_equal(cenn_simulate(&s, NULL, &x, NULL), CENN_ERROR_ARGUMENT);
    assert_int_equal(cenn_system_sum(&s, NULL, &x, &x), CENN_ERROR_OVERLAP);
}

/* Turing's second layer decays at 1 + 18 + 16, and 2 more through the first. */
TEST(the_default_step_heeds_every_layer)
{
    const cenn_signal y = CENN_SIGNAL_OUTPUT;
    const cenn_term terms[] = {
        {cenn_plane_f64(&(double){-2}, 1, 1, 1), y, .source = 1},
        {cenn_plane_f64(&(double){2}, 1, 1, 1), y, .to = 1},
        {cenn_plane_f64((double[]){0, 4, 0, 4, -18, 4, 0, 4, 0}, 3, 3, 3), y, .source = 1, .to = 1},
        {cenn_plane_f64(&(double){4}, 1, 1, 1), CENN_SIGNAL_INPUT, CENN_SIGNAL_STATE,
         .f = {CENN_FUNCTION_STEPS, 2, (double[]){0, -1, 1, 1}}}};
    cenn_simulation s = CENN_SIMULATION_INIT;
    s.terms = terms;
    s.term_count = 3;
    s.layers = (cenn_cell[]){{0, 1}, {0, 1}};
    s.layer_count = 2;
    double limit, step;
    assert_true(!cenn_step_limit(&s, &limit) && fabs(limit - 2.0 / 37) < 1e-9);
    assert_true(!cenn_default_step(&s, &step) && step == 1.0 / 64);
    s.term_count = 2; /* a swing at the rates −1 ± 2i */
    assert_true(!cenn_step_limit(&s, &limit) && fabs(limit - 0.4) < 1e-9);
    s.term_count = 4;
    assert_true(!cenn_default_step(&s, &step) && step == 1.0 / 1024);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_systems_follow_the_equation),
        cmocka_unit_test(variants_threads_and_caches_change_no_bit),
        cmocka_unit_test(a_nan_reaches_the_derivative_of_each_cell_that_sees_it),
        cmocka_unit_test(skipping_changes_no_bit_of_a_system),
        cmocka_unit_test(faults_are_refused),
        cmocka_unit_test(the_default_step_heeds_every_layer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
