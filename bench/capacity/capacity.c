#include "bench/capacity/capacity.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "bench/capacity/tiling.h"
#include "dispatch/runtime/pool.h"
#include "solvers/random.h"
#include "tools/formats/error.h"
#include "tools/formats/median.h"

enum {
    SCOUT_SETS = 4
};

/*
 * Neighbouring points differ by this factor, about a quarter of the width of the fall at N = 100.
 */
#define SPACING 1.04

typedef struct {
    bool learned;
    double steps, seconds, weights;
} Run;

typedef struct {
    const Experiment *experiment;
    size_t patterns, first_set;
    Run *runs;
} Runs;

static double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int is_past(void *deadline, double fraction)
{
    (void)fraction;
    return thread_seconds() > *(double *)deadline;
}

static Task draw_set(const Experiment *experiment, size_t patterns, uint64_t seed)
{
    if (!experiment->pool) {
        const Task task = task_create(patterns, experiment->inputs, or_exit);
        succeeded(or_exit, cenn_gaussian_patterns(seed, &task.patterns, task.labels));
        return task;
    }
    uint32_t *rows = shuffled_rows(experiment->pool->patterns.rows, seed, or_exit);
    const Task task = task_select(experiment->pool, rows, patterns, or_exit);
    free(rows);
    return task;
}

/* 0 for Tiling, which decides that itself. */
static size_t method_weight_count(const Method *method, size_t inputs)
{
    const bool trains_output = method->algorithm == BACKPROP || method->algorithm == QUICKPROP;
    return method->algorithm == TILING ? 0 : (size_t)method->hidden * (inputs + trains_output);
}

static Learned learn(const Method *method, const Task *task)
{
    if (method->algorithm == TILING)
        return learn_by_tiling(method, task);
    Machine machine;
    const cenn_committee_outcome outcome = method_learn(method, task, &machine, or_exit);
    machine_free(&machine);
    return (Learned){outcome, method_weight_count(method, task->patterns.cols)};
}

static void run_set(void *context, size_t set, int worker)
{
    const Runs *job = context;
    Method method = job->experiment->method;
    (void)worker;
    method.options.seed =
        random_stream(method.options.seed, job->patterns, job->first_set + set).state;
    Task task = draw_set(job->experiment, job->patterns, method.options.seed);
    const double start = thread_seconds();
    double deadline = start + job->experiment->max_seconds;
    method.options.progress = job->experiment->max_seconds > 0 ? is_past : NULL;
    method.options.user = &deadline;
    const Learned learned = learn(&method, &task);
    job->runs[set] = (Run){learned.outcome.errors == 0, (double)learned.outcome.steps,
                           thread_seconds() - start, (double)learned.weight_count};
    task_free(&task);
}

static Point summarise(size_t patterns, const Run *runs, size_t sets)
{
    double *steps = allocate(4 * sets, sizeof *steps), *seconds = steps + sets;
    double *failed_seconds = seconds + sets, *weights = failed_seconds + sets;
    size_t learned = 0;
    for (size_t set = 0; set < sets; set++) {
        weights[set] = runs[set].weights;
        failed_seconds[set - learned] = seconds[learned] = runs[set].seconds;
        steps[learned] = runs[set].steps;
        learned += runs[set].learned;
    }
    Point point = {patterns,
                   (int)sets,
                   (int)learned,
                   median(steps, learned),
                   median(seconds, learned),
                   median(failed_seconds, sets - learned),
                   {median(weights, sets)}};
    const size_t outside = (size_t)fmax(0, (double)sets / 2 - 0.98 * sqrt((double)sets));
    point.weights[1] = weights[outside];
    point.weights[2] = weights[sets - 1 - outside];
    free(steps);
    return point;
}

static Point measure(const Experiment *experiment, size_t patterns, size_t first_set, size_t sets)
{
    experiment->announce(experiment->user, patterns);
    Runs job = {experiment, patterns, first_set, allocate(sets, sizeof(Run))};
    if (!cenn_pool_run_once(experiment->threads, (TaskList){run_set, NULL, &job, sets}))
        allocated(NULL);
    const Point point = summarise(patterns, job.runs, sets);
    free(job.runs);
    return point;
}

size_t most_patterns(const Experiment *experiment)
{
    return experiment->pool ? experiment->pool->patterns.rows : MAX_SET_CELLS / experiment->inputs;
}

void curve_add(Curve *curve, const Experiment *experiment, size_t patterns)
{
    int place = curve->count++;
    for (; place > 0 && curve->points[place - 1].patterns > patterns; place--)
        curve->points[place] = curve->points[place - 1];
    curve->points[place] = measure(experiment, patterns, 0, (size_t)experiment->sets);
}

static size_t at_most(size_t patterns, const Experiment *experiment)
{
    return patterns < most_patterns(experiment) ? patterns : most_patterns(experiment);
}

/* A rough place for the fall, from a few sets that the curve will not use. */
static size_t scout(const Experiment *experiment)
{
    size_t low = 0, high = SIZE_MAX;
    size_t patterns =
        at_most(2 * method_weight_count(&experiment->method, experiment->inputs), experiment);
    while (low < patterns && patterns < high && (double)high > SPACING * SPACING * (double)low) {
        const Point point = measure(experiment, patterns, (size_t)experiment->sets, SCOUT_SETS);
        if (2 * point.learned == SCOUT_SETS)
            break;
        *(2 * point.learned > SCOUT_SETS ? &low : &high) = patterns;
        patterns = high == SIZE_MAX ? at_most(patterns + (patterns + 1) / 2, experiment)
                                    : (low + high + 1) / 2;
    }
    return patterns;
}

void curve_find_fall(Curve *curve, const Experiment *experiment)
{
    curve_add(curve, experiment, scout(experiment));
    for (int round = 0; curve->count < MAX_POINTS; round++) {
        const Point *first = &curve->points[0], *last = &curve->points[curve->count - 1];
        const double factor = 1 + (SPACING - 1) * (round < 4 ? 1 : 2); /* the fall is a wide one */
        if (10 * first->learned < 7 * first->sets && first->patterns > 1)
            curve_add(curve, experiment, (size_t)((double)first->patterns / factor));
        else if (10 * last->learned > 3 * last->sets && last->patterns < most_patterns(experiment))
            curve_add(curve, experiment,
                      at_most((size_t)((double)last->patterns * factor) + 1, experiment));
        else
            break;
    }
}
