#include "tools/cenn/training_run.h"

#include <math.h>
#include <stdlib.h>

#include "solvers/classifier/train.h"
#include "tools/cenn/classifier/scoring.h"
#include "tools/cenn/classifier/study.h"
#include "tools/cenn/report.h"
#include "tools/formats/error.h"

typedef struct {
    Run run;
    const Model *model;
    _Atomic PartState *states;
    double earlier_seconds;
    ProgressBar bar;
} Sitting;

static void restore_parts(Sitting *sitting)
{
    const Document *found = &sitting->run.checkpoint->found;
    const long long last = (long long)part_count(&sitting->model->spec) - 1;
    for (size_t e = 0; e < json_array_size(found->root); e++) {
        const json_t *entry = json_array_get(found->root, e);
        if (!json_object_get(entry, "part") ||
            json_integer_value(json_object_get(entry, "run")) != (json_int_t)sitting->run.number)
            continue;
        const size_t part = (size_t)document_integer(found, entry, "part", 0, last);
        model_take_part(sitting->model, part, found, entry);
        sitting->earlier_seconds = document_float(found, entry, "seconds");
        sitting->states[part] = PART_SKIPPED;
    }
}

static int save_parts(void *context, double fraction)
{
    Sitting *sitting = context;
    for (size_t part = 0; part < part_count(&sitting->model->spec); part++) {
        if (sitting->states[part] != PART_TRAINED)
            continue;
        json_t *entry = model_part(sitting->model, part);
        document_set(entry, "run", json_integer((json_int_t)sitting->run.number));
        document_set(entry, "part", json_integer((json_int_t)part));
        document_set(entry, "seconds",
                     json_real(sitting->earlier_seconds + seconds_now() - sitting->bar.started));
        checkpoint_add(sitting->run.checkpoint, entry);
        sitting->states[part] = PART_SKIPPED;
    }
    return progress_bar_update(&sitting->bar, fraction);
}

double run_training(Training *training, Run run)
{
    Model *model = &training->model;
    free(model->weights);
    model->weights = allocate(weight_count(&model->spec), sizeof *model->weights);
    Sitting sitting = {run, model,
                       .states = allocate(part_count(&model->spec), sizeof *sitting.states)};
    for (size_t part = 0; part < part_count(&model->spec); part++)
        sitting.states[part] = is_in_shard(run.shard, part) ? PART_WANTED : PART_SKIPPED;
    restore_parts(&sitting);

    cenn_classifier_options options = training->options;
    options.progress = save_parts;
    options.user = &sitting;
    sitting.bar = progress_bar_start(run.name);
    const Dataset *data = &training->data;
    const cenn_status status = cenn_train_parts(
        &model->spec, &options, (Examples){data->images, data->classes, data->count},
        sitting.states, model->weights);
    const double seconds = sitting.earlier_seconds + progress_bar_finish(&sitting.bar);
    free((void *)sitting.states);
    if (status && status != CENN_ERROR_DIVERGED)
        fail("training failed: %s", cenn_status_message(status));
    return status ? NAN : seconds;
}

static void add_score(json_t *report, const char *name, const Training *training, Dataset images,
                      bool score)
{
    char key[32];
    if (images.count == 0)
        return;
    (void)snprintf(key, sizeof key, "%s_count", name);
    document_set(report, key, json_integer((json_int_t)images.count));
    if (!score)
        return;
    const size_t right = count_right(&training->model, &images, training->options.threads);
    (void)snprintf(key, sizeof key, "%s_accuracy", name);
    document_set(report, key, json_real((double)right / (double)images.count));
}

void add_scores(json_t *report, const Training *training, bool training_set)
{
    const size_t held = training->options.validation, learned = training->data.count - held;
    add_score(report, "train", training, some_images(&training->data, 0, learned), training_set);
    add_score(report, "validation", training, some_images(&training->data, learned, held), true);
    add_score(report, "test", training, training->test, true);
}
