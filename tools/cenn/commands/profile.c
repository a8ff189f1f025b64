#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/profile/compare.h"
#include "bench/profile/file.h"
#include "bench/profile/plan.h"
#include "bench/profile/report.h"
#include "bench/profile/rounds.h"
#include "tools/cenn/commands.h"
#include "tools/cenn/options/options.h"
#include "tools/cenn/report.h"
#include "tools/formats/error.h"
#include "tools/formats/json/document.h"
#include "tools/formats/output.h"

enum {
    MAX_FILES = 16
};

typedef struct {
    Selection selection;
    Positionals files;
    const char *old, *output;
    double seconds;
    int format; /* a TableFormat */
    bool json, has_format, all;
} Request;

static const Usage usage = {
    "profile",
    "[PROFILE...]",
    0,
    MAX_FILES,
    "Measures this CPU's limits, and how near the kernels come to them. By default it surveys all\n"
    "the kernel families and prints a summary. Given lists such as --shape, it times and prints\n"
    "every combination of them instead. A list that is left out defaults to both layers, the\n"
    "variant in use, f32, K = 3 and 5, and a few sizes. The kernels are layer_forward,\n"
    "layer_backward, correlate, evolve (the derivative), simulate, settle, network_both, predict,\n"
    "and the rest of those that 'cenn-bench --benchmark_list_tests' names.\n\n"
    "Given saved profiles, it measures nothing. It prints one, or sets several side by side, each\n"
    "on its own variant or on those of --isa. With --compare, it checks one against the old one.",
    "cenn profile --shape 100x37,28x28 --k 7 --dtype f64"};

static void check_request(const Request *r)
{
    Selection rest = r->selection;
    if (r->files.count > 1 || !r->old)
        rest.lists[BY_ISA] = NULL;
    if (r->files.count && (r->output || is_narrowed(&rest) || rest.peers))
        fail_usage("saved profiles take no output, and no choice of rows but a table's --isa");
    if (r->json && r->has_format)
        fail_usage("give --json or --format, not both");
    const char *kernels = rest.lists[BY_KERNEL];
    if (rest.lists[BY_TEMPLATE] && kernels && !strstr(kernels, "simulate") &&
        !strstr(kernels, "settle") && !strstr(kernels, "system"))
        fail_usage("--template is for the kernels simulate, settle and system");
    if (rest.threads > cenn_default_threads())
        fail_usage("--threads is at most %d here, the CPUs that are allowed",
                   cenn_default_threads());
    if (r->output)
        output_check_model(r->output, (const char *[]){r->old, rest.plugin}, 2, or_exit);
}

static Request parse_request(int argc, char **argv)
{
    Request r = {0};
    Selection *s = &r.selection;
    const Option options[] = {
        {"kernel", "NAME,...", "the kernels", .text = &s->lists[BY_KERNEL]},
        {"isa", "NAME,...", "the variants", .text = &s->lists[BY_ISA]},
        {"dtype", "TYPE,...", "f32, f64, or i8 for the 8-bit layer", .text = &s->lists[BY_DTYPE]},
        {"k", "K,...", "template sizes", .text = &s->lists[BY_K]},
        {"template", "NAME,...", "built-in templates or files, to simulate",
         .text = &s->lists[BY_TEMPLATE]},
        {"shape", "ROWSxCOLS,...", "grid sizes", .text = &s->lists[BY_SHAPE]},
        {"boundary", "B,...", "a number, zero-flux or periodic", .text = &s->lists[BY_BOUNDARY]},
        {"batch", "N,...", "grids a call", .text = &s->lists[BY_BATCH]},
        {"channels", "C,...", "of a network, in y and in u", .text = &s->lists[BY_CHANNELS]},
        {"plugin", "LIBRARY", "also check and time your kernels; see <cenn/plugin.h>",
         .text = &s->plugin},
        {"threads", "N", "also time N cores at once (the survey: all)", .integer = &s->threads,
         .low = 1, .high = CENN_MAX_THREADS},
        {"peers", NULL, "also time the other libraries in cenn-bench", .flag = &s->peers},
        {"seconds", "T", "how long to go on (default: 30, less for few rows)", .number = &r.seconds,
         .low = 0.01, .high = 3600},
        {"compare", "OLD.json", "time its rows again; status 1 if any got slower", .text = &r.old},
        {"output", "FILE", "also save the JSON", .text = &r.output, .letter = 'o'},
        {"all", NULL, "list every row, and not only a summary", .flag = &r.all},
        {"format", "NAME", "how to print it", .choice = &r.format,
         .names = (const char *[]){"text", "csv", "markdown", NULL}, .given = &r.has_format},
        json_option(&r.json),
        {0},
    };
    r.files = parse_options(argc, argv, &usage, options);
    check_request(&r);
    return r;
}

static void plan(Profile *profile, const Request *request, const Records *old)
{
    char *listing = bench_listing(profile);
    if (old->count && !is_narrowed(&request->selection) && !request->selection.peers)
        plan_again(profile, old, listing);
    else
        plan_rows(profile, &request->selection, listing);
    if (profile->count == 0)
        fail("%s: none of its rows can run here", request->old);
    bench_check(profile);
    plan_probes(profile);
    free(listing);
}

/* A round runs the row twice, and each of the three passes twice, after it has filled the grids. */
static double cost_of_round(const Row *row)
{
    return row->round_count ? 2 * row->rounds[0] + 8 * fmax(row->streaming, 0) : 0;
}

/* Slow rows get fewer rounds, spread as evenly over the run as those of the quick ones. */
static void measure(Profile *profile, double seconds)
{
    ProgressBar bar = progress_bar_start("measuring");
    const double share = seconds / (double)profile->count;
    for (int round = 0; round < 2 || (round < MAX_ROUNDS && seconds_now() - bar.started < seconds);
         round++) {
        const double fraction =
            fmax((seconds_now() - bar.started) / seconds, (double)round / MAX_ROUNDS);
        for (Row *row = profile->rows; row < profile->rows + profile->count; row++) {
            const double cost = cost_of_round(row);
            row->wanted = row->round_count * cost <= share * fraction ||
                          (row->round_count < 2 && cost < 4 * share);
        }
        progress_bar_update(&bar, fmin(fraction, 1));
        run_round(profile);
    }
    progress_bar_finish(&bar);
}

/* The rows that measure bandwidth are exempt, since each is a limit itself. */
static bool beats_roofline(const Row *row)
{
    return strcmp(row->subject.kernel, "triad") != 0 &&
           fmax(row->at_peak, row->streaming) > 1.02 * row->rounds[0];
}

static bool seems_regressed(const Row *row, const Profile *profile, const Records *old)
{
    const Record record = {row->subject, .seconds = row->rounds[0]};
    return change_since(old, &profile->topology, &record).regressed;
}

/*
 * Times the surprising rows again. If a row seems to have regressed, or to beat its roofline, then
 * the row or its limit may merely have been disturbed, and a disturbance passes.
 */
static void confirm_surprises(Profile *profile, const Records *old, double seconds)
{
    const double start = seconds_now();
    do {
        const bool is_early = seconds_now() - start < seconds / 8;
        for (Row *row = profile->rows; row < profile->rows + profile->count; row++)
            row->wanted = seems_regressed(row, profile, old) || (is_early && beats_roofline(row));
    } while (seconds_now() - start < seconds && run_round(profile));
}

static json_t *take_profile(const Request *request, const Records *old)
{
    Profile profile = {.topology = CENN_TOPOLOGY_INIT,
                       .peer_versions = json_object(),
                       .plugin = request->selection.plugin};
    if (cenn_get_topology(&profile.topology))
        warn("without hwloc, the caches are unknown and no thread is pinned");
    bench_locate(program_path);
    plan(&profile, request, old);
    const double seconds =
        request->seconds > 0 ? request->seconds : fmin(25, 2 + 0.3 * (double)profile.count);
    measure(&profile, seconds);
    confirm_surprises(&profile, old, seconds);
    json_t *root = profile_as_json(&profile);
    if (profile_noise(&profile) > NOISY)
        warn("this machine is noisy: a typical round was %.0f%% slower than its row's best, and "
             "even the best may be low",
             100 * profile_noise(&profile));
    profile_free(&profile);
    return root;
}

static void set_side_by_side(const Request *request)
{
    Records profiles[MAX_FILES + 1];
    size_t count = 0;
    if (request->old)
        profiles[count++] = records_read(request->old);
    for (int f = 0; f < request->files.count; f++)
        profiles[count++] = records_read(request->files.items[f]);
    json_t *table = side_by_side_as_json(profiles, count, request->selection.lists[BY_ISA]);
    if (json_array_size(json_object_get(table, "rows")) == 0)
        fail("the profiles, or their variants, have no row in common");
    request->json ? print_json(json_pack("{s:O}", "table", table))
                  : print_side_by_side(table, request->format);
    json_decref(table);
    while (count > 0)
        free(profiles[--count].items);
}

/* If several variants were asked for, they are also set side by side. */
static void print_one(const json_t *root, const char *path, const Request *request)
{
    const Selection *selection = &request->selection;
    const char *isas = selection->lists[BY_ISA];
    print_profile(
        root, path,
        (ReportStyle){request->format, request->all || is_narrowed(selection), selection->peers});
    if (request->format == AS_CSV || !isas || !strchr(isas, ',') ||
        json_array_size(json_object_get(root, "kernels")) == 0)
        return;
    const Records records = records_of(root, path);
    json_t *table = side_by_side_as_json(&records, 1, isas);
    putchar('\n');
    print_side_by_side(table, request->format);
    json_decref(table);
    free(records.items);
}

void command_profile(int argc, char **argv)
{
    const Request request = parse_request(argc, argv);
    if (request.files.count > 1 || (request.files.count && request.selection.lists[BY_ISA])) {
        set_side_by_side(&request);
        return;
    }
    const char *saved = request.files.count ? request.files.items[0] : NULL;
    const char *path = saved ? saved : "this run";
    const Records old = request.old ? records_read(request.old) : (Records){0};
    json_t *root = saved ? profile_read(saved) : take_profile(&request, &old);
    if (request.output)
        document_write(request.output, json_incref(root), 6, or_exit);
    json_t *comparison = NULL;
    if (request.old) {
        const Records new = records_of(root, path);
        comparison = comparison_as_json(&old, &new);
        if (saved)
            json_object_clear(root);
        json_object_set_new(root, "comparison", comparison);
        free(new.items);
    }
    const json_int_t regressions = json_integer_value(json_object_get(comparison, "regressions"));
    if (request.json)
        print_json(json_incref(root));
    else if (comparison)
        print_comparison(comparison, request.format);
    else
        print_one(root, path, &request);
    json_decref(root);
    free(old.items);
    (void)fflush(stdout); /* failing would drop what is still buffered */
    if (regressions)
        fail("%lld rows are slower than in %s", (long long)regressions, request.old);
}
