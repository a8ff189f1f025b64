/* cenn-bench: every kernel × variant × type × K × size, as a share of the measured FMA peak. */
#include <cenn/cenn.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "bench/cases.h"
#include "bench/harness/harness.h"
#include "bench/learning.h"
#include "bench/simulation.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum {
    PEAK_ROUNDS = 1024,
    CLOCK_ADDS = 4096
};

static const char *const type_names[] = {[CENN_F32] = "f32", [CENN_F64] = "f64"};

typedef struct {
    const Case *what;
    Problem problem;
} Row;

static void run_peak(void *kernels, size_t calls)
{
    ((const Kernels *)kernels)->fma_peak(PEAK_ROUNDS * calls);
}

/* Each add waits for the one before and takes one cycle. Constants could be added for free. */
static void run_clock(void *unused, size_t calls)
{
    size_t sum = 0, step = 1;
    (void)unused;
    __asm__("" : "+r"(step));
#pragma GCC unroll 32
    for (size_t add = 0; add < CLOCK_ADDS * calls; add++) {
        sum += step;
        __asm__ volatile("" : "+r"(sum));
    }
}

static Work peak_work(const Problem *problem)
{
    return (Work){run_peak, (void *)problem->variant->kernels[problem->type]};
}

static double peak_flops(const Problem *problem)
{
    return problem->variant->kernels[problem->type]->fma_peak(PEAK_ROUNDS);
}

static void measure_peak(HarnessState *state, const void *problem)
{
    Timing peak, clock;
    harness_time(state, peak_work(problem), (Work){run_clock, NULL}, &peak, &clock);
    const double rate = peak_flops(problem) / peak.median, hertz = CLOCK_ADDS / clock.median;
    harness_counter(state, "GFLOP/s", rate / 1e9);
    harness_counter(state, "GHz", hertz / 1e9);
    harness_counter(state, "FLOP/cycle", rate / hertz);
}

static void measure_row(HarnessState *state, const void *context)
{
    const Row *row = context;
    const Problem *problem = &row->problem;
    Operands operands;
    if (cenn_isa_select(problem->variant->name) || !operands_create(&operands, problem)) {
        harness_fail(state, cenn_status_message(CENN_ERROR_MEMORY));
        return;
    }
    Timing kernel, peak;
    harness_time(state, (Work){row->what->run, &operands}, peak_work(problem), &kernel, &peak);
    operands_destroy(&operands);

    const double cells = (double)(problem->rows * problem->cols);
    const double taps = (double)(problem->k * problem->k);
    const double flops = cells * (row->what->flops_per_tap * taps + row->what->flops_per_cell);
    harness_counter(state, "GFLOP/s", flops / kernel.median / 1e9);
    harness_counter(state, "cells/s", cells / kernel.median);
    harness_counter(state, "%peak",
                    100 * flops / kernel.median * peak.median / peak_flops(problem));
    harness_counter(state, "%peak_best",
                    100 * flops / kernel.best * peak.best / peak_flops(problem));
}

static void register_case(const Case *what, const Variant *variant, cenn_type type)
{
    static const size_t template_sizes[] = {3, 5, 7, 9}, sides[] = {16, 28, 256, 2048};
    for (size_t t = 0; t < (what->flops_per_tap ? COUNT(template_sizes) : 1); t++) {
        /* The slowest variant, at the largest size, would take most of the run. */
        for (size_t s = 0; s < COUNT(sides) - (variant == cenn_variant_available(0)); s++) {
            const size_t k = template_sizes[t], side = sides[s];
            char name[96], k_part[16] = "";
            if (what->flops_per_tap)
                (void)snprintf(k_part, sizeof k_part, "/K%zu", k);
            (void)snprintf(name, sizeof name, "%s/%s/%s%s/%zux%zu", what->name, variant->name,
                           type_names[type], k_part, side, side);
            const Row row = {what, {variant, type, k, side, side, what->padded}};
            harness_register(name, measure_row, &row, sizeof row);
        }
    }
}

static void register_variant(const Variant *variant)
{
    for (cenn_type type = CENN_F32; type <= CENN_F64; type++) {
        char name[64];
        (void)snprintf(name, sizeof name, "fma_peak/%s/%s", variant->name, type_names[type]);
        const Problem problem = {.variant = variant, .type = type};
        harness_register(name, measure_peak, &problem, sizeof problem);
        for (size_t c = 0; case_at(c); c++)
            register_case(case_at(c), variant, type);
    }
    register_simulations(variant);
    if (CENN_HAVE_SLEEF)
        register_learning(variant);
}

static void print_help(void)
{
    puts("usage: cenn-bench [--benchmark_filter=REGEX] [--benchmark_list_tests]\n"
         "                  [--benchmark_min_time=SECONDS] [--benchmark_repetitions=N]\n"
         "                  [--benchmark_format=console|json] [other Google Benchmark flags]\n\n"
         "Times the kernels on one core. Rows are named KERNEL/VARIANT/TYPE/K/SIZE, and CENN_ISA\n"
         "keeps to one variant. %peak compares the median burst of a kernel with that of the FMA\n"
         "probe run in turn with it; %peak_best compares their fastest bursts.\n\n"
         "example: cenn-bench --benchmark_filter='layer_forward/.*/f32/K5'");
}

int main(int argc, char **argv)
{
    const char *requested = getenv("CENN_ISA");
    const bool only_one = requested && *requested;
    if (only_one && cenn_isa_select(requested)) {
        (void)fprintf(stderr, "cenn-bench: CENN_ISA: %s\n", cenn_status_message(CENN_ERROR_ISA));
        return 2;
    }
    for (size_t v = 0; cenn_variant_available(v); v++)
        if (!only_one || strcasecmp(cenn_isa_available(v), requested) == 0)
            register_variant(cenn_variant_available(v));
    return harness_main(argc, argv, print_help);
}
