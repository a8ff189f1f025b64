/* Every solver, with each of its allocations and thread creations failing in turn. */
#include <cenn/cenn.h>
#include <stdatomic.h>
#include <string.h>

#include "dispatch/runtime/os.h"
#include "dispatch/runtime/thread.h"
#include "tests/support/test.h"
#include "tests/support/wrapper.h"

static atomic_int calls_until_fault, live_blocks;
static atomic_size_t bytes_asked;
static bool threads_fail;

static bool is_fault(bool of_thread)
{
    return of_thread == threads_fail && calls_until_fault-- == 1;
}

static void *counted(void *block)
{
    live_blocks += block != NULL;
    return block;
}

WRAPPER(void *, malloc, (size_t size))
{
    bytes_asked += size;
    return is_fault(false) ? NULL : counted(__real_malloc(size));
}

WRAPPER(void *, calloc, (size_t count, size_t size))
{
    bytes_asked += count * size;
    return is_fault(false) ? NULL : counted(__real_calloc(count, size));
}

WRAPPER(void, free, (void *block))
{
    live_blocks -= block != NULL;
    __real_free(block);
}

/* As on Windows, the block lies inside another, so that giving it to free() by mistake crashes. */
WRAPPER(void *, cenn_os_aligned_alloc, (size_t alignment, size_t size))
{
    char *outer = size < SIZE_MAX - alignment ? __wrap_malloc(size + alignment) : NULL;
    if (!outer)
        return NULL;
    void **block = (void **)(outer + alignment - (uintptr_t)outer % alignment);
    block[-1] = outer;
    return block;
}

WRAPPER(void, cenn_os_aligned_free, (void *block))
{
    __wrap_free(block ? ((void **)block)[-1] : NULL);
}

WRAPPER(bool, cenn_thread_start, (Thread * thread))
{
    return !is_fault(true) && __real_cenn_thread_start(thread);
}

enum {
    SIDE = 600,
    SOME = 70,
    INPUTS = 36,
    THREADS = 3
};

static float inputs[SIDE * SIDE], results[SIDE * SIDE];
static int signs[SOME], classes[SOME];

static cenn_plane patterns(size_t count)
{
    return cenn_plane_f32(inputs, count, INPUTS, INPUTS);
}

static cenn_plane result_rows(size_t count)
{
    return cenn_plane_f32(results, count, INPUTS, INPUTS);
}

static cenn_status simulate(int method)
{
    cenn_simulation simulation = CENN_SIMULATION_INIT;
    simulation.a = simulation.b = cenn_plane_f32(inputs, 3, 3, 3);
    simulation.method = (cenn_method)method;
    simulation.time = 2; /* long enough for threads to start */
    simulation.threads = THREADS;
    const cenn_plane u = cenn_plane_f32(inputs, SIDE, SIDE, SIDE),
                     x = cenn_plane_f32(results, SIDE, SIDE, SIDE);
    return cenn_simulate(&simulation, &u, &x, NULL);
}

/* A grey closed form, an integration and a threshold, which between them take all the memory. */
static cenn_status settle(int side)
{
    cenn_simulation grey = CENN_SIMULATION_INIT, stepped = grey, threshold = grey;
    grey.b = stepped.a = cenn_plane_f32(inputs, 3, 3, 3);
    stepped.time = 1;
    threshold.a = cenn_plane_f32((const float[]){2}, 1, 1, 1);
    const cenn_first_state fed = {.from_input = 1};
    const cenn_stage stages[] = {{&grey, NULL, 0}, {&stepped, &fed, 0}, {&threshold, &fed, 0}};
    const cenn_picture image = {inputs, CENN_PIXEL_F32, (size_t)side, (size_t)side, side},
                       out = {results, CENN_PIXEL_U8, (size_t)side, (size_t)side, side};
    return cenn_settle(stages, COUNT(stages), &image, &out, NULL);
}

/* Steps and reads may neither allocate nor start a thread. */
static cenn_status live(int method)
{
    cenn_simulation simulation = CENN_SIMULATION_INIT;
    simulation.a = simulation.b = cenn_plane_f32(inputs, 3, 3, 3);
    simulation.method = (cenn_method)method;
    simulation.threads = THREADS;
    const size_t side = method == CENN_METHOD_RK45 ? 20 : SIDE / 2;
    const cenn_plane u = cenn_plane_f32(inputs, side, side, SIDE),
                     x = cenn_plane_f32(results, side, side, SIDE);
    cenn_simulator *simulator;
    cenn_status status = cenn_simulator_open(&simulator, &simulation, &u, &x);
    if (!status)
        status = cenn_simulator_set_simulation(simulator, &simulation);
    const int calls = calls_until_fault;
    if (!status) {
        assert_int_equal(cenn_simulator_advance(simulator, 0.6, NULL), CENN_OK);
        assert_int_equal(cenn_simulator_set_input(simulator, &u), CENN_OK);
        assert_int_equal(cenn_simulator_output(simulator, &x), CENN_OK);
    }
    assert_int_equal(calls_until_fault, calls);
    cenn_simulator_close(simulator);
    return status;
}

static cenn_status go_backward(int unused)
{
    (void)unused;
    cenn_simulation simulation = CENN_SIMULATION_INIT;
    simulation.a = cenn_plane_f32(inputs, 3, 3, 3);
    simulation.time = 1;
    const cenn_plane x = patterns(SOME);
    cenn_run_gradients gradients = CENN_RUN_GRADIENTS_INIT;
    gradients.state = result_rows(SOME);
    return cenn_simulate_backward(&simulation, &x, NULL, &x, &gradients);
}

/* Two equal neighbourhoods with different targets, so that each method has its turn and fails. */
static cenn_status learn(int grey)
{
    const float white[] = {-1, -1, -1, -1}, wanted[] = {-1, 1, grey ? 0 : -1, 1};
    const cenn_plane input = cenn_plane_f32(white, 1, 4, 4),
                     target = cenn_plane_f32(wanted, 1, 4, 4);
    cenn_learning_options options = CENN_LEARNING_OPTIONS_INIT;
    options.radius = options.rounds = 1;
    options.symmetry = CENN_SYMMETRY_ISOTROPIC;
    cenn_learned learned = CENN_LEARNED_INIT;
    const cenn_status status = cenn_learn(&options, 1, &input, &target, &learned);
    results[0] = (float)learned.rms;
    return status;
}

static cenn_status classify(int recipe)
{
    cenn_classifier_spec spec = CENN_CLASSIFIER_SPEC_INIT;
    cenn_classifier_options options = CENN_CLASSIFIER_OPTIONS_INIT;
    cenn_classifier_recipe((cenn_recipe)recipe, &spec, &options);
    spec.rows = spec.cols = 6;
    spec.classes = spec.ensemble = spec.zones = 2;
    spec.layers = spec.k = options.epochs = 1;
    spec.team = spec.team ? 2 : 0;
    options.threads = THREADS;
    cenn_classifier *trained, *copy = NULL;
    cenn_status status = cenn_classifier_train(&spec, &options, inputs, classes, SOME, &trained);
    assert_int_equal(trained == NULL, status != CENN_OK);
    if (!status) {
        size_t count;
        const float *weights = cenn_classifier_get_weights(trained, &count);
        status = cenn_classifier_create(&spec, weights, count, &copy);
    }
    if (!status)
        status = cenn_classifier_predict(copy, inputs, SOME, THREADS, NULL, results);
    cenn_classifier_destroy(trained);
    cenn_classifier_destroy(copy);
    return status;
}

static const int two_of_three[] = {-1, -1, -1, 1, -1, 1, 1, -1};

static cenn_status train_committee(int with_table)
{
    cenn_committee_options options = CENN_COMMITTEE_OPTIONS_INIT;
    options.table = with_table ? two_of_three : NULL;
    options.max_steps = 5;
    const cenn_plane all = patterns(SOME), weights = result_rows(3);
    int outputs[SOME];
    const cenn_status status = cenn_committee_train(&options, &all, signs, &weights, NULL);
    return status ? status : cenn_committee_predict(options.table, &weights, &all, outputs);
}

static cenn_status step(int count)
{
    const cenn_plane batch = patterns((size_t)count), weights = patterns(3),
                     change = result_rows(3);
    return cenn_madatron_step(NULL, &batch, signs, &weights, &change, NULL);
}

static cenn_status list_primes(int output)
{
    size_t count = 0;
    const cenn_status status = cenn_prime_vectors(two_of_three, 3, output, NULL, 0, &count);
    results[0] = (float)count;
    return status;
}

static cenn_status separate(int count)
{
    const cenn_plane some = patterns((size_t)count), weights = result_rows(1);
    return cenn_adatron(NULL, &some, signs, &weights, NULL);
}

static cenn_status run_batch(int backward)
{
    const cenn_batch u = cenn_batch_of(cenn_plane_f32(inputs, 2, 2, 2), 16),
                     out = cenn_batch_of(cenn_plane_f32(results, 2, 2, 2), 16);
    const cenn_layer layer = {.b = cenn_plane_f32(inputs, 3, 3, 3)};
    cenn_pool *pool;
    cenn_status status = cenn_pool_open(THREADS, &pool);
    if (!status)
        status = backward ? cenn_batch_layer_backward(pool, &layer, &u, &u, NULL, &u,
                                                      &(cenn_batch_gradients){.u = out})
                          : cenn_batch_layer_forward(pool, &layer, NULL, &u, &out);
    cenn_pool_close(pool);
    return status;
}

static cenn_status make_template(int source)
{
    static const char text[] =
        "tau-map 1x1 2 term x lines 0 0 1 1 times u weights 1x1 1 maps 1x1 3";
    cenn_template *t;
    const cenn_status status =
        source == 0   ? cenn_template_load("gray-scott", &t, NULL)
        : source == 1 ? cenn_template_load(TESTS_DIR "/solvers/library.m:blur", &t, NULL)
                      : cenn_template_parse(text, strlen(text), NULL, &t, NULL);
    results[0] = (float)cenn_template_print(t, NULL, 0);
    cenn_template_destroy(t);
    return status;
}

typedef struct {
    const char *name;
    cenn_status (*call)(int argument);
    int argument;
    bool threaded;
} Task;

static const Task tasks[] = {
    {"Euler", simulate, CENN_METHOD_EULER, true},
    {"living Euler", live, CENN_METHOD_EULER, true},
    {"living RK45", live, CENN_METHOD_RK45, false},
    {"settling", settle, 20, false},
    {"backward", go_backward, 0, false},
    {"learning", learn, 0, false},
    {"grey learning", learn, 1, false},
    {"RK4", simulate, CENN_METHOD_RK4, true},
    {"networks", classify, CENN_RECIPE_PAPER, true},
    {"teams", classify, CENN_RECIPE_FAST, true},
    {"mixed teams", classify, CENN_RECIPE_MIXED, true},
    {"batch forward", run_batch, false, true},
    {"batch backward", run_batch, true, true},
    {"majority", train_committee, false, false},
    {"table", train_committee, true, false},
    {"step", step, 4, false},
    {"primes", list_primes, 1, false},
    {"AdaTron", separate, 20, false},
    {"built-in template", make_template, 0, false},
    {"MatCNN file", make_template, 1, false},
    {"template text", make_template, 2, false},
};

/* The fault comes at call number `fault`, or never if that is 0. */
static cenn_status attempt(const Task *task, int fault)
{
    memset(results, 0, sizeof results);
    live_blocks = 0;
    calls_until_fault = fault;
    const cenn_status status = task->call(task->argument);
    REQUIRE(live_blocks == 0, "%s leaks after fault %d", task->name, fault);
    return status;
}

static void fail_each_call(const Task *task)
{
    static float expected[COUNT(results)];
    assert_int_equal(attempt(task, 0), CENN_OK);
    const int calls = -calls_until_fault;
    REQUIRE(calls > 0, "%s has nothing that could fail", task->name);
    memcpy(expected, results, sizeof results);
    /* Each attempt is a whole search, so slow builds, which name their rounds, take a sample. */
    const int spacing = task->call == learn && getenv("CENN_TEST_ROUNDS") ? 1 + calls / 4 : 1;
    for (int fault = 1; fault <= calls; fault += spacing) {
        const cenn_status status = attempt(task, fault);
        REQUIRE(status == CENN_OK || (status == CENN_ERROR_MEMORY && !threads_fail),
                "%s after fault %d: %s", task->name, fault, cenn_status_message(status));
        if (!status)
            assert_memory_equal(results, expected, sizeof results);
    }
}

TEST(a_failed_allocation_is_reported_or_harmless_and_leaks_nothing)
{
    threads_fail = false;
    for (size_t t = 0; t < COUNT(tasks); t++)
        fail_each_call(&tasks[t]);
}

TEST(the_work_of_a_thread_that_cannot_start_is_done_by_the_others)
{
    threads_fail = true;
    for (size_t t = 0; t < COUNT(tasks); t++)
        if (tasks[t].threaded)
            fail_each_call(&tasks[t]);
}

/* Nothing is behind these planes but one row, so any that is accepted faults or never ends. */
static int refuse_frame(void *user, const cenn_plane *state, double time)
{
    (void)user, (void)state, (void)time;
    return 1;
}

TEST(a_simulation_allocates_what_its_header_says)
{
    enum {
        LARGE = 2048
    };
    const size_t plane_bytes = sizeof(float) * LARGE * LARGE;
    const cenn_plane x = cenn_plane_f32(calloc(1, plane_bytes), LARGE, LARGE, LARGE),
                     u = cenn_plane_f32(x.data ? inputs : NULL, LARGE, LARGE, 0);
    for (size_t v = 0; cenn_isa_available(v); v++) {
        cenn_isa_select(cenn_isa_available(v));
        for (int c = 0; c < 4; c++) {
            cenn_simulation s = CENN_SIMULATION_INIT;
            const float taps[25] = {1};
            s.a = s.b = c % 2 ? cenn_plane_f32(taps, 5, 5, 5) : cenn_plane_f32(taps, 3, 3, 3);
            s.method = c == 3 ? CENN_METHOD_RK4 : CENN_METHOD_EULER;
            s.frozen = c == 2 ? u : s.frozen;
            s.time = 0;
            s.frame = refuse_frame;
            bytes_asked = 0;
            assert_int_equal(cenn_simulate(&s, &u, &x, NULL), CENN_ERROR_CANCELLED);
            const double planes = (double[]){3, 3, 4, 5}[c], ghosts = 1 + (16.0 * 5 + 4) / LARGE;
            assert_in_range(bytes_asked, planes * (double)plane_bytes,
                            planes * ghosts * (double)plane_bytes + (2 << 20) + (300 << 10));
        }
    }
    free(x.data);
}

TEST(sizes_whose_products_overflow_are_refused)
{
    const size_t sizes[] = {(size_t)1 << 32, (size_t)1 << 61, SIZE_MAX / 2 + 1, SIZE_MAX};
    for (size_t s = 0; s < COUNT(sizes); s++) {
        const size_t n = sizes[s];
        const cenn_plane in = cenn_plane_f32(inputs, n, n, 0),
                         out = cenn_plane_f32(results, n, n, (ptrdiff_t)n),
                         row = cenn_plane_f32(results, 1, n, 0);
        const cenn_simulation simulation = CENN_SIMULATION_INIT;
        assert_int_equal(cenn_simulate(&simulation, &in, &out, NULL), CENN_ERROR_SHAPE);
        assert_int_equal(cenn_committee_train(NULL, &in, signs, &row, NULL), CENN_ERROR_SHAPE);
        assert_int_equal(cenn_adatron(NULL, &in, signs, &row, NULL), CENN_ERROR_SHAPE);

        cenn_classifier_spec spec = CENN_CLASSIFIER_SPEC_INIT;
        cenn_classifier *classifier;
        spec.classes = 2;
        spec.rows = spec.cols = n;
        assert_int_equal(cenn_classifier_train(&spec, NULL, inputs, classes, SOME, &classifier),
                         CENN_ERROR_ARGUMENT);
        spec.rows = spec.cols = 4;
        assert_int_equal(cenn_classifier_train(&spec, NULL, inputs, classes, n, &classifier),
                         CENN_ERROR_ARGUMENT);
        assert_int_equal(cenn_classifier_create(&spec, inputs, n, &classifier), CENN_ERROR_SHAPE);
    }
}

int main(void)
{
    for (size_t c = 0; c < COUNT(inputs); c++)
        inputs[c] = (float)(c * c % 1009) / 1009 - 0.5F;
    for (int p = 0; p < SOME; p++) {
        classes[p] = p % 2;
        signs[p] = p % 3 ? 1 : -1;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_allocation_is_reported_or_harmless_and_leaks_nothing),
        cmocka_unit_test(the_work_of_a_thread_that_cannot_start_is_done_by_the_others),
        cmocka_unit_test(a_simulation_allocates_what_its_header_says),
        cmocka_unit_test(sizes_whose_products_overflow_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
