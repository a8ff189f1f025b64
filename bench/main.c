/* cenn-bench: every kernel × variant × type × K × size, or the rows that it is given by name. */
#include <cenn/cenn.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "bench/harness/harness.h"
#include "bench/harness/pinning.h"
#include "bench/kernels/fixed.h"
#include "bench/names.h"
#include "bench/peers/contest.h"
#include "bench/plugin.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const size_t sides[] = {16, 28, 256, 2048};

static void refuse_if(const char *fault, const char *subject)
{
    if (fault) {
        (void)fprintf(stderr, "cenn-bench: %s: %s\n", subject, fault);
        exit(2);
    }
}

__attribute__((format(printf, 1, 2))) static void add_row(const char *format, ...)
{
    char name[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    refuse_if(register_named(name), name);
}

static void add_case(const Case *what, const Variant *variant, const char *type)
{
    static const char *const templates[] = {"/K3", "/K5", "/K7", "/K9"};
    /* The slowest variant, at the largest size, would take most of the run. */
    for (size_t s = 0; s < COUNT(sides) - (variant == cenn_variant_available(0)); s++)
        for (size_t t = 0; t < (what->flops_per_tap ? COUNT(templates) : 1); t++)
            add_row("%s/%s/%s%s/%zux%zu", what->name, variant->name, type,
                    what->flops_per_tap ? templates[t] : "", sides[s], sides[s]);
}

static void add_simulations(const char *isa)
{
    static const int run_sides[] = {64, 100, 250, 256, 512, 1000, 2048, 4096};
    static const char *const thin[] = {"300x300", "90000x1", "1x90000", "3x30000"};
    static const char *const boundaries[] = {"fixed:-1", "zero-flux", "periodic"};
    static const char *const kernels[] = {"simulate", "correlate", "layer_backward"};
    for (size_t s = 0; s < COUNT(run_sides); s++)
        for (int threads = 1; threads <= (run_sides[s] >= 2048 ? 2 : 1); threads++)
            add_row("simulate/%s/f32/K3/%dx%d/threads:%d", isa, run_sides[s], run_sides[s],
                    threads);
    for (int side = 64; side <= 256; side *= 4)
        add_row("simulate_backward/%s/f32/K3/%dx%d", isa, side, side);
    for (size_t t = 0; cenn_template_builtin(t); t++)
        add_row("simulate/%s/f32/%s/1024x1024", isa, cenn_template_builtin(t));
    static const char *const direct[] = {"erode", "hole-fill", "recall", "median"};
    for (size_t t = 0; t < COUNT(direct); t++)
        add_row("settle/%s/f32/%s/256x256", isa, direct[t]);
    static const char *const systems[] = {"median", "turing", "two-layers"};
    for (size_t s = 0; s < COUNT(systems); s++)
        add_row("system/%s/f32/%s/512x512", isa, systems[s]);
    for (size_t k = 0; k < COUNT(kernels); k++)
        for (size_t b = 0; b < COUNT(boundaries); b++)
            for (size_t s = 0; s < COUNT(thin); s++)
                add_row("%s/%s/f32/K3/%s/%s", kernels[k], isa, thin[s], boundaries[b]);
    for (int bits = 32; bits <= 64; bits *= 2)
        for (int side = 64; side <= 1024; side *= 16)
            add_row("evolve/%s/f%d/K3/%dx%d", isa, bits, side, side);
}

static void add_batches(const char *isa)
{
    for (int k = 3; k <= 5; k += 2) {
        for (int side = 8; side <= 32; side++) {
            add_row("network_forward/%s/f32/K%d/%dx%d", isa, k, side, side);
            add_row("network_both/%s/f32/K%d/%dx%d", isa, k, side, side);
        }
    }
    for (int threads = 1; threads <= 2; threads++)
        add_row("layer_forward/%s/f32/K5/2048x2048/batch:1/threads:%d", isa, threads);
}

static void add_variant(const Variant *variant)
{
    static const char *const types[] = {"f32", "f64"};
    for (size_t t = 0; t < COUNT(types); t++) {
        add_row("fma_peak/%s/%s", variant->name, types[t]);
        for (size_t c = 0; case_at(c); c++)
            add_case(case_at(c), variant, types[t]);
    }
    add_row("fma_peak/%s/i8", variant->name);
    for (size_t c = 0; case_at(c); c++)
        if (has_fixed_form(case_at(c)))
            add_case(case_at(c), variant, "i8");
    if (variant == cenn_variant_available(0))
        add_row("simulate/%s/f32/K3/256x256/threads:1", variant->name);
    else
        add_simulations(variant->name);
    if (variant != cenn_variant_available(0))
        add_batches(variant->name);
    for (int side = 16; side <= 28 && variant != cenn_variant_available(0); side += 12)
        add_row("predict/%s/f32/K5/%dx%d", variant->name, side, side);
    for (int batch = 1; batch <= 5 && CENN_HAVE_SLEEF; batch += 4)
        for (int hidden = 3; hidden <= 7; hidden += 2)
            add_row("%s/%s/f32/hidden:%d/batch:%d", batch == 1 ? "madaline" : "madatron",
                    variant->name, hidden, batch);
}

static void add_all(const char *only_variant)
{
    for (size_t v = 0; cenn_variant_available(v); v++)
        if (!only_variant || strcasecmp(cenn_isa_available(v), only_variant) == 0)
            add_variant(cenn_variant_available(v));
    for (size_t p = 0; peer_at(p); p++)
        for (size_t s = 0; s < COUNT(sides); s++)
            for (int k = 3; k <= 5; k += 2)
                add_row("%s/%s/%s/K%d/%zux%zu", peer_kernel(peer_at(p)), peer_at(p)->name,
                        peer_at(p)->cells == PEER_FLOATS ? "f32" : "i8", k, sides[s], sides[s]);
    for (size_t p = 0; plugin_kernel_at(p); p++)
        for (int side = 16; side <= 256; side *= 16)
            for (int k = 3; k <= 5; k += 2)
                add_row("%s/plugin/f32/K%d/%dx%d", plugin_kernel_at(p), k, side, side);
}

static void print_help(void)
{
    puts("usage: cenn-bench [ROW...] [--plugin=LIBRARY] [--benchmark_filter=REGEX]\n"
         "                  [--benchmark_list_tests] [--benchmark_min_time=SECONDS]\n"
         "                  [--benchmark_format=console|json] [other Google Benchmark flags]\n\n"
         "Times the kernels and the solvers on one pinned core. A row, of any size, is\n\n"
         "  KERNEL[/VARIANT][/TYPE][/Kk]/ROWSxCOLS[/BOUNDARY][/gap:N][/batch:N]\n"
         "        [/channels:N][/threads:N]\n\n"
         "A peer or 'plugin' may stand for the variant. The boundary is fixed:V, zero-flux or\n"
         "periodic, and the gap is the cells between rows. 'simulate' takes a built-in template\n"
         "or a file in place of Kk. For 'madatron', K is the hidden units, and the size is\n"
         "patterns by inputs. The type is f32, f64, or for layer_forward and correlate i8.\n\n"
         "With no row given, it runs a long list, which CENN_ISA keeps to one variant. A line\n"
         "shows the time of one call, and then the rates. %peak is the share of the core's\n"
         "multiply-add peak, and %stream is the share of the speed of the fastest loop that\n"
         "only moves the same bytes. 'cenn profile' repeats the rows and sums them up.\n\n"
         "example: cenn-bench layer_forward/avx2/f32/K5/100x37");
}

int main(int argc, char **argv)
{
    const char *requested = getenv("CENN_ISA");
    requested = requested && *requested ? requested : NULL;
    refuse_if(cenn_isa_select(requested) ? cenn_status_message(CENN_ERROR_ISA) : NULL, "CENN_ISA");
    static const char plugin[] = "--plugin=";
    for (int a = 1; a < argc; a++)
        if (strncmp(argv[a], plugin, strlen(plugin)) == 0)
            refuse_if(plugin_load(argv[a] + strlen(plugin)), "cannot use the plugin");
    int flags = 1, rows = 0;
    for (int a = 1; a < argc; a++) {
        if (argv[a][0] != '-') {
            add_row("%s", argv[a]);
            rows++;
        } else if (strncmp(argv[a], plugin, strlen(plugin)) != 0) {
            argv[flags++] = argv[a];
        }
    }
    if (rows == 0)
        add_all(requested);
    harness_context("compiler", CENN_COMPILER);
    harness_context("pinned", pin_thread(0) ? "yes" : "no");
    for (size_t p = 0; peer_at(p); p++)
        describe_peer(peer_at(p));
    return harness_main(flags, argv, print_help);
}
