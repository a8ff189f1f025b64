#include <stdlib.h>

#include "dispatch/runtime/pool.h"
#include "solvers/classifier/learner.h"
#include "solvers/classifier/model.h"
#include "solvers/options.h"

enum {
    MAX_BUDGET_EPOCHS = 500
};

typedef struct {
    Course course;
    _Atomic PartState *states;
    float *weights;
} Training;

static void train_part(void *context, size_t part, int worker)
{
    Training *training = context;
    float *weights = training->weights + part * weights_per_part(&training->course.spec);
    if (training->states[part] == PART_WANTED && !training->course.progress.status &&
        cenn_learn_part(&training->course, part, worker, weights))
        training->states[part] = PART_TRAINED;
}

static void report_while_waiting(void *training)
{
    progress_advance(&((Training *)training)->course.progress, 0, 0);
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
           (o->patience == 0 || (o->patience > 0 && o->validation > 0));
}

static bool count_labels(Course *course, Examples all)
{
    for (size_t i = 0; i < all.count; i++) {
        if (all.labels[i] < 0 || all.labels[i] >= course->spec.classes)
            return false;
        course->positives[all.labels[i]] += i < course->examples.count;
    }
    for (int label = 0; label < course->spec.classes; label++)
        if (course->positives[label] == 0)
            return false;
    return true;
}

static cenn_status plan_course(Course *course, const cenn_classifier_spec *spec,
                               const cenn_classifier_options *options, Examples all)
{
    if (!cenn_classifier_adopt_spec(&course->spec, spec) ||
        !adopt_train_options(&course->options, options) || !all.images || !all.labels ||
        all.count > CENN_MAX_IMAGES || course->options.validation >= all.count)
        return CENN_ERROR_ARGUMENT;
    course->examples = all;
    course->examples.count -= course->options.validation;
    if (course->options.epochs == 0)
        course->options.epochs =
            (int)fmin(ceil((double)course->options.budget / (double)course->examples.count),
                      MAX_BUDGET_EPOCHS);
    if (!count_labels(course, all))
        return CENN_ERROR_ARGUMENT;
    return all_finite(all.images, all.count * course->spec.rows * course->spec.cols)
               ? CENN_OK
               : CENN_ERROR_NOT_FINITE;
}

static cenn_status run_course(Training *training)
{
    Course *course = &training->course;
    const size_t parts = part_count(&course->spec);
    double steps = 0;
    for (size_t part = 0; part < parts; part++)
        if (training->states[part] == PART_WANTED)
            steps += (double)epoch_length(course, part) * course->options.epochs;
    progress_start(&course->progress, course->options.progress, course->options.user,
                   fmax(steps, 1));

    const FpMode mode = cenn_fpmode_enter();
    if (!cenn_pool_run_once(course->options.threads,
                            (Batch){train_part, report_while_waiting, training, parts}))
        progress_fail(&course->progress, CENN_ERROR_MEMORY);
    report_while_waiting(training); /* so that the last report is of the whole */
    cenn_fpmode_restore(mode);
    return course->progress.status;
}

cenn_status cenn_train_parts(const cenn_classifier_spec *spec,
                             const cenn_classifier_options *options, Examples examples,
                             _Atomic PartState states[], float *weights)
{
    Training training = {0};
    training.states = states;
    training.weights = weights;
    const cenn_status status = plan_course(&training.course, spec, options, examples);
    return status ? status : run_course(&training);
}

cenn_status cenn_classifier_train(const cenn_classifier_spec *spec,
                                  const cenn_classifier_options *options, const float *images,
                                  const int *labels, size_t count, cenn_classifier **classifier)
{
    if (!classifier)
        return CENN_ERROR_ARGUMENT;
    *classifier = NULL;
    Training training = {0};
    cenn_status status =
        plan_course(&training.course, spec, options, (Examples){images, labels, count});
    if (status)
        return status;
    cenn_classifier *result = cenn_classifier_allocate(&training.course.spec);
    training.weights = result ? result->weights : NULL;
    training.states = calloc(part_count(&training.course.spec), sizeof *training.states);
    status = result && training.states ? run_course(&training) : CENN_ERROR_MEMORY;
    free((void *)training.states);
    if (status)
        cenn_classifier_destroy(result);
    else
        *classifier = result;
    return status;
}
