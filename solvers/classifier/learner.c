#include "solvers/classifier/learner.h"

#include "solvers/classifier/loss.h"
#include "solvers/classifier/part.h"
#include "solvers/classifier/warp.h"
#include "solvers/options.h"
#include "solvers/power.h"

enum {
    CELLS_PER_REPORT = 1 << 18,
    PREFETCH_CELLS = 1024,
    DIVERGED_DECISION = 1000000 /* the targets are ±1 */
};

typedef struct {
    Setup *setup;
    size_t first_class, epoch_length;
    int worker;
    Random random;
    Part part;
    Warp warp;
    LossGradient loss_gradient;
    float *weights; /* private until done, as neighbours in the model share cache lines */
    uint32_t *order;
    uint8_t *streaks; /* how many times running each image has cost nothing */
} Learner;

static const float *image_at(const Setup *setup, size_t index)
{
    return setup->examples.images + index * setup->spec.rows * setup->spec.cols;
}

/* Decides on the part's image, sets the gradient of the loss, and returns the loss. */
static double judge(Learner *learner, size_t image)
{
    Setup *setup = learner->setup;
    LossGradient *loss_gradient = &learner->loss_gradient;
    double cost = 0;
    cenn_part_load(&learner->part, 1);
    cenn_part_decide(&learner->part, learner->weights);
    loss_gradient->count = 0;
    for (size_t d = 0; d < decisions_per_part(&setup->spec); d++) {
        const float decision = (float)value_at(&learner->part.decisions, 0, d);
        const bool positive = (size_t)setup->examples.labels[image] == learner->first_class + d;
        const Loss loss = loss_of(&setup->options, decision, positive ? 1 : -1);
        if (!(fabsf(decision) < DIVERGED_DECISION))
            progress_fail(&setup->progress, CENN_ERROR_DIVERGED);
        loss_gradient->which[loss_gradient->count] = d;
        loss_gradient->slopes[loss_gradient->count] = loss.slope;
        loss_gradient->count += loss.slope != 0;
        cost += loss.cost;
    }
    return cost;
}

static void learn_image(Learner *learner, size_t image, double rate, double done)
{
    const cenn_classifier_options *options = &learner->setup->options;
    Part *part = &learner->part;
    uint8_t *streak = &learner->streaks[image];
    if (options->skip && *streak &&
        fabs(random_signed(&learner->random)) * (*streak + 1) < options->skip * *streak)
        return;
    cenn_part_rescale(part, image_at(learner->setup, image),
                      options->warp ? &learner->warp.source : &part->images);
    if (options->warp) /* fading, so that the end is spent on images like the real ones */
        cenn_warp_apply(&learner->warp, options->warp * (1 - done * done / 2), &learner->random,
                        &part->images);
    judge(learner, image);
    *streak = learner->loss_gradient.count ? 0 : (uint8_t)(*streak + (*streak < UINT8_MAX));
    if (learner->loss_gradient.count)
        cenn_part_descend(part, &learner->loss_gradient,
                          (Step){rate, rate * options->readout_gain, options->clip},
                          learner->weights);
}

static void run_epoch(Learner *learner, int epoch, double geometric_rate)
{
    Setup *setup = learner->setup;
    const cenn_classifier_options *options = &setup->options;
    const size_t cells = setup->spec.rows * setup->spec.cols, length = learner->epoch_length;
    const size_t chunk = CELLS_PER_REPORT / cells / networks_per_part(&setup->spec) + 1;
    random_shuffle(&learner->random, learner->order, length);
    for (size_t s = 0; s < length && !setup->progress.status;) {
        const size_t steps = length - s < chunk ? length - s : chunk;
        for (const size_t end = s + steps; s < end; s++) {
            const float *next = image_at(setup, learner->order[s + 1 < length ? s + 1 : s]);
            for (size_t c = 0; c < cells && c < PREFETCH_CELLS; c += 16)
                __builtin_prefetch(next + c);
            const double done = (epoch + (double)s / (double)length) / options->epochs;
            const double linear_rate =
                options->gain * (options->first_rate * (1 - done) + options->last_rate * done);
            learn_image(learner, learner->order[s],
                        options->schedule == CENN_SCHEDULE_LINEAR ? linear_rate : geometric_rate,
                        done);
        }
        progress_advance(&setup->progress, steps, learner->worker);
    }
}

/* Positives weigh what they do in an epoch. */
static double validation_loss(Learner *learner)
{
    const Setup *setup = learner->setup;
    const size_t first = setup->examples.count;
    const double repeats = 1 + (double)(learner->epoch_length - first) /
                                   (double)setup->positives[learner->first_class];
    double total = 0;
    for (size_t i = first; i < first + setup->options.validation; i++) {
        cenn_part_rescale(&learner->part, image_at(setup, i), &learner->part.images);
        total += judge(learner, i) *
                 ((size_t)setup->examples.labels[i] == learner->first_class ? repeats : 1);
    }
    return total;
}

/* With patience, the result is the epoch with the least validation loss; otherwise the last. */
static void run_epochs(Learner *learner, float *result)
{
    Setup *setup = learner->setup;
    const cenn_classifier_options *options = &setup->options;
    const size_t count = weights_per_part(&setup->spec);
    const double decay =
        portable_power(options->last_rate / options->first_rate, 1 / fmax(options->epochs - 1, 1));
    double rate = options->gain * options->first_rate, best_loss = INFINITY;
    int epoch = 0, best_epoch = 0;
    for (; epoch < options->epochs && !setup->progress.status; epoch++, rate *= decay) {
        if (options->patience && epoch - best_epoch > options->patience)
            break;
        run_epoch(learner, epoch, rate);
        cenn_part_return_networks(&learner->part, learner->weights);
        const double loss = options->patience ? validation_loss(learner) : 0;
        if (!all_finite(learner->weights, count))
            progress_fail(&setup->progress, CENN_ERROR_DIVERGED);
        if (!options->patience || loss < best_loss) {
            best_loss = loss;
            best_epoch = epoch;
            memcpy(result, learner->weights, count * sizeof *result);
        }
    }
    progress_advance(&setup->progress, (size_t)(options->epochs - epoch) * learner->epoch_length,
                     learner->worker);
}

static void draw_weights(Learner *learner)
{
    const cenn_classifier_spec *spec = &learner->setup->spec;
    for (size_t w = 0; w < weights_per_part(spec); w++) {
        const double range = w < readout_offset(spec) ? learner->setup->options.weight_range
                                                      : 1 / sqrt((double)feature_count(spec));
        learner->weights[w] = (float)(range * random_signed(&learner->random));
    }
}

static void list_images(Learner *learner)
{
    const Examples *examples = &learner->setup->examples;
    const size_t positives = learner->setup->positives[learner->first_class];
    size_t next_positive = 0, next_negative = positives;
    for (size_t i = 0; i < examples->count; i++)
        learner->order[(size_t)examples->labels[i] == learner->first_class ? next_positive++
                                                                           : next_negative++] =
            (uint32_t)i;
    random_shuffle(&learner->random, learner->order, positives); /* some repeat once more */
    for (size_t i = examples->count; i < learner->epoch_length; i++)
        learner->order[i] = learner->order[(i - examples->count) % positives];
}

bool cenn_learn_part(Setup *setup, size_t part, int worker, float *weights)
{
    const cenn_classifier_spec *spec = &setup->spec;
    const size_t first_class = first_class_of(spec, part), decisions = decisions_per_part(spec);
    Learner learner = {
        setup,
        first_class,
        epoch_length(setup, part),
        worker,
        random_stream(setup->options.seed, first_class, part % (size_t)spec->ensemble),
        .loss_gradient = {0, calloc(decisions, sizeof(size_t)), calloc(decisions, sizeof(double))},
        .weights = calloc(weights_per_part(spec), sizeof(float)),
        .order = calloc(epoch_length(setup, part), sizeof(uint32_t)),
        .streaks = calloc(setup->examples.count, sizeof(uint8_t)),
    };
    if (learner.loss_gradient.which && learner.loss_gradient.slopes && learner.weights &&
        learner.order && learner.streaks && cenn_part_init(&learner.part, spec, FOR_TRAINING) &&
        (!setup->options.warp || cenn_warp_init(&learner.warp, spec->rows, spec->cols))) {
        draw_weights(&learner);
        cenn_part_take_networks(&learner.part, learner.weights);
        list_images(&learner);
        run_epochs(&learner, weights);
    } else {
        progress_fail(&setup->progress, CENN_ERROR_MEMORY);
    }
    cenn_part_release(&learner.part);
    cenn_warp_release(&learner.warp);
    free(learner.loss_gradient.which);
    free(learner.loss_gradient.slopes);
    free(learner.weights);
    free(learner.order);
    free(learner.streaks);
    return !setup->progress.status;
}
