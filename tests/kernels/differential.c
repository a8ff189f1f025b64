/*
 * Runs every entry of the kernel table on every variant that can run. Each variant must equal the
 * scalar one bit for bit, and the scalar one must be close to the oracle.
 *
 *   CENN_TEST_SEED      replays the one scenario that a failure names
 *   CENN_TEST_KERNEL    runs only the test of this name, such as fixed_layer
 *   CENN_TEST_ROUNDS    sets the number of scenarios for each kernel
 *   CENN_TEST_VARIANTS  lists variants, separated by spaces, that must have been exercised
 */
#include <float.h>
#include <stdio.h>
#include <string.h>

#include "dispatch/cpu/cpu.h"
#include "dispatch/cpu/variants.h"
#include "tests/kernels/bits.h"
#include "tests/kernels/channels.h"
#include "tests/kernels/fixed.h"
#include "tests/kernels/oracle.h"
#include "tests/kernels/packed.h"
#include "tests/support/test.h"

#define PLANE(role) (&s->planes[role])

static void run_correlate(const Kernels *k, Scenario *s)
{
    k->correlate(PLANE(A), s->layer.bias, &(Boundaries){s->layer.boundary, s->sides}, PLANE(Y),
                 PLANE(OUT));
}

static void run_activate(const Kernels *k, Scenario *s)
{
    k->activate(s->layer.activation, PLANE(Y), PLANE(s->choices[0] ? OUT : Y));
}

static void run_activate_backward(const Kernels *k, Scenario *s)
{
    k->activate_backward(s->layer.activation, s->choices[1] ? PLANE(GRAD) : NULL, PLANE(Y),
                         PLANE(s->choices[0] ? OUT : GRAD));
}

static void run_layer_forward(const Kernels *k, Scenario *s)
{
    k->layer_forward(&s->layer, &s->sides, s->layer.a.data ? PLANE(Y) : NULL,
                     s->layer.b.data ? PLANE(U) : NULL, PLANE(OUT));
}

static void run_layer_backward(const Kernels *k, Scenario *s)
{
    cenn_gradients gradients = wanted_gradients(s);
    k->layer_backward(&s->layer, &s->sides, PLANE(GRAD), PLANE(Y_NEXT),
                      s->layer.a.data ? PLANE(Y) : NULL, s->layer.b.data ? PLANE(U) : NULL,
                      &gradients);
    s->result = gradients.bias;
}

static void run_mean(const Kernels *k, Scenario *s)
{
    s->result = k->mean(PLANE(Y));
}

static void run_update(const Kernels *k, Scenario *s)
{
    k->update(s->factor, PLANE(GRAD), PLANE(s->choices[0] ? Y : OUT), PLANE(OUT));
}

static void run_largest(const Kernels *k, Scenario *s)
{
    s->result = k->largest(PLANE(Y));
}

static void run_derivative(const Kernels *k, Scenario *s)
{
    k->derivative(PLANE(A), &(Boundaries){s->layer.boundary, s->sides}, PLANE(Y), PLANE(U),
                  PLANE(OUT));
}

static void run_rescale(const Kernels *k, Scenario *s)
{
    k->rescale(s->factor, s->layer.bias, PLANE(Y), PLANE(OUT));
}

static void run_dot(const Kernels *k, Scenario *s)
{
    s->result = k->dot(PLANE(Y), PLANE(U));
}

static void run_product(const Kernels *k, Scenario *s)
{
    const cenn_plane a = corner_of(s, Y, PLANE(Y)->rows, depth_of(s));
    const cenn_plane b = corner_of(s, U, depth_of(s), PLANE(U)->cols);
    k->product(&a, &b, PLANE(OUT));
}

static void run_add_rows(const Kernels *k, Scenario *s)
{
    size_t rows[4];
    double factors[4];
    const size_t count = chosen_rows(s, rows, factors);
    const cenn_plane out = corner_of(s, OUT, 1, PLANE(OUT)->cols);
    k->add_rows(PLANE(Y), count, rows, factors, &out);
}

/* The bits go into the first row of OUT. */
static void run_sign_bits(const Kernels *k, Scenario *s)
{
    const cenn_plane row = corner_of(s, Y, 1, PLANE(Y)->cols);
    uint64_t bits[80];
    memset(bits, 0xff, sizeof bits);
    k->sign_bits(&row, s->choices[0] ? 1 : -1, bits);
    EACH_CELL (&row, i, j)
        set_cell(PLANE(OUT), i, j, (double)(bits[j / 64] >> j % 64 & 1));
    const size_t words = (row.cols + 63) / 64;
    assert_true(bits[words - 1] >> (row.cols - 1) % 64 <= 1 && bits[words] == UINT64_MAX);
}

static void run_box_muller(const Kernels *k, Scenario *s)
{
    make_uniform(s);
    k->box_muller(PLANE(Y), PLANE(U), PLANE(OUT));
}

typedef struct {
    const char *name;
    void (*run)(const Kernels *kernels, Scenario *scenario);
    void (*oracle)(Scenario *scenario);
} Entry;

/* A table entry without a call, here or in another file, and an oracle does not build. */
#define X(result, name, parameters) {#name, run_##name, oracle_##name},
static const Entry entries[] = {CENN_KERNELS(X)};

static const Variant *variants[8];
static size_t variant_count, calls[COUNT(variants)];

static void list_variants(void)
{
    while (cenn_variant_available(variant_count)) {
        variants[variant_count] = cenn_variant_available(variant_count);
        variant_count++;
    }
#ifdef WITH_STANDIN
    extern const Kernels cenn_kernels_f32_standin, cenn_kernels_f64_standin;
    static const Variant standin = {
        .name = "avx512-standin",
        .kernels = {&cenn_kernels_f32_standin, &cenn_kernels_f64_standin}};
    /*
     * The stand-in uses fused multiply-adds, also in SLEEF's functions, so it can be compared only
     * with a scalar variant that does. On x86, that needs AVX2.
     */
    const unsigned features = cenn_cpu_features(), fuses = CPU_FMA | CPU_AVX2;
    if ((features & fuses) == fuses || features & CPU_NEON)
        variants[variant_count++] = &standin;
#endif
}

/* An oracle's NaN means that either answer is right. */
static void compare(const char *name, const Scenario *got, const Scenario *wanted, double epsilon)
{
    const double cells = (double)(got->planes[Y].rows * got->planes[Y].cols);
    const double taps = (double)(got->planes[A].rows * got->planes[A].cols);
    const double of_sums = epsilon * (cells + 64) * 4, of_cells = epsilon * (taps + 8) * 8;
    REQUIRE(fabs(got->result - wanted->result) <= of_sums, "%s, %s: %.17g, not %.17g", name,
            got->description, got->result, wanted->result);
    for (Role role = 0; role < PLANE_COUNT; role++) {
        const cenn_plane *a = &got->planes[role], *b = &wanted->planes[role];
        EACH_CELL (a, i, j) {
            const double x = get_cell(a, i, j), y = get_cell(b, i, j);
            REQUIRE(fabs(x - y) <= (role < A ? of_cells : of_sums) || (epsilon > 0 && isnan(y)),
                    "%s, %s: plane %d [%td, %td] is %.17g, not %.17g", name, got->description, role,
                    i, j, x, y);
        }
    }
}

static void check_scenario(const Entry *entry, uint64_t seed)
{
    const bool oblong = entry->run == run_correlate || entry->run == run_derivative ||
                        entry->run == run_layer_forward || entry->run == run_layer_backward;
    Scenario reference, other;
    scenario_create(&reference, oblong, seed, 0);
    const cenn_type type = reference.planes[Y].type;
    entry->run(variants[0]->kernels[type], &reference);

    scenario_create(&other, oblong, seed, 0);
    entry->oracle(&other);
    compare("against the oracle", &reference, &other, type == CENN_F32 ? FLT_EPSILON : DBL_EPSILON);
    scenario_destroy(&other);

    for (size_t v = 0; v < variant_count; v++) {
        /*
         * Seeds alternate between contiguous and strided planes. Each is placed just after an
         * inaccessible page, and then just before one.
         */
        for (unsigned layout = seed % 2 * 2, end = layout + 2; layout < end; layout++) {
            scenario_create(&other, oblong, seed, layout);
            entry->run(variants[v]->kernels[type], &other);
            compare(variants[v]->name, &other, &reference, 0);
            scenario_destroy(&other);
            calls[v]++;
        }
    }
    scenario_destroy(&reference);
}

/* An argument of 0 or 1 takes one half of the rounds, so that two cores can share them. */
static const char *half;

typedef struct {
    uint64_t first, end, step;
} Seeds;

static Seeds seeds_for(uint64_t rounds)
{
    const char *replayed = getenv("CENN_TEST_SEED");
    const uint64_t seed = replayed ? strtoull(replayed, NULL, 10) : half && *half == '1' ? 2 : 1;
    return (Seeds){seed, replayed ? seed + 1 : 1 + rounds_for(rounds), half ? 2 : 1};
}

static void check_entry(void **state)
{
    for (Seeds s = seeds_for(600); s.first < s.end; s.first += s.step)
        check_scenario(*state, s.first);
}

TEST(fixed_layer)
{
    for (Seeds s = seeds_for(2400); s.first < s.end; s.first += s.step)
        check_fixed_scenario(s.first);
}

TEST(packed_layer_with_channels)
{
    for (Seeds s = seeds_for(200); s.first < s.end; s.first += s.step) {
        const cenn_type type = (cenn_type)(s.first / 4 % 2);
        for (size_t v = 1; v < variant_count; v++)
            compare_with_channels(variants[v]->kernels[type], variants[0]->kernels[type], type,
                                  s.first);
    }
}

/* A probe reads its count from its sums, so one that skips or merges work returns too little. */
TEST(peak_probes_do_the_work_that_they_count)
{
    static const struct {
        const char *name;
        double f32_lanes, f64_lanes, chains;
    } shapes[] = {{"scalar", 1, 1, 12}, {"avx2", 8, 4, 12}, {"neon", 4, 2, 24}, {"", 16, 8, 24}};
    for (size_t v = 0; v < variant_count; v++) {
        size_t s = 0;
        while (*shapes[s].name && strcmp(shapes[s].name, variants[v]->name) != 0)
            s++;
        const double flops = 2 * shapes[s].chains * 1001;
        assert_true(variants[v]->kernels[CENN_F32]->fma_peak(1001) == flops * shapes[s].f32_lanes);
        assert_true(variants[v]->kernels[CENN_F64]->fma_peak(1001) == flops * shapes[s].f64_lanes);
    }
}

TEST(required_variants_were_exercised)
{
    const char *required = getenv("CENN_TEST_VARIANTS");
    char names[256], *rest;
    (void)snprintf(names, sizeof names, "%s", required ? required : "scalar");
    for (char *name = strtok_r(names, " ", &rest); name; name = strtok_r(NULL, " ", &rest)) {
        size_t count = 0;
        for (size_t v = 0; v < variant_count; v++)
            count += strcmp(variants[v]->name, name) == 0 ? calls[v] : 0;
        const bool only_fixed = strstr(name, "vnni") || strstr(name, "sdot");
        REQUIRE((only_fixed || count >= COUNT(entries)) && fixed_calls(name) > 0,
                "the variant %s was not exercised", name);
    }
}

int main(int argc, char **argv)
{
    half = argc > 1 ? argv[1] : NULL;
    list_variants();
    struct CMUnitTest tests[COUNT(entries) + 5] = {
        [COUNT(entries)] = cmocka_unit_test(fixed_layer),
        cmocka_unit_test(packed_layer_with_channels),
        cmocka_unit_test(fixed_peaks_do_the_work_that_they_count),
        cmocka_unit_test(peak_probes_do_the_work_that_they_count),
        cmocka_unit_test(required_variants_were_exercised)};
    for (size_t e = 0; e < COUNT(entries); e++)
        tests[e] =
            (struct CMUnitTest){entries[e].name, check_entry, NULL, NULL, (void *)&entries[e]};
    const char *kernel = getenv("CENN_TEST_KERNEL");
    if (!kernel)
        return cmocka_run_group_tests(tests, NULL, NULL);
    for (size_t e = 0; e < COUNT(tests); e++)
        if (strcmp(tests[e].name, kernel) == 0) {
            const struct CMUnitTest chosen[] = {tests[e]};
            return cmocka_run_group_tests(chosen, NULL, NULL);
        }
    (void)fprintf(stderr, "CENN_TEST_KERNEL: there is no test named %s\n", kernel);
    return 1;
}
