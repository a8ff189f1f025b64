/* cenn_simulate_backward, against a plain run that carries a derivative forward beside its state.
 */
#include <cenn/cenn.h>

#include "solvers/random.h"
#include "solvers/views.h"
#include "tests/support/test.h"

/* What a run depends on. Each has a gradient. */
enum {
    A,
    B,
    U,
    STATE,
    BIAS_MAP,
    BIAS,
    OPERANDS
};

typedef struct {
    cenn_type type;
    size_t rows, cols, a_size, b_size; /* a template of size 0 is absent */
    cenn_boundary ends, sides;
    double time;
    bool has_map, full_range;
} Problem;

typedef struct {
    cenn_plane of[OPERANDS];
} Operands;

/* A number, and its derivative along one direction. */
typedef struct {
    double value, slope;
} Dual;

static const double step = 0.25;

static const cenn_boundary boundaries[] = {{CENN_BOUNDARY_FIXED, 0},
                                           {CENN_BOUNDARY_FIXED, -1.5},
                                           {CENN_BOUNDARY_ZERO_FLUX, 0},
                                           {CENN_BOUNDARY_PERIODIC, 0}};

static cenn_plane random_plane(cenn_type type, size_t rows, size_t cols, double size,
                               Random *random)
{
    if (!rows || !cols)
        return (cenn_plane)CENN_NO_PLANE;
    const cenn_plane plane = {calloc(rows * cols, cell_bytes(type)), type, rows, cols,
                              (ptrdiff_t)cols};
    REQUIRE(plane.data, "out of memory");
    for (size_t c = 0; c < rows * cols; c++)
        set_value(&plane, c / cols, c % cols, size * random_signed(random));
    return plane;
}

/* Of sizes that saturate some cells, and leave others linear. */
static Operands random_operands(const Problem *p, Random *random)
{
    const size_t rows[OPERANDS] =
        {p->a_size, p->b_size, p->b_size ? p->rows : 0, p->rows, p->has_map ? p->rows : 0, 1},
                 cols[OPERANDS] = {p->a_size, p->b_size, p->cols, p->cols, p->cols, 1};
    Operands operands;
    for (int o = 0; o < OPERANDS; o++)
        operands.of[o] = random_plane(p->type, rows[o], cols[o],
                                      o <= B ? 1.3 / fmax(1, (double)rows[o]) : 1.3, random);
    return operands;
}

static void free_operands(const Operands *operands)
{
    for (int o = 0; o < OPERANDS; o++)
        free(operands->of[o].data);
}

/* An operand's cells, with `direction` as their slopes unless it is NULL. An absent one is zeros.
 */
static Dual *duals_of(const cenn_plane *plane, const cenn_plane *direction, size_t cells)
{
    Dual *duals = calloc(cells + plane->rows * plane->cols, sizeof *duals);
    REQUIRE(duals, "out of memory");
    for (size_t i = 0; i < plane->rows; i++)
        for (size_t j = 0; j < plane->cols; j++)
            duals[i * plane->cols + j] =
                (Dual){value_at(plane, i, j), direction ? value_at(direction, i, j) : 0};
    return duals;
}

/* −1 where the fixed value shows. */
static long index_seen(cenn_boundary boundary, long index, long count)
{
    if (0 <= index && index < count)
        return index;
    if (boundary.kind == CENN_BOUNDARY_PERIODIC)
        return (index % count + count) % count;
    if (boundary.kind == CENN_BOUNDARY_ZERO_FLUX)
        return index < 0 ? 0 : count - 1;
    return -1;
}

static Dual correlate_at(const Problem *p, const Dual *taps, long k, const Dual *grid, long cell)
{
    const long rows = (long)p->rows, cols = (long)p->cols;
    Dual sum = {0, 0};
    for (long tap = 0; tap < k * k; tap++) {
        const long i = index_seen(p->ends, cell / cols + tap / k - k / 2, rows),
                   j = index_seen(p->sides, cell % cols + tap % k - k / 2, cols);
        const Dual seen = j < 0   ? (Dual){p->sides.value, 0}
                          : i < 0 ? (Dual){p->ends.value, 0}
                                  : grid[i * cols + j];
        sum.value += taps[tap].value * seen.value;
        sum.slope += taps[tap].slope * seen.value + taps[tap].value * seen.slope;
    }
    return sum;
}

static void add(Dual *sum, double factor, Dual term)
{
    *sum = (Dual){sum->value + factor * term.value, sum->slope + factor * term.slope};
}

static Dual clamped(Dual x)
{
    return fabs(x.value) < 1 ? x : (Dual){copysign(1, x.value), 0};
}

/* Leaves the drive in the bias map's place, and the last state in the first's. */
static void run_reference(const Problem *p, Dual *const of[OPERANDS], Dual *y)
{
    const long cells = (long)(p->rows * p->cols);
    Dual *x = of[STATE], *drive = of[BIAS_MAP];
    for (long c = 0; c < cells; c++) {
        add(&drive[c], 1, of[BIAS][0]);
        add(&drive[c], 1, correlate_at(p, of[B], (long)p->b_size, of[U], c));
    }
    for (int n = 0; n * step < p->time; n++) {
        const double length = fmin(step, p->time - n * step);
        for (long c = 0; c < cells; c++)
            y[c] = clamped(x[c]);
        for (long c = 0; c < cells; c++) {
            add(&x[c], -length, x[c]);
            add(&x[c], length, correlate_at(p, of[A], (long)p->a_size, y, c));
            add(&x[c], length, drive[c]);
            if (p->full_range)
                x[c] = clamped(x[c]);
        }
    }
}

/* Of the loss Σ grad · x, where one operand moves along `direction`. */
static double reference_slope(const Problem *p, const Operands *operands, const cenn_plane *grad,
                              int moving, const cenn_plane *direction)
{
    const size_t cells = p->rows * p->cols;
    Dual *of[OPERANDS], *y = duals_of(grad, NULL, 0);
    for (int o = 0; o < OPERANDS; o++)
        of[o] = duals_of(&operands->of[o], o == moving ? direction : NULL, cells);
    run_reference(p, of, y);
    double slope = 0;
    for (size_t c = 0; c < cells; c++)
        slope += value_at(grad, c / p->cols, c % p->cols) * of[STATE][c].slope;
    for (int o = 0; o < OPERANDS; o++)
        free(of[o]);
    free(y);
    return slope;
}

static cenn_simulation simulation_of(const Problem *p, const Operands *operands)
{
    cenn_simulation s = CENN_SIMULATION_INIT;
    s.a = operands->of[A];
    s.b = operands->of[B];
    s.bias_map = operands->of[BIAS_MAP];
    s.bias = value_at(&operands->of[BIAS], 0, 0);
    s.boundary = p->ends;
    s.sides = &p->sides;
    s.output = p->full_range ? CENN_OUTPUT_FULL_RANGE : CENN_OUTPUT_CLAMP;
    s.step = step;
    s.time = p->time;
    return s;
}

static cenn_status find_gradients(const cenn_simulation *s, const Operands *operands,
                                  const cenn_plane *grad, const Operands *found)
{
    const cenn_plane *to = found->of;
    cenn_run_gradients out = {
        sizeof out, to[A], to[B], to[U], to[STATE], to[BIAS_MAP], value_at(&to[BIAS], 0, 0)};
    const cenn_status status =
        cenn_simulate_backward(s, grad, &operands->of[U], &operands->of[STATE], &out);
    set_value(&to[BIAS], 0, 0, out.bias);
    return status;
}

static double dot(const cenn_plane *a, const cenn_plane *b)
{
    double sum = 0;
    for (size_t i = 0; i < a->rows; i++)
        for (size_t j = 0; j < a->cols; j++)
            sum += value_at(a, i, j) * value_at(b, i, j);
    return sum;
}

/* A gradient that is wrong anywhere is wrong along a random direction. */
static void check_problem(const Problem *p, Random *random)
{
    const Operands operands = random_operands(p, random), found = random_operands(p, random),
                   directions = random_operands(p, random);
    const cenn_plane grad = random_plane(p->type, p->rows, p->cols, 1, random);
    const cenn_simulation s = simulation_of(p, &operands);
    double wanted[OPERANDS] = {0};
    for (int o = 0; o < OPERANDS; o++)
        if (operands.of[o].data)
            wanted[o] = reference_slope(p, &operands, &grad, o, &directions.of[o]);
    for (size_t v = 0; cenn_isa_available(v); v++) {
        assert_int_equal(cenn_isa_select(cenn_isa_available(v)), CENN_OK);
        assert_int_equal(find_gradients(&s, &operands, &grad, &found), CENN_OK);
        for (int o = 0; o < OPERANDS; o++) {
            const double size = 1 + sqrt(dot(&found.of[o], &found.of[o]));
            assert_near(dot(&found.of[o], &directions.of[o]), wanted[o],
                        size * (p->type == CENN_F32 ? 1e-4 : 1e-11));
        }
    }
    cenn_isa_select(NULL);
    free_operands(&operands);
    free_operands(&found);
    free_operands(&directions);
    free(grad.data);
}

/* Grids may be smaller than the templates, or have more rows than a vector has lanes. */
TEST(gradients_match_the_reference_under_every_pair_of_boundaries)
{
    static const size_t sizes[] = {0, 1, 3, 3, 5, 7, 9};
    const size_t kinds = COUNT(boundaries);
    Random random = {11};
    for (size_t n = 0; n < 6 * kinds * kinds; n++) {
        Problem p = {n / (kinds * kinds) % 2 ? CENN_F32 : CENN_F64, .ends = boundaries[n % kinds],
                     .sides = boundaries[n / kinds % kinds]};
        p.rows = 1 + random_below(&random, n % 3 ? 37 : 3);
        p.cols = 1 + random_below(&random, n % 5 ? 7 : 19);
        p.a_size = sizes[random_below(&random, COUNT(sizes))];
        p.b_size = sizes[random_below(&random, COUNT(sizes))];
        p.time = 0.1 * (double)random_below(&random, 14); /* the last step is often cut short */
        p.has_map = random_below(&random, 2);
        p.full_range = random_below(&random, 3) == 0;
        check_problem(&p, &random);
    }
}

static int count_report(void *count, double fraction)
{
    (void)fraction;
    ++*(int *)count;
    return 0;
}

/* Wide ghost cells around one row make the planes large, and leave the reference little to do. */
TEST(a_run_that_is_too_long_to_keep_goes_by_checkpoints)
{
    Problem p = {CENN_F64, 1, 40, 3, 15, boundaries[2], boundaries[2], 105.1, true, false};
    Random random = {12};
    const Operands operands = random_operands(&p, &random);
    cenn_simulation s = simulation_of(&p, &operands);
    cenn_run_gradients none = CENN_RUN_GRADIENTS_INIT;
    const cenn_plane *x = &operands.of[STATE];
    int reports = 0;
    s.progress = count_report;
    s.user = &reports;
    assert_int_equal(cenn_simulate_backward(&s, x, x, x, &none), CENN_OK);
    assert_true(reports > 1); /* one for each pass over a segment */
    free_operands(&operands);
    check_problem(&p, &random);
    p.full_range = true;
    check_problem(&p, &random);
}

TEST(what_has_no_gradient_is_refused_and_nothing_is_written)
{
    const Problem p = {CENN_F64, 4, 5, 3, 3, boundaries[0], boundaries[0], 1, true, false};
    Random random = {13};
    const Operands operands = random_operands(&p, &random), found = random_operands(&p, &random);
    const cenn_plane *x = &operands.of[STATE];
    const cenn_term term = {.weights = operands.of[A], .neighbour = CENN_SIGNAL_OUTPUT};
    const cenn_product product = {0, NULL};
    const cenn_cell cell = {0, 2};
    cenn_simulation refused[11];
    for (size_t n = 0; n < COUNT(refused); n++)
        refused[n] = simulation_of(&p, &operands);
    refused[0].method = CENN_METHOD_RK4;
    refused[1].method = CENN_METHOD_DISCRETE;
    refused[2].method = CENN_METHOD_DISCRETE_SIGN;
    refused[3].method = CENN_METHOD_RK45;
    refused[4].time = CENN_UNTIL_SETTLED;
    refused[5].frozen = *x;
    refused[6].terms = &term;
    refused[6].term_count = 1;
    refused[7].layers = &cell;
    refused[7].layer_count = 1;
    refused[8].output = CENN_OUTPUT_SIGN;
    refused[9].products = &product;
    refused[10].tau_map = *x;
    double before[OPERANDS];
    for (int o = 0; o < OPERANDS; o++)
        before[o] = dot(&found.of[o], &found.of[o]);
    for (size_t n = 0; n < COUNT(refused); n++)
        assert_int_equal(find_gradients(&refused[n], &operands, x, &found), CENN_ERROR_ARGUMENT);
    for (int o = 0; o < OPERANDS; o++)
        assert_true(dot(&found.of[o], &found.of[o]) == before[o]);
    free_operands(&operands);
    free_operands(&found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_match_the_reference_under_every_pair_of_boundaries),
        cmocka_unit_test(a_run_that_is_too_long_to_keep_goes_by_checkpoints),
        cmocka_unit_test(what_has_no_gradient_is_refused_and_nothing_is_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
