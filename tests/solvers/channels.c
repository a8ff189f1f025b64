/* The network call with channels, against plain loops in double precision. */
#include <cenn/cenn.h>

#include "solvers/random.h"
#include "solvers/views.h"
#include "tests/support/guarded.h"
#include "tests/support/test.h"

typedef struct {
    cenn_type type;
    ptrdiff_t count, rows, cols;
    cenn_network network;
} Case;

/* All the numbers of a case lie in one row, in this order. */
typedef enum {
    U,
    GRAD,
    A,
    B,
    BIAS,
    OUTPUT,
    OF_U,
    OF_A,
    OF_B,
    OF_BIAS,
    END
} Role;

static ptrdiff_t start_of(const Case *c, Role role)
{
    const cenn_network *n = &c->network;
    const ptrdiff_t cells = c->count * c->rows * c->cols,
                    biases = (ptrdiff_t)n->layers * n->channels, u = cells * n->in_channels,
                    y = cells * n->channels, a = biases * n->channels * n->k * n->k,
                    b = biases * n->in_channels * n->k * n->k;
    const ptrdiff_t lengths[END] = {u, y, a, b, biases, y, u, a, b, biases};
    ptrdiff_t start = 0;
    for (Role r = U; r < role; r++)
        start += lengths[r];
    return start;
}

/* One channel of a layer's input, with the template that leads from it to one of the output. */
typedef struct {
    const double *cells, *taps;
    double *of_cells, *of_taps;
} Link;

/* Returns the link's share of cell (i, j), and sends `delta` back through it. */
static double follow(const Case *c, Link link, ptrdiff_t i, ptrdiff_t j, double delta)
{
    const ptrdiff_t k = c->network.k;
    const cenn_boundary boundary = c->network.boundary;
    double sum = 0;
    for (ptrdiff_t tap = 0; tap < k * k; tap++) {
        const ptrdiff_t p = index_showing(boundary.kind, i + tap / k - k / 2, c->rows),
                        q = index_showing(boundary.kind, j + tap % k - k / 2, c->cols);
        const bool inside = p >= 0 && q >= 0;
        const double seen = inside ? link.cells[p * c->cols + q] : boundary.value;
        sum += link.taps[tap] * seen;
        link.of_taps[tap] += delta * seen;
        if (inside)
            link.of_cells[p * c->cols + q] += delta * link.taps[tap];
    }
    return sum;
}

/* `y` and `of_y` hold one image's y = 0 and its outputs. Going forward, `of_y` is all 0. */
static void pass_layer(const Case *c, double *all, ptrdiff_t image, ptrdiff_t t, double *y,
                       double *of_y)
{
    const cenn_network *n = &c->network;
    const ptrdiff_t cells = c->rows * c->cols, taps = (ptrdiff_t)n->k * n->k;
    for (ptrdiff_t row = t * n->channels; row < (t + 1) * n->channels; row++) {
        for (ptrdiff_t cell = 0; cell < cells; cell++) {
            const ptrdiff_t own = (row + n->channels) * cells + cell;
            const double delta = of_y[own] * (fabs(y[own]) < 1 ? 1 : n->slope);
            double x = all[start_of(c, BIAS) + row];
            all[start_of(c, OF_BIAS) + row] += delta;
            for (ptrdiff_t from = 0; from < n->channels; from++) {
                const ptrdiff_t at = (t * n->channels + from) * cells,
                                tap = (row * n->channels + from) * taps;
                x += follow(c,
                            (Link){y + at, all + start_of(c, A) + tap, of_y + at,
                                   all + start_of(c, OF_A) + tap},
                            cell / c->cols, cell % c->cols, delta);
            }
            for (ptrdiff_t from = 0; from < n->in_channels; from++) {
                const ptrdiff_t at = (image * n->in_channels + from) * cells,
                                tap = (row * n->in_channels + from) * taps;
                x += follow(c,
                            (Link){all + at, all + start_of(c, B) + tap,
                                   all + start_of(c, OF_U) + at, all + start_of(c, OF_B) + tap},
                            cell / c->cols, cell % c->cols, delta);
            }
            y[own] = fabs(x) < 1 ? x : copysign(1, x) * (1 - n->slope) + n->slope * x;
        }
    }
}

static void run_oracle(const Case *c, double *all)
{
    const ptrdiff_t layers = c->network.layers, size = c->network.channels * c->rows * c->cols;
    for (ptrdiff_t image = 0; image < c->count; image++) {
        double *y = calloc((size_t)(2 * (layers + 1) * size), sizeof *y),
               *of_y = y + (layers + 1) * size;
        for (ptrdiff_t t = 0; t < layers; t++)
            pass_layer(c, all, image, t, y, of_y);
        for (ptrdiff_t n = 0; n < size; n++) {
            all[start_of(c, OUTPUT) + image * size + n] = y[layers * size + n];
            of_y[layers * size + n] = all[start_of(c, GRAD) + image * size + n];
        }
        for (ptrdiff_t t = layers; t-- > 0;)
            pass_layer(c, all, image, t, y, of_y);
        free(y);
    }
}

static cenn_batch batch_at(const Case *c, const cenn_plane *numbers, Role role, int channels)
{
    return cenn_batch_of((cenn_plane){bytes_at(numbers, 0, start_of(c, role)), c->type,
                                      (size_t)c->rows, (size_t)c->cols, c->cols},
                         (size_t)(c->count * channels));
}

/* In a workspace of just the size asked for, which starts as NaN. */
static void run_library(const Case *c, const cenn_plane *numbers, cenn_pool *pool, bool keep)
{
    cenn_network n = c->network;
    n.a = bytes_at(numbers, 0, start_of(c, A));
    n.b = bytes_at(numbers, 0, start_of(c, B));
    n.bias = bytes_at(numbers, 0, start_of(c, BIAS));
    n.pool = pool;
    n.keep = keep;
    const cenn_batch u = batch_at(c, numbers, U, n.in_channels),
                     grad = batch_at(c, numbers, GRAD, n.channels),
                     output = batch_at(c, numbers, OUTPUT, n.channels);
    const cenn_network_gradients gradients = {
        sizeof gradients, bytes_at(numbers, 0, start_of(c, OF_A)),
        bytes_at(numbers, 0, start_of(c, OF_B)), bytes_at(numbers, 0, start_of(c, OF_BIAS)),
        batch_at(c, numbers, OF_U, n.in_channels)};
    for (ptrdiff_t i = start_of(c, OUTPUT); i < start_of(c, keep ? END : OF_U); i++)
        set_cell(numbers, 0, i, NAN);
    size_t bytes;
    assert_int_equal(cenn_network_workspace(&n, &u, &bytes), CENN_OK);
    Guarded memory = guarded_create(cenn_plane_f32(NULL, 1, bytes / 4, (ptrdiff_t)bytes / 4),
                                    (Placement){.at_end = true, .offset = 15});
    assert_int_equal(cenn_network_forward(&n, &u, &output, memory.plane.data, bytes), CENN_OK);
    assert_int_equal(cenn_network_backward(&n, &grad, &gradients, memory.plane.data, bytes),
                     keep ? CENN_OK : CENN_ERROR_WORKSPACE);
    assert_true(guarded_destroy(&memory));
}

static void assert_results(const Case *c, const cenn_plane *numbers, double *wanted, double epsilon)
{
    const cenn_network *n = &c->network;
    const double of_sums = epsilon * sqrt((double)(c->count * c->rows * c->cols));
    for (ptrdiff_t i = start_of(c, OUTPUT); i < start_of(c, END); i++) {
        const double got = get_cell(numbers, 0, i);
        REQUIRE(fabs(got - wanted[i]) <= (i < start_of(c, OF_A) ? epsilon : of_sums),
                "%s, type %d, %td of %tdx%td, C=%d, Cu=%d, K=%d, boundary %d: result %td is %.17g, "
                "not %.17g",
                cenn_isa(), c->type, c->count, c->rows, c->cols, n->channels, n->in_channels, n->k,
                n->boundary.kind, i - start_of(c, OUTPUT), got, wanted[i]);
        wanted[i] = got; /* so that the next comparison can be exact */
    }
}

static void check_case(const Case *c, Random *random, cenn_pool *pool)
{
    const cenn_network *n = &c->network;
    const ptrdiff_t length = start_of(c, END);
    Guarded memory = guarded_create((cenn_plane){NULL, c->type, 1, (size_t)length, length},
                                    (Placement){.at_end = false});
    double *wanted = calloc((size_t)length, sizeof *wanted);
    for (ptrdiff_t i = 0; i < start_of(c, OUTPUT); i++) {
        const double scale =
            i < start_of(c, A) ? 1.5 : 2 / sqrt(n->channels + n->in_channels) / n->k;
        set_cell(&memory.plane, 0, i, scale * random_signed(random));
        wanted[i] = get_cell(&memory.plane, 0, i);
    }
    run_oracle(c, wanted);
    for (size_t v = 0; cenn_isa_available(v); v++) {
        cenn_isa_select(cenn_isa_available(v));
        run_library(c, &memory.plane, v % 2 ? pool : NULL, true);
        assert_results(c, &memory.plane, wanted, v ? 0 : c->type == CENN_F32 ? 3e-5 : 1e-13);
    }
    run_library(c, &memory.plane, pool, false);
    assert_results(c, &memory.plane, wanted, 0);
    free(wanted);
    assert_true(guarded_destroy(&memory));
}

TEST(channels_follow_the_equations_whatever_the_variant_or_threads)
{
    /* Images in lanes; strips that divide the grid, overlap, or are thinner than the reach. */
    static const int shapes[][7] = {
        /* N, H, W, T, K, C, Cu */
        {16, 9, 5, 3, 3, 7, 2},  {31, 6, 4, 2, 5, 2, 3},  {15, 2, 1, 2, 7, 3, 1},
        {16, 3, 3, 2, 1, 5, 5},  {1, 32, 32, 2, 3, 4, 1}, {2, 37, 21, 3, 3, 1, 3},
        {1, 45, 50, 2, 5, 3, 2}, {3, 5, 7, 2, 11, 2, 2},  {1, 1, 1, 2, 15, 2, 1},
        {1, 1, 70, 2, 3, 2, 2},  {1, 4, 3, 1, 3, 64, 64}, {1, 64, 48, 2, 3, 9, 9}};
    static const cenn_boundary boundaries[] = {{CENN_BOUNDARY_FIXED, 0},
                                               {CENN_BOUNDARY_FIXED, -0.5},
                                               {CENN_BOUNDARY_ZERO_FLUX, 0},
                                               {CENN_BOUNDARY_PERIODIC, 0}};
    cenn_pool *pool;
    Random random = {5};
    assert_int_equal(cenn_pool_open(3, &pool), CENN_OK);
    for (size_t s = 0; s < COUNT(shapes); s++) {
        const int *size = shapes[s];
        /* The last is large enough for threads to share its layers, and so is slow. */
        for (size_t b = 0; b < (s + 1 < COUNT(shapes) ? COUNT(boundaries) : 1); b++)
            check_case(&(Case){(cenn_type)((s + b) % 2),
                               size[0],
                               size[1],
                               size[2],
                               {sizeof(cenn_network), size[3], size[4], .slope = b == 1 ? 0 : 0.1,
                                .boundary = boundaries[(s + b + 3) % 4], .channels = size[5],
                                .in_channels = size[6]}},
                       &random, pool);
    }
    cenn_pool_close(pool);
}

TEST(channels_must_be_few_enough_and_fill_the_batches)
{
    static char workspace[1 << 16];
    static const float weights[2 * 3] = {0};
    float cells[6] = {0}, results[6];
    cenn_network n = {sizeof n,        1, 1, weights, weights, weights, .keep = 1, .channels = 2,
                      .in_channels = 3};
    const cenn_batch u = cenn_batch_of(cenn_plane_f32(cells, 1, 1, 1), 6);
    cenn_batch output = cenn_batch_of(cenn_plane_f32(results, 1, 1, 1), 6);
    const cenn_network_gradients none = CENN_NETWORK_GRADIENTS_INIT;
    const size_t bytes = sizeof workspace;
    assert_int_equal(cenn_network_forward(&n, &u, &output, workspace, bytes), CENN_ERROR_SHAPE);
    output.count = 4;
    assert_int_equal(cenn_network_forward(&n, &u, &output, workspace, bytes), CENN_OK);
    assert_int_equal(cenn_network_backward(&n, &u, &none, workspace, bytes), CENN_ERROR_SHAPE);
    n.in_channels = 4;
    assert_int_equal(cenn_network_backward(&n, &output, &none, workspace, bytes),
                     CENN_ERROR_WORKSPACE);
    assert_int_equal(cenn_network_forward(&n, &u, &output, workspace, bytes), CENN_ERROR_SHAPE);
    n.channels = CENN_MAX_CHANNELS + 1;
    assert_int_equal(cenn_network_forward(&n, &u, &output, workspace, bytes), CENN_ERROR_ARGUMENT);
    n.size = offsetof(cenn_network, channels); /* as an older program has it */
    output.count = 6;
    assert_int_equal(cenn_network_forward(&n, &u, &output, workspace, bytes), CENN_OK);
}

/* The kernels may skip taps on ghost cells of 0, but ∞ · 0 is NaN with any variant or threads. */
TEST(an_infinite_tap_gives_nan_where_it_meets_a_boundary_of_zero)
{
    enum {
        IMAGES = 16,
        SIDE = 8,
        CELLS = SIDE * SIDE
    };
    static char workspace[1 << 19];
    static float cells[IMAGES][CELLS], results[2 * IMAGES][CELLS];
    static const float b[2][25] = {{INFINITY}, {INFINITY}}, zeros[4 * 25] = {0};
    for (size_t c = 0; c < (size_t)IMAGES * CELLS; c++)
        cells[c / CELLS][c % CELLS] = 1;
    const cenn_network n = {sizeof n, 1, 5, zeros, b, zeros, .slope = 0.5, .channels = 2};
    const cenn_layer layer = {.b = cenn_plane_f32(b[0], 5, 5, 5), .activation.slope = 0.5};
    const cenn_batch u = cenn_batch_of(cenn_plane_f32(cells[0], SIDE, SIDE, SIDE), IMAGES);
    for (size_t v = 0; cenn_isa_available(v); v++) {
        cenn_isa_select(cenn_isa_available(v));
        for (size_t channels = 1; channels <= 2; channels++) {
            const cenn_batch out =
                cenn_batch_of(cenn_plane_f32(results[0], SIDE, SIDE, SIDE), channels * IMAGES);
            assert_int_equal(channels == 1
                                 ? cenn_batch_layer_forward(NULL, &layer, NULL, &u, &out)
                                 : cenn_network_forward(&n, &u, &out, workspace, sizeof workspace),
                             CENN_OK);
            for (size_t c = 0; c < CELLS; c++) /* the tap looks two cells north and west */
                assert_int_equal(isnan(results[0][c]) != 0, c / SIDE < 2 || c % SIDE < 2);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(channels_follow_the_equations_whatever_the_variant_or_threads),
        cmocka_unit_test(channels_must_be_few_enough_and_fill_the_batches),
        cmocka_unit_test(an_infinite_tap_gives_nan_where_it_meets_a_boundary_of_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
