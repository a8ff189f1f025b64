/* Training a classifier's parts, each on its own. */
#include <stdatomic.h>
#include <stdlib.h>

#include "dispatch/runtime/pool.h"
#include "solvers/classifier/learner.h"
#include "solvers/classifier/model.h"
#include "solvers/options.h"

enum {
    MAX_BUDGET_EPOCHS = 500
};

typedef enum {
    PART_WANTED,
    PART_TRAINED,
    PART_SKIPPED /* not wanted, or trained and already reported to the caller */
} PartState;

typedef struct {
    Setup setup;
    cenn_part_trained *trained;
    _Atomic PartState *states;
    float *weights;
} TrainingTasks;

static void train_part(void *context, size_t part, int worker)
{
    TrainingTasks *training = context;
    float *weights = training->weights + part * weights_per_part(&training->setup.spec);
    if (training->states[part] == PART_WANTED && !training->setup.progress.status &&
        cenn_learn_part(&training->setup, part, worker, weights))
        training->states[part] = PART_TRAINED;
}

static int report(void *context, double fraction)
{
    TrainingTasks *training = context;
    const cenn_classifier_options *options = &training->setup.options;
    for (size_t part = 0; training->trained && part < part_count(&training->setup.spec); part++) {
        if (training->states[part] != PART_TRAINED)
            continue;
        training->states[part] = PART_SKIPPED;
        if (training->trained(options->user, part))
            return 1;
    }
    return options->progress && options->progress(options->user, fraction);
}

static void report_while_waiting(void *training)
{
    progress_advance(&((TrainingTasks *)training)->setup.progress, 0, 0);
}

static bool adopt_train_options(cenn_classifier_options *o, const cenn_classifier_options *given)
{
    *o = (cenn_classifier_options)CENN_CLASSIFIER_OPTIONS_INIT;
    return (!given || adopt_options(o, given)) &&
           (o->epochs > 0 || (o->epochs == 0 && o->budget > 0)) && is_thread_count(o->threads) &&
           is_positive(o->first_rate) && is_within(o->last_rate / o->first_rate, 0, 1e6) &&
           is_positive(o->gain) && is_within(o->margin, 0, 1) &&
           is_within(o->weight_range, 0, 1e6) && is_within(o->loss, 0, CENN_LOSS_SQUARED) &&
           is_within(o->schedule, 0, CENN_SCHEDULE_LINEAR) &&
           (o->last_rate > 0 || o->schedule == CENN_SCHEDULE_LINEAR) &&
           is_positive(o->readout_gain) && is_within(o->clip, 0, INFINITY) &&
           is_within(o->warp, 0, 10) && o->skip >= 0 && o->skip < 1 &&
           is_within(o->replicas, 1, CENN_MAX_REPLICAS) &&
           (o->patience == 0 || (o->patience > 0 && o->validation > 0));
}

static bool count_labels(Setup *setup, Examples all)
{
    for (size_t i = 0; i < all.count; i++) {
        if (all.labels[i] < 0 || all.labels[i] >= setup->spec.classes)
            return false;
        setup->positives[all.labels[i]] += i < setup->examples.count;
    }
    for (int label = 0; label < setup->spec.classes; label++)
        if (setup->positives[label] == 0)
            return false;
    return true;
}

static cenn_status plan_training(Setup *setup, const cenn_classifier_spec *spec,
                                 const cenn_classifier_options *options, Examples all)
{
    if (!cenn_classifier_adopt_spec(&setup->spec, spec) ||
        !adopt_train_options(&setup->options, options) || !all.images || !all.labels ||
        all.count > CENN_MAX_IMAGES || setup->options.validation >= all.count)
        return CENN_ERROR_ARGUMENT;
    /* Positives repeat in its epoch, so two replicas could race on one image. */
    if (!setup->spec.team)
        setup->options.replicas = 1;
    setup->examples = all;
    setup->examples.count -= setup->options.validation;
    if (setup->options.epochs == 0)
        setup->options.epochs = (int)fmin(
            ceil((double)setup->options.budget / (double)setup->examples.count), MAX_BUDGET_EPOCHS);
    if (!count_labels(setup, all))
        return CENN_ERROR_ARGUMENT;
    return all_finite(all.images, all.count * setup->spec.rows * setup->spec.cols)
               ? CENN_OK
               : CENN_ERROR_NOT_FINITE;
}

static cenn_status run_training(TrainingTasks *training, const int *is_wanted)
{
    Setup *setup = &training->setup;
    const size_t parts = part_count(&setup->spec);
    training->states = calloc(parts, sizeof *training->states);
    if (!training->states)
        return CENN_ERROR_MEMORY;
    double steps = 0;
    int wanted = 0;
    for (size_t part = 0; part < parts; part++) {
        training->states[part] = !is_wanted || is_wanted[part] ? PART_WANTED : PART_SKIPPED;
        if (training->states[part] == PART_WANTED) {
            steps += (double)epoch_length(setup, part) * setup->options.epochs;
            wanted++;
        }
    }
    const int threads = cenn_pool_size(setup->options.threads, CENN_MAX_THREADS);
    setup->threads_per_part = 0 < wanted && wanted < threads ? threads / wanted : 1;
    progress_start(&setup->progress, report, training, fmax(steps, 1));

    if (!cenn_pool_run_once(setup->options.threads,
                            (TaskList){train_part, report_while_waiting, training, parts}))
        progress_fail(&setup->progress, CENN_ERROR_MEMORY);
    report_while_waiting(training); /* the last report must be of the whole run */
    free((void *)training->states);
    return progress_finish(&setup->progress);
}

cenn_status cenn_classifier_train_parts(const cenn_classifier_spec *spec,
                                        const cenn_classifier_options *options, const float *images,
                                        const int *labels, size_t count, const int *wanted,
                                        cenn_part_trained *trained, float *weights)
{
    if (!weights)
        return CENN_ERROR_ARGUMENT;
    TrainingTasks training = {.trained = trained};
    training.weights = weights;
    const cenn_status status =
        plan_training(&training.setup, spec, options, (Examples){images, labels, count});
    return status ? status : run_training(&training, wanted);
}

cenn_status cenn_classifier_train(const cenn_classifier_spec *spec,
                                  const cenn_classifier_options *options, const float *images,
                                  const int *labels, size_t count, cenn_classifier **classifier)
{
    if (!classifier)
        return CENN_ERROR_ARGUMENT;
    *classifier = NULL;
    TrainingTasks training = {0};
    cenn_status status =
        plan_training(&training.setup, spec, options, (Examples){images, labels, count});
    if (status)
        return status;
    cenn_classifier *result = cenn_classifier_allocate(&training.setup.spec);
    training.weights = result ? result->weights : NULL;
    status = result ? run_training(&training, NULL) : CENN_ERROR_MEMORY;
    if (status)
        cenn_classifier_destroy(result);
    else
        *classifier = result;
    return status;
}
