#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/capacity/estimate.h"
#include "tools/cenn/commands.h"
#include "tools/cenn/options/input_options.h"
#include "tools/cenn/report.h"
#include "tools/formats/error.h"
#include "tools/formats/json/document.h"

enum {
    VERSION = 1,
    MAX_TILING_PATTERNS = 10000 /* a layer may need a unit for each pattern */
};

typedef struct {
    MethodRequest method;
    TaskRequest task;
    DataSource data;
    const char *patterns;
    int inputs;
    bool json;
} CapacityRequest;

static void parse_request(int argc, char **argv, CapacityRequest *r, Experiment *experiment)
{
    static const Usage usage = {
        "capacity",
        "",
        0,
        0,
        "Estimates an algorithm's capacity alpha = p / N. Here p is the number of patterns at\n"
        "which it learns half of all random sets without error, and N is its number of weights.\n"
        "Patterns are Gaussian with random labels, or drawn from --data. The algorithms are\n"
        "madatron, madaline, linear-least-action, adaptive-least-action, backprop, backprop4,\n"
        "quickprop and tiling.",
        "cenn capacity --algorithm madaline --inputs 30 --hidden 3"};
    Option options[MAX_OPTIONS] = {
        {"inputs", "N", "inputs in each Gaussian pattern (default: 30)", .integer = &r->inputs,
         .low = 1, .high = 4096},
        {"sets", "S", "random sets to try for each p", .integer = &experiment->sets, .low = 1,
         .high = 1e6},
        {"patterns", "P,P,...", "the values of p to try (default: found by a search)",
         .text = &r->patterns},
        {"max-seconds", "T", "limit each set's CPU time, as well as its --steps",
         .number = &experiment->max_seconds, .low = 1e-3, .high = 1e9},
    };
    add_method_options(options, &r->method);
    add_data_options(options, &r->data, false);
    add_task_options(options, &r->task);
    add_options(options,
                (Option[]){threads_option(&experiment->threads), json_option(&r->json), {0}});
    parse_options(argc, argv, &usage, options);
    if (r->data.path && r->inputs)
        fail_usage("--inputs is for Gaussian patterns; with --data the features decide it");
    experiment->method = requested_method(&r->method, or_exit);
    experiment->inputs = r->inputs ? (size_t)r->inputs : 30;
    if (experiment->method.algorithm == TILING && experiment->max_seconds > 0)
        fail_usage("tiling always runs to its end, and takes no --max-seconds");
}

static void measure_curve(Curve *curve, const Experiment *experiment, const char *list)
{
    const bool tiling = experiment->method.algorithm == TILING;
    const size_t most = tiling && most_patterns(experiment) > MAX_TILING_PATTERNS
                            ? MAX_TILING_PATTERNS
                            : most_patterns(experiment);
    size_t points[MAX_POINTS], count = 0;
    for (const char *next = list; next;) {
        char *end;
        const size_t patterns = strtoul(next, &end, 10);
        if ((*end && *end != ',') || patterns < 1 || patterns > most || count == MAX_POINTS)
            fail_usage("--patterns takes up to %d numbers from 1 to %zu, not '%s'", MAX_POINTS,
                       most, list);
        points[count++] = patterns;
        next = *end ? end + 1 : NULL;
    }
    static const double loads[] = {1, 1.5, 1.75, 2, 2.5, 4, 8, 16};
    for (size_t l = 0; !list && tiling && l < sizeof loads / sizeof *loads; l++) {
        const size_t patterns = (size_t)(loads[l] * (double)(experiment->inputs + 1));
        if (patterns <= most || count == 0)
            points[count++] = patterns <= most ? patterns : most;
    }
    for (size_t p = 0; p < count; p++)
        curve_add(curve, experiment, points[p]);
    if (count == 0)
        curve_find_fall(curve, experiment);
}

static json_t *rounded(double value)
{
    return document_of_real(round(value * 1000) / 1000);
}

static void print_as_json(const Experiment *experiment, const Curve *curve, Estimate estimate,
                          double seconds)
{
    const Method *method = &experiment->method;
    json_t *points = json_array();
    for (const Point *p = curve->points; p < curve->points + curve->count; p++)
        document_append(points,
                        json_pack("{s:I, s:f, s:o, s:i, s:i, s:o, s:o, s:o}", "patterns",
                                  (json_int_t)p->patterns, "weights", p->weights[0], "alpha",
                                  rounded((double)p->patterns / p->weights[0]), "sets", p->sets,
                                  "learned", p->learned, "steps", document_of_real(p->steps),
                                  "seconds", document_of_real(p->seconds), "failed_seconds",
                                  document_of_real(p->failed_seconds)));
    print_json(json_pack(
        "{s:s, s:i, s:s, s:I, s:o, s:i, s:I, s:o, s:[o, o], s:f, s:o}", "format", "cenn-capacity",
        "version", VERSION, "algorithm", algorithm_names[method->algorithm], "inputs",
        (json_int_t)experiment->inputs, "hidden",
        method->algorithm == TILING ? json_null() : json_integer(method->hidden), "batch",
        method->options.batch, "max_steps", (json_int_t)method->options.max_steps, "alpha",
        rounded(estimate.alpha), "interval", rounded(estimate.low), rounded(estimate.high),
        "seconds", seconds, "curve", points));
}

static void print_field(double value, int digits)
{
    if (isnan(value))
        printf(" %13s", "-");
    else
        printf(" %13.*f", digits, value);
}

static void print_as_text(const Experiment *experiment, const Curve *curve, Estimate estimate,
                          double seconds)
{
    puts("patterns  weights  alpha    learned  median steps  s if learned   s if failed");
    for (const Point *p = curve->points; p < curve->points + curve->count; p++) {
        printf("%8zu %8.0f %6.2f %5d/%-4d", p->patterns, p->weights[0],
               (double)p->patterns / p->weights[0], p->learned, p->sets);
        print_field(p->steps, 0);
        print_field(p->seconds, 4);
        print_field(p->failed_seconds, 4);
        putchar('\n');
    }
    printf("\n%s, %zu inputs, up to %llu steps, %.1f s in all\n",
           algorithm_names[experiment->method.algorithm], experiment->inputs,
           (unsigned long long)experiment->method.options.max_steps, seconds);
    if (!isnan(estimate.alpha))
        printf("alpha %.2f (95%% interval %.2f to %.2f)\n", estimate.alpha, estimate.low,
               estimate.high);
    else
        printf("alpha is %s these points\n",
               2 * curve->points[0].learned < experiment->sets ? "below" : "above");
}

static void announce(void *bar, size_t patterns)
{
    char text[48];
    (void)snprintf(text, sizeof text, "sets of %zu patterns", patterns);
    progress_bar_say(bar, text);
}

void command_capacity(int argc, char **argv)
{
    CapacityRequest request = {0};
    Experiment experiment = {.sets = 30, .announce = announce};
    parse_request(argc, argv, &request, &experiment);
    CommitteeModel model = {.table = (int *)experiment.method.options.table};
    Task pool = {0};
    if (request.data.path) {
        pool = read_training_task(&request.task, request.data, &model);
        experiment.pool = &pool;
        experiment.inputs = pool.patterns.cols;
    }
    ProgressBar bar = progress_bar_start("learning");
    experiment.user = &bar;
    Curve curve = {0};
    measure_curve(&curve, &experiment, request.patterns);
    const Estimate estimate =
        (experiment.method.algorithm == TILING ? estimate_by_weights : estimate_by_success)(&curve);
    (request.json ? print_as_json : print_as_text)(&experiment, &curve, estimate,
                                                   progress_bar_finish(&bar));
    task_free(&pool);
    committee_free(&model);
}
