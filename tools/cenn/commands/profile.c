#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/cenn/commands.h"
#include "tools/cenn/options/options.h"
#include "tools/cenn/profile/compare.h"
#include "tools/cenn/profile/plan.h"
#include "tools/cenn/profile/rounds.h"
#include "tools/cenn/profile/tables.h"
#include "tools/cenn/report.h"
#include "tools/formats/error.h"
#include "tools/formats/json/document.h"
#include "tools/formats/output.h"

/* A round calls a slow kernel about this often, with the probes beside it. */
#define CALLS_A_ROUND 4

typedef struct {
    Selection selection;
    const char *old, *new, *output;
    double seconds;
    bool json;
} Request;

static Request parse_request(int argc, char **argv)
{
    static const Usage usage = {
        "profile",
        "[NEW.json]",
        0,
        1,
        "Measures this CPU's limits, and how near the kernels come to them. With no list given it "
        "takes\n"
        "a survey. Otherwise it takes every combination, of both layers, the variant in use, f32,\n"
        "K = 3 and 5 and three sizes unless told. The kernels are layer_forward, layer_backward,\n"
        "correlate, evolve, activate, activate_backward, mean, update, product and those that\n"
        "'cenn-bench --benchmark_list_tests' adds. With NEW.json, --compare measures nothing.",
        "cenn profile --shape 100x37,28x28 --k 7 --dtype f64"};
    Request r = {0};
    Selection *s = &r.selection;
    const Option options[] = {
        {"kernel", "NAME,...", "the kernels", .text = &s->kernels},
        {"isa", "NAME,...", "the variants", .text = &s->isas},
        {"dtype", "TYPE,...", "f32 or f64", .text = &s->dtypes},
        {"k", "K,...", "template sizes", .text = &s->ks},
        {"shape", "ROWSxCOLS,...", "grid sizes", .text = &s->shapes},
        {"threads", "N", "also time N cores at once (the survey: all)", .integer = &s->threads,
         .low = 1, .high = CENN_MAX_THREADS},
        {"peers", NULL, "also time the other libraries in cenn-bench", .flag = &s->peers},
        {"seconds", "T", "how long to go on (default: 30, less for few rows)", .number = &r.seconds,
         .low = 0.01, .high = 3600},
        {"compare", "OLD.json", "time its rows again; status 1 if any got slower", .text = &r.old},
        {"output", "FILE", "also save the JSON", .text = &r.output, .letter = 'o'},
        json_option(&r.json),
        {0},
    };
    const Operands operands = parse_options(argc, argv, &usage, options);
    r.new = operands.count ? operands.items[0] : NULL;
    if (r.new && (!r.old || r.output || is_narrowed(s) || s->peers))
        fail_usage("'%s' needs --compare OLD.json, and no other choice of rows or output", r.new);
    if (s->threads > cenn_default_threads())
        fail_usage("--threads is at most %d here, the CPUs that are allowed",
                   cenn_default_threads());
    if (r.output)
        output_check_model(r.output, &r.old, 1);
    return r;
}

static void plan(Profile *profile, const Request *request, const Records *old)
{
    char *listing = bench_listing();
    const bool follows =
        old->count && !is_narrowed(&request->selection) && !request->selection.peers;
    for (size_t r = 0; follows && r < old->count; r++)
        if (is_listed(listing, &old->items[r].subject) &&
            old->items[r].subject.threads <= cenn_default_threads())
            profile_add(profile, old->items[r].subject);
    if (!follows)
        plan_rows(profile, &request->selection, listing);
    if (profile->count == 0)
        fail("%s: none of its rows can run here", request->old);
    plan_probes(profile);
    free(listing);
}

/* Slow rows get fewer rounds, spread as evenly over the run as those of the quick ones. */
static void measure(Profile *profile, double seconds)
{
    ProgressBar bar = progress_bar_start("measuring");
    const double share = 2 * seconds / (double)profile->count;
    for (int round = 0; round < 2 || (round < MAX_ROUNDS && seconds_now() - bar.started < seconds);
         round++) {
        const double fraction =
            fmax((seconds_now() - bar.started) / seconds, (double)round / MAX_ROUNDS);
        for (Row *row = profile->rows; row < profile->rows + profile->count; row++) {
            const double cost = row->round_count ? CALLS_A_ROUND * row->rounds[0] : 0;
            row->wanted = row->round_count * cost <= share * fraction ||
                          (row->round_count < 2 && cost < 2 * share);
        }
        progress_bar_update(&bar, fmin(fraction, 1));
        run_round(profile);
    }
    progress_bar_finish(&bar);
}

/* A disturbance passes, and a regression stays. */
static void confirm_regressions(Profile *profile, const Records *old, double seconds)
{
    const double end = seconds_now() + seconds;
    do {
        for (Row *row = profile->rows; row < profile->rows + profile->count; row++)
            row->wanted = judge(old, &(Record){row->subject, row->rounds[0], 0}).regressed;
    } while (seconds_now() < end && run_round(profile));
}

static json_t *take_profile(const Request *request, const Records *old)
{
    Profile profile = {.topology = CENN_TOPOLOGY_INIT, .peer_versions = json_object()};
    if (cenn_get_topology(&profile.topology))
        warn("without hwloc, the caches are unknown and no thread is pinned");
    bench_locate(program_path);
    plan(&profile, request, old);
    const double seconds =
        request->seconds > 0 ? request->seconds : fmin(26, 2 + 0.3 * (double)profile.count);
    measure(&profile, seconds);
    confirm_regressions(&profile, old, seconds);
    json_t *root = profile_as_json(&profile);
    if (profile_noise(&profile) > NOISY)
        warn("this machine is noisy: a typical round was %.0f%% slower than its row's best, and "
             "even the best may be low",
             100 * profile_noise(&profile));
    profile_free(&profile);
    return root;
}

void command_profile(int argc, char **argv)
{
    const Request request = parse_request(argc, argv);
    const Records old = request.old ? records_read(request.old) : (Records){0};
    json_t *root = request.new ? allocated(json_object()) : take_profile(&request, &old);
    if (request.output)
        document_write(request.output, json_incref(root), 6);
    json_t *comparison = NULL;
    if (request.old) {
        const Records new =
            request.new ? records_read(request.new) : records_of(root, "the profile");
        comparison = comparison_as_json(&old, &new);
        json_object_set_new(root, "comparison", comparison);
        free(new.items);
    }
    const json_int_t regressions = json_integer_value(json_object_get(comparison, "regressions"));
    if (request.json)
        print_json(json_incref(root));
    else
        comparison ? print_comparison(comparison) : print_profile(root);
    json_decref(root);
    free(old.items);
    (void)fflush(stdout); /* failing would drop what is still buffered */
    if (regressions)
        fail("%lld rows are slower than in %s", (long long)regressions, request.old);
}
