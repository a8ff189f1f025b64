#include "tools/cenn/jobs/job.h"

#include <ctype.h>
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cenn/jobs/pieces.h"
#include "tools/cenn/options/input_options.h"
#include "tools/formats/error.h"
#include "tools/formats/output.h"

static void follow_shard(void *context)
{
    TrainingJob *job = context;
    const Pieces shard = pieces_read(job->like);
    training_adopt(&job->training, &(Document){job->like, .messages = or_exit}, shard.settings);
    job->like_settings = shard.settings;
    json_decref(shard.list);
}

void add_job_options(Option table[MAX_OPTIONS], TrainingJob *job)
{
    *job = (TrainingJob){0};
    add_data_options(table, &job->data_source, true);
    add_test_options(table, &job->test_source);
    add_options(
        table,
        (Option[]){
            {"resume", NULL, "fail if OUTPUT.checkpoint has other settings", .flag = &job->resume},
            {"shard", "I/N", "do only share I of N; 'cenn merge' joins the shares",
             .text = &job->shard_text},
            json_option(&job->json),
            training_start(&job->training),
            {"like", "SHARD", "take the settings of a stored shard, to finish its job",
             .text = &job->like, .then = follow_shard, .context = job},
            {0},
        });
    add_training_options(table, &job->training);
}

/* Shard 0 is shard N, so that job arrays may count from 0 or from 1. */
static Shard parse_shard(const char *text)
{
    char *end;
    Shard shard = {strtoul(text, &end, 10), 0};
    if (isdigit((unsigned char)*text) && *end == '/' && isdigit((unsigned char)end[1]))
        shard.count = strtoul(end + 1, &end, 10);
    if (*end || shard.count == 0 || shard.index > shard.count)
        fail_usage("--shard takes I/N with I from 1 to N, or from 0 to N - 1, not '%s'", text);
    return shard;
}

/*
 * If the checkpoint was made with 0.1.0's version of the recipe, switches to that, to lose no work.
 */
static void keep_checkpoints_recipe(TrainingJob *job)
{
    json_t *found = job->like ? NULL : checkpoint_settings(job->output);
    if (!found)
        return;
    const TrainingSetup earlier = as_first_released(&job->training);
    json_t *settings = training_settings(&earlier, &job->data);
    static const char *const swept[] = {"kernel", "layers", "seed", "test"};
    for (size_t s = 0; json_object_get(found, "test") && s < sizeof swept / sizeof *swept; s++)
        json_object_set(settings, swept[s], json_object_get(found, swept[s]));
    if (json_equal(found, settings))
        job->training = earlier;
    json_decref(settings);
    json_decref(found);
}

void job_load(TrainingJob *job)
{
    TrainingSetup *t = &job->training;
    training_settle(t, or_exit);
    job->shard = parse_shard(job->shard_text ? job->shard_text : "1/1");
    if (job->resume && !job->output)
        fail_usage("--resume needs --output");
    settle_sources(&job->data_source, &job->test_source, job->output);
    if (job->output)
        output_check_apart(job->output, job->like, or_exit);

    job->data = read_data(job->data_source, t->shape, false);
    if (!t->shape[0]) {
        dataset_shape(&job->data, t->shape);
        memcpy(job->data.shape, t->shape, sizeof t->shape);
    }
    training_study(t, &job->data, or_exit);
    if (job->test_source.path) {
        DatasetLayout *layout = &job->test_source.layout;
        if (!layout->first_index)
            layout->first_index = (int)job->data.first_index;
        job->test = read_input((InputRequest){.source = job->test_source}, &t->model, false);
    }
    keep_checkpoints_recipe(job);
}

Checkpoint job_begin(const TrainingJob *job, json_t *settings)
{
    if (job->like) { /* round to a shard's digits, as `cenn merge` will see them */
        char *text = document_text(json_incref(settings), FLT_DECIMAL_DIG, or_exit);
        json_t *stored = allocated(json_loads(text, 0, NULL));
        const char *differs = document_difference(stored, job->like_settings);
        if (differs)
            fail("%s: cannot join its job, as \"%s\" differs; give the same data and --validation",
                 job->like, differs);
        json_decref(stored);
        free(text);
    }
    return checkpoint_open(job->output, settings, job->resume);
}

void job_free(TrainingJob *job)
{
    model_free(&job->training.model);
    dataset_free(&job->data);
    dataset_free(&job->test);
    json_decref(job->like_settings);
}
