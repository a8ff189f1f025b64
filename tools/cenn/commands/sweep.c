#include <cenn/kernels.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "tools/cenn/commands.h"
#include "tools/cenn/jobs/sitting.h"
#include "tools/cenn/jobs/sweep_table.h"
#include "tools/cenn/options/list.h"
#include "tools/formats/error.h"

enum {
    MAX_RUNS = 100000
};

typedef struct {
    const char *name, *text;
    long long low, high;
    json_t *values;
} SweepAxis;

enum {
    KERNELS,
    LAYERS,
    SEEDS,
    AXES
};

/* Returns the count of runs. */
static size_t parse_request(int argc, char **argv, TrainingJob *job, SweepAxis axes[AXES])
{
    static const Usage usage = {"sweep",
                                "",
                                0,
                                0,
                                "Trains and scores a classifier for every combination of template\n"
                                "size, depth and seed. With --output, an interrupted sweep\n"
                                "resumes from OUTPUT.checkpoint.",
                                "cenn sweep --data zip.train.gz --validation 0.2 --kernels 3,5,7 "
                                "--layers 1-6 -o sweep.json"};
    Option options[MAX_OPTIONS] = {
        {"output", "FILE", "the JSON file to write", .text = &job->output, .letter = 'o'},
        {"kernels", "LIST", "template sizes, like 3,5,7", .text = &axes[KERNELS].text},
        {"layers", "LIST", "numbers of layers, like 1-6,8", .text = &axes[LAYERS].text},
        {"seeds", "LIST", "seeds, like 1-5 (default: 1)", .text = &axes[SEEDS].text},
    };
    add_job_options(options, job);
    parse_options(argc, argv, &usage, options);
    const long long fallbacks[] = {job->training.model.spec.k, job->training.model.spec.layers, 1};
    size_t runs = 1;
    for (int a = 0; a < AXES; a++) {
        axes[a].values = axes[a].text
                             ? parse_list(axes[a].name, axes[a].text, axes[a].low, axes[a].high)
                             : allocated(json_pack("[I]", fallbacks[a]));
        runs *= json_array_size(axes[a].values);
    }
    if (runs > MAX_RUNS)
        fail_usage("%zu runs are more than the limit of %d", runs, MAX_RUNS);
    return runs;
}

/* Prepares the training for run `index`, and returns a report that names its settings. */
static json_t *choose_run(TrainingJob *job, const SweepAxis axes[AXES], size_t index)
{
    json_int_t values[AXES];
    size_t rest = index;
    for (int a = AXES - 1; a >= 0; rest /= json_array_size(axes[a--].values))
        values[a] = json_integer_value(
            json_array_get(axes[a].values, rest % json_array_size(axes[a].values)));
    job->training.model.spec.k = (int)values[KERNELS];
    job->training.model.spec.layers = (int)values[LAYERS];
    job->training.options.seed = (uint64_t)values[SEEDS];
    check_architecture(&job->training.model, or_exit);
    return allocated(json_pack("{s:I, s:I, s:I, s:I}", "index", (json_int_t)index, "kernel",
                               values[KERNELS], "layers", values[LAYERS], "seed", values[SEEDS]));
}

static json_t *sweep_settings(const TrainingJob *job, const SweepAxis axes[AXES])
{
    json_t *settings = training_settings(&job->training, &job->data);
    document_set(settings, "kernel", json_incref(axes[KERNELS].values));
    document_set(settings, "layers", json_incref(axes[LAYERS].values));
    document_set(settings, "seed", json_incref(axes[SEEDS].values));
    document_set(settings, "test", data_fingerprint(&job->test));
    return settings;
}

static json_t *result_of(TrainingJob *job, const SweepAxis axes[AXES], size_t index, size_t total,
                         Checkpoint *checkpoint)
{
    for (size_t e = 0; e < json_array_size(checkpoint->found.root); e++) {
        json_t *entry = json_array_get(checkpoint->found.root, e),
               *found = json_object_get(entry, "index");
        if (found && json_integer_value(found) == (json_int_t)index)
            return json_incref(entry);
    }
    json_t *result = choose_run(job, axes, index);
    char name[64];
    (void)snprintf(name, sizeof name, "run %zu of %zu", index + 1, total);
    const double seconds = run_training(job, (TrainingRun){name, index, {1, 1}, checkpoint});
    document_set(result, "diverged", json_boolean(isnan(seconds)));
    if (!isnan(seconds)) {
        document_set(result, "train_seconds", json_real(seconds));
        add_scores(result, job, true);
    }
    checkpoint_add(checkpoint, json_incref(result));
    return result;
}

void command_sweep(int argc, char **argv)
{
    TrainingJob job;
    SweepAxis axes[AXES] = {{"kernels", .low = 1, .high = CENN_MAX_K},
                            {"layers", .low = 1, .high = CENN_MAX_LAYERS},
                            {"seeds", .low = 0, .high = INT_MAX}};
    Pieces sweep = {SWEEP_RUNS, .total = parse_request(argc, argv, &job, axes),
                    .list = json_array()};
    job_load(&job);
    for (size_t index = 0; index < sweep.total; index++)
        json_decref(choose_run(&job, axes, index)); /* checks every run before any starts */
    sweep.settings = sweep_settings(&job, axes);
    Checkpoint checkpoint = job_begin(&job, sweep.settings);
    for (size_t index = 0; index < sweep.total; index++)
        if (is_in_shard(job.shard, index))
            document_append(sweep.list, result_of(&job, axes, index, sweep.total, &checkpoint));
    deliver_sweep(&sweep, job.output, job.json);
    checkpoint_remove(&checkpoint);
    for (int a = 0; a < AXES; a++)
        json_decref(axes[a].values);
    pieces_free(&sweep);
    job_free(&job);
}
