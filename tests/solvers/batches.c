/* Batches, pools and the network call, against the calls for one image. */
#include <cenn/cenn.h>

#include "solvers/batch/images.h"
#include "solvers/random.h"
#include "tests/support/guarded.h"
#include "tests/support/test.h"

typedef struct {
    cenn_type type;
    size_t count, rows, cols, k;
    cenn_boundary boundary;
    Random random;
    size_t used;
    Guarded memory[20];
} Case;

static const cenn_boundary boundaries[] = {{CENN_BOUNDARY_FIXED, 0},
                                           {CENN_BOUNDARY_FIXED, -0.5},
                                           {CENN_BOUNDARY_ZERO_FLUX, 0},
                                           {CENN_BOUNDARY_PERIODIC, 0}};
static cenn_pool *pool;

static cenn_plane random_plane(Case *c, size_t rows, size_t cols, size_t gap, double scale)
{
    Guarded *memory = &c->memory[c->used++];
    *memory = guarded_create((cenn_plane){NULL, c->type, rows, cols, (ptrdiff_t)(cols + gap)},
                             (Placement){.at_end = c->used % 2});
    EACH_CELL (&memory->plane, i, j)
        set_cell(&memory->plane, i, j, scale * random_signed(&c->random));
    return memory->plane;
}

/* Some have gaps between their rows, and some run backwards. */
static cenn_batch random_batch(Case *c)
{
    cenn_plane first = random_plane(c, c->count * c->rows, c->cols, c->used % 3, 1.5);
    first.rows = c->rows;
    const cenn_batch batch = cenn_batch_of(first, c->count);
    return c->used % 4 ? batch
                       : (cenn_batch){image_of(&batch, c->count - 1), c->count, -batch.pitch};
}

/* Templates, one after another. */
static cenn_batch random_templates(Case *c, size_t count, double scale)
{
    cenn_plane first = random_plane(c, count * c->k, c->k, 0, scale / (double)c->k);
    first.rows = c->k;
    return cenn_batch_of(first, count);
}

static void end_case(Case *c)
{
    while (c->used)
        assert_true(guarded_destroy(&c->memory[--c->used]));
}

static void assert_close(const Case *c, cenn_plane got, cenn_plane wanted, double tolerance)
{
    EACH_CELL (&got, i, j)
        REQUIRE(fabs(get_cell(&got, i, j) - get_cell(&wanted, i, j)) <= tolerance,
                "%s, type %d, %zu of %zux%zu, K=%zu, boundary %d: [%td, %td] is %.9g, not %.9g",
                cenn_isa(), c->type, c->count, c->rows, c->cols, c->k, c->boundary.kind, i, j,
                get_cell(&got, i, j), get_cell(&wanted, i, j));
}

/* Lanes that are full and not, plain planes, rounds of images, and bands of one image. */
static void each_case(void (*check)(Case *c), size_t shape_count)
{
    static const size_t shapes[][4] = {{1, 5, 7, 3},  {17, 8, 4, 3},   {16, 2, 1, 7},
                                       {15, 5, 3, 1}, {48, 13, 17, 5}, {14, 3, 4, 9},
                                       {3, 9, 33, 5}, {1100, 3, 3, 3}, {1, 150, 131, 15}};
    for (size_t s = 0; s < shape_count; s++) {
        for (size_t b = 0; b < COUNT(boundaries); b++) {
            Case c = {(cenn_type)((s + b / 2) % 2),
                      shapes[s][0],
                      shapes[s][1],
                      shapes[s][2],
                      shapes[s][3],
                      boundaries[b],
                      .random = {s + b}};
            check(&c);
            end_case(&c);
        }
    }
}

static cenn_layer random_layer(Case *c)
{
    const cenn_batch templates = random_templates(c, 2, 1);
    return (cenn_layer){image_of(&templates, 0), image_of(&templates, 1), 0.1,
                        .activation.slope = c->k == 5 ? 0 : 0.01, .boundary = c->boundary};
}

static void check_forward(Case *c)
{
    const cenn_layer layer = random_layer(c);
    const cenn_batch y = random_batch(c), u = random_batch(c), next = random_batch(c),
                     drive = random_batch(c), dxdt = random_batch(c);
    const cenn_plane one = random_plane(c, c->rows, c->cols, 0, 1);
    assert_int_equal(cenn_batch_layer_forward(pool, &layer, &y, &u, &next), CENN_OK);
    assert_int_equal(cenn_batch_drive(pool, &layer.b, 0.3, c->boundary, &u, &drive), CENN_OK);
    assert_int_equal(cenn_batch_derivative(pool, &layer.a, c->boundary, &y, &u, &dxdt), CENN_OK);
    for (size_t n = 0; n < c->count; n++) {
        const cenn_plane own_y = image_of(&y, n), own_u = image_of(&u, n);
        cenn_layer_forward(&layer, &own_y, &own_u, &one);
        assert_close(c, image_of(&next, n), one, 0);
        cenn_drive(&layer.b, 0.3, c->boundary, &own_u, &one);
        assert_close(c, image_of(&drive, n), one, 0);
        cenn_derivative(&layer.a, c->boundary, &own_y, &own_u, &one);
        assert_close(c, image_of(&dxdt, n), one, 0);
    }
}

static void check_backward(Case *c)
{
    const cenn_layer layer = random_layer(c);
    const cenn_batch y = random_batch(c), u = random_batch(c), next = random_batch(c),
                     grad = random_batch(c), taps = random_templates(c, 6, 0);
    const cenn_plane sum_a = image_of(&taps, 4), sum_b = image_of(&taps, 5);
    cenn_batch_gradients all = {.a = image_of(&taps, 0), .b = image_of(&taps, 1)};
    cenn_gradients one = {.a = image_of(&taps, 2), .b = image_of(&taps, 3)};
    all.y = random_batch(c), one.y = random_plane(c, c->rows, c->cols, 0, 1);
    all.u = random_batch(c), one.u = random_plane(c, c->rows, c->cols, 0, 1);
    assert_int_equal(cenn_batch_layer_backward(pool, &layer, &grad, &next, &y, &u, &all), CENN_OK);
    double bias = 0;
    for (size_t n = 0; n < c->count; n++) {
        const cenn_plane own[] = {image_of(&grad, n), image_of(&next, n), image_of(&y, n),
                                  image_of(&u, n)};
        cenn_layer_backward(&layer, &own[0], &own[1], &own[2], &own[3], &one);
        assert_close(c, image_of(&all.y, n), one.y, 0);
        assert_close(c, image_of(&all.u, n), one.u, 0);
        cenn_update(-1, &one.a, &sum_a);
        cenn_update(-1, &one.b, &sum_b);
        bias = c->type == CENN_F32 ? (float)(bias + one.bias) : bias + one.bias;
    }
    assert_close(c, all.a, sum_a, 0);
    assert_close(c, all.b, sum_b, 0);
    assert_true(all.bias == bias);
}

TEST(each_image_of_a_batch_gets_the_bits_of_a_single_call)
{
    each_case(check_forward, 9);
    each_case(check_backward, 9);
}

enum {
    LAYERS = 3,
    SETS = 2 * LAYERS + 1 /* of K×K: the As, the Bs, and one that starts with the biases */
};

static cenn_network network_on(const Case *c, const cenn_batch *weights)
{
    cenn_network network = CENN_NETWORK_INIT;
    network.layers = LAYERS;
    network.k = (int)c->k;
    network.a = weights->first.data;
    network.b = image_of(weights, LAYERS).data;
    network.bias = image_of(weights, SETS - 1).data;
    network.boundary = c->boundary;
    return network;
}

/* In a workspace of just the size asked for, which starts as NaN. */
static void run_network(const Case *c, cenn_network network, const cenn_batch *u,
                        const cenn_batch *grad, const cenn_batch results[3])
{
    size_t bytes;
    assert_int_equal(cenn_network_workspace(&network, u, &bytes), CENN_OK);
    Guarded memory = guarded_create(cenn_plane_f32(NULL, 1, bytes / 4, (ptrdiff_t)bytes / 4),
                                    (Placement){.at_end = true, .offset = 15});
    const cenn_network of_weights = network_on(c, &results[2]);
    const cenn_network_gradients gradients = {sizeof gradients, (void *)of_weights.a,
                                              (void *)of_weights.b, (void *)of_weights.bias,
                                              results[1]};
    assert_int_equal(cenn_network_forward(&network, u, results, memory.plane.data, bytes), CENN_OK);
    for (int again = 0; again < 2; again++)
        assert_int_equal(
            cenn_network_backward(&network, grad, &gradients, memory.plane.data, bytes),
            network.keep ? CENN_OK : CENN_ERROR_WORKSPACE);
    assert_true(guarded_destroy(&memory));
}

/* One image, layer by layer. `planes` are y for each layer and its output, and then scratch. */
static void chain_layers(const Case *c, const cenn_batch *weights, cenn_plane u, cenn_plane grad,
                         const cenn_plane planes[], const cenn_batch *sums)
{
    const cenn_plane biases = image_of(weights, SETS - 1), of_biases = image_of(sums, SETS - 1),
                     *of_u = &planes[LAYERS + 1];
    cenn_layer layers[LAYERS];
    for (size_t t = 0; t < LAYERS; t++) {
        layers[t] = (cenn_layer){image_of(weights, t),
                                 image_of(weights, LAYERS + t),
                                 value_at(&biases, 0, t),
                                 {CENN_ACTIVATION_PWL, 0.01},
                                 c->boundary};
        cenn_layer_forward(&layers[t], &planes[t], &u, &planes[t + 1]);
    }
    cenn_update(1, of_u, of_u);
    for (size_t t = LAYERS; t-- > 0;) {
        cenn_gradients own = {planes[LAYERS + 3 + t % 2], planes[LAYERS + 2],
                              image_of(sums, SETS + 2), image_of(sums, SETS + 3), 0};
        const cenn_plane of_a = image_of(sums, t), of_b = image_of(sums, LAYERS + t);
        cenn_layer_backward(&layers[t], &grad, &planes[t + 1], &planes[t], &u, &own);
        cenn_update(-1, &own.u, of_u);
        cenn_update(-1, &own.a, &of_a);
        cenn_update(-1, &own.b, &of_b);
        set_value(&of_biases, 0, t, value_at(&of_biases, 0, t) + own.bias);
        grad = own.y;
    }
}

static cenn_plane whole_of(const cenn_batch *templates)
{
    cenn_plane all = templates->first;
    all.rows *= SETS + 2; /* the biases fill three templates where K=1 */
    return all;
}

static void check_network(Case *c)
{
    const cenn_batch weights = random_templates(c, SETS + 2, 2), u = random_batch(c),
                     grad = random_batch(c), sums = random_templates(c, SETS + 4, 0);
    const cenn_batch results[] = {random_batch(c), random_batch(c),
                                  random_templates(c, SETS + 2, 0)},
                     others[] = {
                         random_batch(c), {CENN_NO_PLANE, 0, 0}, random_templates(c, SETS + 2, 0)};
    cenn_plane planes[LAYERS + 5];
    for (size_t p = 0; p < COUNT(planes); p++)
        planes[p] = random_plane(c, c->rows, c->cols, 0, 0);
    cenn_network network = network_on(c, &weights);
    run_network(c, network, &u, &grad, results);
    network.keep = 0;
    network.pool = pool;
    run_network(c, network, &u, &grad, others);
    for (size_t n = 0; n < c->count; n++) {
        chain_layers(c, &weights, image_of(&u, n), image_of(&grad, n), planes, &sums);
        assert_close(c, image_of(&results[0], n), planes[LAYERS], 0);
        assert_close(c, image_of(&others[0], n), planes[LAYERS], 0);
        assert_close(c, image_of(&results[1], n), planes[LAYERS + 1], 0);
    }
    assert_close(c, whole_of(&results[2]), whole_of(&sums), c->type == CENN_F32 ? 1e-3 : 1e-11);
    network.keep = 1;
    for (size_t v = 0; cenn_isa_available(v); v++) {
        cenn_isa_select(cenn_isa_available(v));
        run_network(c, network, &u, &grad, others);
        assert_close(c, whole_of(&others[2]), whole_of(&results[2]), 0);
    }
}

TEST(a_network_is_its_layers_and_its_sums_do_not_depend_on_variant_or_threads)
{
    each_case(check_network, 7);
}

static size_t workspace_for(size_t count, int keep)
{
    const cenn_network network = {sizeof network, 10, 5, .keep = keep};
    const cenn_batch u = cenn_batch_of(cenn_plane_f32(NULL, 28, 28, 28), count);
    size_t bytes = 0;
    assert_int_equal(cenn_network_workspace(&network, &u, &bytes), CENN_OK);
    return bytes;
}

TEST(a_workspace_grows_only_by_what_the_backward_pass_keeps)
{
    assert_int_equal(workspace_for(640, 0), workspace_for(64, 0));
    const size_t kept = sizeof(float) * 11 * 28 * 28 * (640 - 64);
    assert_in_range(workspace_for(640, 1) - workspace_for(64, 1), kept, kept + kept / 2);
}

TEST(bad_arguments_are_refused_with_nothing_written)
{
    static char workspace[1 << 17], blank[sizeof workspace];
    Case c = {CENN_F32, 16, 4, 4, 3, .random = {1}};
    const cenn_batch weights = random_templates(&c, SETS, 1), u = random_batch(&c);
    const cenn_network network = network_on(&c, &weights);
    const cenn_network_gradients none = CENN_NETWORK_GRADIENTS_INIT;
    float cells[16 * 16] = {0};
    const cenn_plane first = cenn_plane_f32(cells, 4, 4, 4);
    const struct {
        cenn_batch out;
        cenn_status status;
    } faults[] = {{{first, 0, 16}, CENN_ERROR_SHAPE},
                  {{first, 15, 16}, CENN_ERROR_SHAPE},
                  {{first, 16, PTRDIFF_MAX}, CENN_ERROR_SHAPE},
                  {{cenn_plane_f32(cells, 4, 3, 4), 16, 16}, CENN_ERROR_SHAPE},
                  {{{cells, CENN_F64, 4, 4, 4}, 16, 16}, CENN_ERROR_TYPE},
                  {{first, 16, 15}, CENN_ERROR_OVERLAP},
                  {u, CENN_ERROR_OVERLAP}};
    for (size_t f = 0; f < COUNT(faults); f++) {
        const cenn_batch *out = &faults[f].out;
        assert_int_equal(cenn_network_forward(&network, &u, out, workspace, sizeof workspace),
                         faults[f].status);
        assert_int_equal(cenn_batch_correlate(pool, &weights.first, c.boundary, &u, out),
                         faults[f].status);
    }
    const cenn_batch out = cenn_batch_of(first, 16), empty = cenn_batch_of(first, 0);
    size_t bytes;
    assert_int_equal(cenn_network_workspace(&network, &empty, &bytes), CENN_ERROR_SHAPE);
    assert_int_equal(cenn_network_workspace(&network, &u, &bytes), CENN_OK);
    assert_int_equal(cenn_network_forward(&network, &u, &out, workspace, bytes - 1),
                     CENN_ERROR_WORKSPACE);
    assert_int_equal(cenn_network_backward(&network, &u, &none, workspace, bytes),
                     CENN_ERROR_WORKSPACE);
    assert_memory_equal(cells, blank, sizeof cells);
    assert_memory_equal(workspace, blank, sizeof workspace);

    assert_int_equal(cenn_network_forward(&network, &u, &out, workspace, bytes), CENN_OK);
    cenn_network shorter = network;
    shorter.layers--;
    assert_int_equal(cenn_network_backward(&shorter, &u, &none, workspace, bytes),
                     CENN_ERROR_WORKSPACE);
    assert_int_equal(cenn_network_backward(&network, &faults[1].out, &none, workspace, bytes),
                     CENN_ERROR_SHAPE);
    end_case(&c);
}

static int cancel(void *user, double fraction)
{
    (void)user;
    return fraction > 0;
}

TEST(each_run_of_a_batch_is_the_single_run)
{
    Case c = {CENN_F64, 17, 6, 5, 3, .random = {2}};
    const cenn_layer layer = random_layer(&c);
    const cenn_batch u = random_batch(&c);
    double cells[17][30] = {{0}}, single[30];
    const cenn_batch states = cenn_batch_of(cenn_plane_f64(cells[0], 6, 5, 5), 17);
    const cenn_plane one = cenn_plane_f64(single, 6, 5, 5);
    cenn_simulation s = CENN_SIMULATION_INIT;
    s.a = layer.a;
    s.b = layer.b;
    cenn_simulation_outcome outcomes[17], outcome;
    assert_int_equal(cenn_batch_simulate(pool, &s, &u, &states, outcomes), CENN_OK);
    for (size_t n = 0; n < c.count; n++) {
        const cenn_plane own = image_of(&u, n);
        memset(single, 0, sizeof single);
        assert_int_equal(cenn_simulate(&s, &own, &one, &outcome), CENN_OK);
        assert_close(&c, image_of(&states, n), one, 0);
        assert_true(outcome.steps > 0 && outcomes[n].steps == outcome.steps);
    }
    s.progress = cancel;
    assert_int_equal(cenn_batch_simulate(pool, &s, &u, &states, NULL), CENN_ERROR_CANCELLED);
    end_case(&c);
}

int main(void)
{
    if (cenn_pool_open(3, &pool))
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_image_of_a_batch_gets_the_bits_of_a_single_call),
        cmocka_unit_test(a_network_is_its_layers_and_its_sums_do_not_depend_on_variant_or_threads),
        cmocka_unit_test(a_workspace_grows_only_by_what_the_backward_pass_keeps),
        cmocka_unit_test(bad_arguments_are_refused_with_nothing_written),
        cmocka_unit_test(each_run_of_a_batch_is_the_single_run),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    cenn_pool_close(pool);
    return failures;
}
