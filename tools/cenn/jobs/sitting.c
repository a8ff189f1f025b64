#include "tools/cenn/jobs/sitting.h"

#include <math.h>
#include <stdlib.h>

#include "tools/cenn/classifier/scoring.h"
#include "tools/cenn/report.h"
#include "tools/formats/error.h"

typedef struct {
    TrainingRun run;
    const Model *model;
    int *wanted; /* whether each part of the model is still to be trained */
    double earlier_seconds;
    ProgressBar bar;
} Sitting;

static void restore_parts(Sitting *sitting)
{
    const Document *found = &sitting->run.checkpoint->found;
    const long long last = (long long)sitting->model->parts - 1;
    for (size_t e = 0; e < json_array_size(found->root); e++) {
        const json_t *entry = json_array_get(found->root, e);
        if (!json_object_get(entry, "part") ||
            json_integer_value(json_object_get(entry, "run")) != (json_int_t)sitting->run.number)
            continue;
        const size_t part = (size_t)document_integer(found, entry, "part", 0, last);
        model_take_part(sitting->model, part, found, entry);
        sitting->earlier_seconds = document_float(found, entry, "seconds");
        sitting->wanted[part] = false;
    }
}

static double seconds_so_far(const Sitting *sitting)
{
    return sitting->earlier_seconds + seconds_now() - sitting->bar.started;
}

static int save_part(void *context, size_t part)
{
    Sitting *sitting = context;
    json_t *entry = model_part(sitting->model, part);
    document_set(entry, "run", json_integer((json_int_t)sitting->run.number));
    document_set(entry, "part", json_integer((json_int_t)part));
    document_set(entry, "seconds", json_real(seconds_so_far(sitting)));
    checkpoint_add(sitting->run.checkpoint, entry);
    return 0;
}

static int show_progress(void *sitting, double fraction)
{
    return progress_bar_update(&((Sitting *)sitting)->bar, fraction);
}

double run_training(TrainingJob *job, TrainingRun run)
{
    TrainingSetup *t = &job->training;
    training_clear(t, or_exit);
    Sitting sitting = {run, &t->model, .wanted = allocate(t->model.parts, sizeof(int))};
    for (size_t part = 0; part < t->model.parts; part++)
        sitting.wanted[part] = is_in_shard(run.shard, part);
    restore_parts(&sitting);

    t->options.progress = show_progress;
    t->options.user = &sitting;
    sitting.bar = progress_bar_start(run.name);
    Messages messages = {0};
    training_run(t, &job->data, sitting.wanted, save_part, &messages);
    t->options.user = NULL;
    progress_bar_finish(&sitting.bar);
    free(sitting.wanted);
    if (has_failed(&messages) && messages.cause != CENN_ERROR_DIVERGED)
        fail("training failed: %s", messages.failure);
    return has_failed(&messages) ? NAN : seconds_so_far(&sitting);
}

static void add_score(json_t *report, const char *name, const TrainingSetup *training,
                      Dataset images, bool score)
{
    if (images.count == 0)
        return;
    if (report)
        json_object_update_new(report,
                               json_pack("{s+:I}", name, "_count", (json_int_t)images.count));
    if (!score)
        return;
    const size_t right = count_right(&training->model, &images, training->options.threads);
    const double accuracy = (double)right / (double)images.count;
    if (report)
        json_object_update_new(report, json_pack("{s+:f}", name, "_accuracy", accuracy));
    else
        printf("%s accuracy %.2f%% (%zu of %zu)\n", name, 100 * accuracy, right, images.count);
}

void add_scores(json_t *report, const TrainingJob *job, bool training_set)
{
    const TrainingSetup *t = &job->training;
    const size_t held = t->options.validation, learned = job->data.count - held;
    add_score(report, "train", t, some_images(&job->data, 0, learned), training_set);
    add_score(report, "validation", t, some_images(&job->data, learned, held), true);
    add_score(report, "test", t, job->test, true);
}
