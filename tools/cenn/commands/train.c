#include <cenn/cenn.h>
#include <float.h>
#include <math.h>

#include "tools/cenn/commands.h"
#include "tools/cenn/jobs/pieces.h"
#include "tools/cenn/jobs/sitting.h"
#include "tools/cenn/report.h"
#include "tools/formats/error.h"

static void parse_request(int argc, char **argv, TrainingJob *job)
{
    static const Usage usage = {
        "train",
        "",
        0,
        0,
        "Trains an image classifier of discrete-time cellular networks. An interrupted run leaves\n"
        "OUTPUT.checkpoint, from which the same command resumes. The defaults shown are those of\n"
        "--recipe paper.",
        "cenn train --data zip.train.gz --test zip.test.gz --recipe fast -o model.json"};
    Option options[MAX_OPTIONS] = {{"output", "MODEL", "the file to write", .text = &job->output,
                                    .letter = 'o', .required = true}};
    add_job_options(options, job);
    add_single_run_options(options, &job->training);
    parse_options(argc, argv, &usage, options);
}

/* Writes this shard's parts of the model, and returns their number. */
static size_t write_shard(const TrainingJob *job, json_t *settings)
{
    const Pieces shard = {MODEL_PARTS, settings, job->training.model.parts, json_array()};
    for (size_t part = 0; part < shard.total; part++) {
        if (!is_in_shard(job->shard, part))
            continue;
        json_t *piece = model_part(&job->training.model, part);
        document_set(piece, "index", json_integer((json_int_t)part));
        if (part == 0 &&
            job->training.model.columns) /* stored here, as no weight depends on them */
            document_set(piece, "columns", json_incref(job->training.model.columns));
        document_append(shard.list, piece);
    }
    const size_t count = json_array_size(shard.list);
    document_write(job->output, pieces_document(&shard), FLT_DECIMAL_DIG, or_exit);
    json_decref(shard.list);
    return count;
}

static void report(const TrainingJob *job, size_t parts, double seconds)
{
    const size_t networks = parts * networks_per_part(&job->training.model.spec);
    json_t *report = allocated(json_pack("{s:s, s:I, s:f}", "isa", cenn_isa(), "networks",
                                         (json_int_t)networks, "train_seconds", seconds));
    if (!job->json)
        printf("trained %zu networks on %zu images in %.1f s (%s)\n", networks,
               job->data.count - job->training.options.validation, seconds, cenn_isa());
    if (!job->shard_text)
        add_scores(job->json ? report : NULL, job, false);
    if (job->json)
        print_json(json_incref(report));
    json_decref(report);
}

void command_train(int argc, char **argv)
{
    TrainingJob job;
    parse_request(argc, argv, &job);
    job_load(&job);
    check_architecture(&job.training.model, or_exit);
    json_t *settings = training_settings(&job.training, &job.data);
    Checkpoint checkpoint = job_begin(&job, settings);
    const double seconds = run_training(&job, (TrainingRun){"training", 0, job.shard, &checkpoint});
    if (isnan(seconds)) {
        checkpoint_remove(&checkpoint);
        fail("training diverged, and nothing was saved; try a smaller --gain or --weight-range");
    }
    size_t parts = job.training.model.parts;
    if (job.shard_text)
        parts = write_shard(&job, settings);
    else
        model_write(job.output, &job.training.model, or_exit);
    checkpoint_remove(&checkpoint);
    report(&job, parts, seconds);
    json_decref(settings);
    job_free(&job);
}
