/* Online gradient descent, one task a network. */
#include <stdlib.h>

#include "dispatch/pool.h"
#include "solvers/classifier/model.h"
#include "solvers/options.h"
#include "solvers/power.h"
#include "solvers/progress.h"
#include "solvers/random.h"

enum {
    CELLS_PER_REPORT = 1 << 18,
    PREFETCH_CELLS = 1024,
    DIVERGED_DECISION = 1000000 /* the targets are ±1 */
};

typedef struct {
    cenn_classifier *classifier;
    cenn_train_options options;
    const float *images;
    const int *labels;
    size_t count;
    size_t positives[CENN_MAX_CLASSES];
    double decay; /* of the rate, an epoch */
    Progress progress;
} Training;

/* One network in training. */
typedef struct {
    int label, worker;
    Random random;
    Workspace workspace;
    cenn_plane weights, gradient; /* one row each */
    uint32_t *order;
    size_t epoch_length;
} Learner;

/* Positives repeat until they are as many as the negatives. */
static size_t epoch_length(const Training *training, int label)
{
    const size_t negatives = training->count - training->positives[label];
    return training->positives[label] < negatives ? 2 * negatives : training->count;
}

static void list_samples(const Training *training, Learner *learner)
{
    const size_t positives = training->positives[learner->label];
    size_t next_positive = 0, next_negative = positives;
    for (size_t i = 0; i < training->count; i++)
        learner->order[training->labels[i] == learner->label ? next_positive++ : next_negative++] =
            (uint32_t)i;
    random_shuffle(&learner->random, learner->order, positives); /* some repeat once more */
    for (size_t i = training->count; i < learner->epoch_length; i++)
        learner->order[i] = learner->order[(i - training->count) % positives];
}

static bool learn_sample(Learner *learner, const float *image, float target, float margin,
                         double rate)
{
    cenn_network_load(&learner->workspace, image);
    const float error = cenn_network_forward(&learner->workspace, learner->weights.data) - target;
    if (fabsf(error) > margin) {
        cenn_network_backward(&learner->workspace, learner->weights.data, learner->gradient.data);
        learner->workspace.kernels->update(error > 0 ? rate : -rate, &learner->gradient,
                                           &learner->weights, &learner->weights);
    }
    return fabsf(error) < DIVERGED_DECISION;
}

static void run_epoch(Training *training, Learner *learner, double rate)
{
    const size_t cells = training->classifier->spec.rows * training->classifier->spec.cols;
    const size_t length = learner->epoch_length, chunk = CELLS_PER_REPORT / cells + 1;
    random_shuffle(&learner->random, learner->order, length);
    for (size_t s = 0; s < length && !training->progress.status;) {
        const size_t steps = length - s < chunk ? length - s : chunk;
        for (const size_t end = s + steps; s < end; s++) {
            const float *next =
                training->images + learner->order[s + 1 < length ? s + 1 : s] * cells;
            for (size_t c = 0; c < cells && c < PREFETCH_CELLS; c += 16)
                __builtin_prefetch(next + c);
            const size_t sample = learner->order[s];
            if (!learn_sample(learner, training->images + sample * cells,
                              training->labels[sample] == learner->label ? 1 : -1,
                              (float)training->options.margin, rate))
                progress_fail(&training->progress, CENN_ERROR_DIVERGED);
        }
        progress_advance(&training->progress, steps, learner->worker);
    }
}

static void learn(Training *training, Learner *learner)
{
    const cenn_train_options *options = &training->options;
    float *weights = learner->weights.data;
    for (size_t w = 0; w < learner->weights.cols; w++)
        weights[w] = (float)(options->weight_range * random_signed(&learner->random));
    list_samples(training, learner);
    double rate = options->gain * options->first_rate;
    for (int epoch = 0; epoch < options->epochs && !training->progress.status; epoch++) {
        run_epoch(training, learner, rate);
        rate *= training->decay;
    }
    if (!all_finite(weights, learner->weights.cols))
        progress_fail(&training->progress, CENN_ERROR_DIVERGED);
}

static void train_network(void *context, size_t network, int worker)
{
    Training *training = context;
    if (training->progress.status)
        return;
    const cenn_classifier_spec *spec = &training->classifier->spec;
    const size_t count = weights_per_network(spec), ensemble = (size_t)spec->ensemble;
    Learner learner = {
        .label = (int)(network / ensemble),
        .worker = worker,
        .random = random_stream(training->options.seed, network / ensemble, network % ensemble),
    };
    learner.epoch_length = epoch_length(training, learner.label);
    learner.order = calloc(learner.epoch_length, sizeof *learner.order);
    /* The weights are private until done, as neighbours in the model share cache lines. */
    float *weights = malloc(2 * count * sizeof *weights);
    if (learner.order && weights && cenn_workspace_init(&learner.workspace, spec, true)) {
        learner.weights = cenn_plane_f32(weights, 1, count, 0);
        learner.gradient = cenn_plane_f32(weights + count, 1, count, 0);
        learn(training, &learner);
        memcpy(training->classifier->weights + network * count, weights, count * sizeof *weights);
    } else {
        progress_fail(&training->progress, CENN_ERROR_MEMORY);
    }
    cenn_workspace_release(&learner.workspace);
    free(weights);
    free(learner.order);
}

static void report_while_waiting(void *training)
{
    progress_advance(&((Training *)training)->progress, 0, 0);
}

static bool adopt_train_options(cenn_train_options *options, const cenn_train_options *given)
{
    *options = (cenn_train_options)CENN_TRAIN_OPTIONS_INIT;
    return adopt_options(options, given) && options->epochs >= 1 &&
           is_thread_count(options->threads) && is_positive(options->first_rate) &&
           is_positive(options->last_rate / options->first_rate) && is_positive(options->gain) &&
           is_within(options->margin, 0, 1) && is_within(options->weight_range, 0, 1e6);
}

static bool count_labels(Training *training, int classes)
{
    for (size_t i = 0; i < training->count; i++) {
        if (training->labels[i] < 0 || training->labels[i] >= classes)
            return false;
        training->positives[training->labels[i]]++;
    }
    for (int label = 0; label < classes; label++)
        if (training->positives[label] == 0)
            return false;
    return true;
}

static cenn_status train_networks(Training *training)
{
    const cenn_classifier_spec *spec = &training->classifier->spec;
    const cenn_train_options *options = &training->options;
    double steps = 0;
    for (int label = 0; label < spec->classes; label++)
        steps += (double)epoch_length(training, label) * options->epochs * spec->ensemble;
    progress_start(&training->progress, options->progress, options->user, steps);

    const FpMode mode = cenn_fpmode_enter();
    training->decay =
        portable_power(options->last_rate / options->first_rate, 1 / fmax(options->epochs - 1, 1));
    const Batch batch = {train_network, report_while_waiting, training, network_count(spec)};
    if (!cenn_pool_run_once(options->threads, batch))
        progress_fail(&training->progress, CENN_ERROR_MEMORY);
    report_while_waiting(training); /* so that the last report is of the whole */
    cenn_fpmode_restore(mode);
    return training->progress.status;
}

cenn_status cenn_classifier_train(const cenn_classifier_spec *spec,
                                  const cenn_train_options *options, const float *images,
                                  const int *labels, size_t count, cenn_classifier **classifier)
{
    if (!classifier)
        return CENN_ERROR_ARGUMENT;
    *classifier = NULL;
    cenn_classifier_spec own;
    Training training = {.images = images, .labels = labels, .count = count};
    if (!cenn_classifier_adopt_spec(&own, spec) ||
        !adopt_train_options(&training.options, options) || !images || !labels ||
        count > CENN_MAX_IMAGES || !count_labels(&training, own.classes))
        return CENN_ERROR_ARGUMENT;
    if (!all_finite(images, count * own.rows * own.cols))
        return CENN_ERROR_NOT_FINITE;

    training.classifier = cenn_classifier_allocate(&own);
    const cenn_status status = training.classifier ? train_networks(&training) : CENN_ERROR_MEMORY;
    if (status)
        cenn_classifier_destroy(training.classifier);
    else
        *classifier = training.classifier;
    return status;
}
