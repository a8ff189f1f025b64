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
    Course *course;
    size_t first_class, epoch_length;
    int worker;
    Random random;
    Part part;
    Warp warp;
    Blame blame;
    float *weights; /* private until done, as neighbours in the model share cache lines */
    uint32_t *order;
    uint8_t *streaks; /* how many times running each image has cost nothing */
} Learner;

static const float *image_at(const Course *course, size_t index)
{
    return course->examples.images + index * course->spec.rows * course->spec.cols;
}

/* Decides on the input, sets the blame, and returns the loss. */
static double judge(Learner *learner, size_t image)
{
    Course *course = learner->course;
    Blame *blame = &learner->blame;
    double cost = 0;
    cenn_part_decide(&learner->part, learner->weights);
    blame->count = 0;
    for (size_t d = 0; d < decisions_per_part(&course->spec); d++) {
        const float decision = learner->part.decisions[d];
        const bool positive = (size_t)course->examples.labels[image] == learner->first_class + d;
        const Loss loss = loss_of(&course->options, decision, positive ? 1 : -1);
        if (!(fabsf(decision) < DIVERGED_DECISION))
            progress_fail(&course->progress, CENN_ERROR_DIVERGED);
        blame->which[blame->count] = d;
        blame->slopes[blame->count] = loss.slope;
        blame->count += loss.slope != 0;
        cost += loss.cost;
    }
    return cost;
}

static void learn_image(Learner *learner, size_t image, double rate, double done)
{
    const cenn_classifier_options *options = &learner->course->options;
    const Workspace *workspace = &learner->part.workspace;
    uint8_t *streak = &learner->streaks[image];
    if (options->skip && *streak &&
        fabs(random_signed(&learner->random)) * (*streak + 1) < options->skip * *streak)
        return;
    cenn_network_load(workspace, image_at(learner->course, image),
                      options->warp ? &learner->warp.source : &workspace->input);
    if (options->warp) /* fading, so that the end is spent on images like the real ones */
        cenn_warp_apply(&learner->warp, options->warp * (1 - done * done / 2), &learner->random,
                        &workspace->input);
    judge(learner, image);
    *streak = learner->blame.count ? 0 : (uint8_t)(*streak + (*streak < UINT8_MAX));
    if (learner->blame.count)
        cenn_part_descend(&learner->part, &learner->blame,
                          (Step){rate, rate * options->readout_gain, options->clip},
                          learner->weights);
}

static void run_epoch(Learner *learner, int epoch, double geometric_rate)
{
    Course *course = learner->course;
    const cenn_classifier_options *options = &course->options;
    const size_t cells = course->spec.rows * course->spec.cols, length = learner->epoch_length;
    const size_t chunk = CELLS_PER_REPORT / cells / networks_per_part(&course->spec) + 1;
    random_shuffle(&learner->random, learner->order, length);
    for (size_t s = 0; s < length && !course->progress.status;) {
        const size_t steps = length - s < chunk ? length - s : chunk;
        for (const size_t end = s + steps; s < end; s++) {
            const float *next = image_at(course, learner->order[s + 1 < length ? s + 1 : s]);
            for (size_t c = 0; c < cells && c < PREFETCH_CELLS; c += 16)
                __builtin_prefetch(next + c);
            const double done = (epoch + (double)s / (double)length) / options->epochs;
            const double linear_rate =
                options->gain * (options->first_rate * (1 - done) + options->last_rate * done);
            learn_image(learner, learner->order[s],
                        options->schedule == CENN_SCHEDULE_LINEAR ? linear_rate : geometric_rate,
                        done);
        }
        progress_advance(&course->progress, steps, learner->worker);
    }
}

/* Positives weigh what they do in an epoch. */
static double validation_loss(Learner *learner)
{
    const Course *course = learner->course;
    const Workspace *workspace = &learner->part.workspace;
    const size_t first = course->examples.count;
    const double repeats = 1 + (double)(learner->epoch_length - first) /
                                   (double)course->positives[learner->first_class];
    double total = 0;
    for (size_t i = first; i < first + course->options.validation; i++) {
        cenn_network_load(workspace, image_at(course, i), &workspace->input);
        total += judge(learner, i) *
                 ((size_t)course->examples.labels[i] == learner->first_class ? repeats : 1);
    }
    return total;
}

static void run_epochs(Learner *learner, float *result)
{
    Course *course = learner->course;
    const cenn_classifier_options *options = &course->options;
    const size_t count = weights_per_part(&course->spec);
    const double decay =
        portable_power(options->last_rate / options->first_rate, 1 / fmax(options->epochs - 1, 1));
    double rate = options->gain * options->first_rate, best_loss = INFINITY;
    int epoch = 0;
    for (int best_epoch = 0; epoch < options->epochs && !course->progress.status &&
                             epoch - best_epoch <= options->patience + !options->patience;
         epoch++, rate *= decay) {
        run_epoch(learner, epoch, rate);
        const double loss = options->patience ? validation_loss(learner) : -epoch;
        if (!all_finite(learner->weights, count))
            progress_fail(&course->progress, CENN_ERROR_DIVERGED);
        if (loss < best_loss) {
            best_loss = loss;
            best_epoch = epoch;
            memcpy(result, learner->weights, count * sizeof *result);
        }
    }
    progress_advance(&course->progress, (size_t)(options->epochs - epoch) * learner->epoch_length,
                     learner->worker);
}

static void draw_weights(Learner *learner)
{
    const cenn_classifier_spec *spec = &learner->course->spec;
    for (size_t w = 0; w < weights_per_part(spec); w++) {
        const double range = w < readout_offset(spec) ? learner->course->options.weight_range
                                                      : 1 / sqrt((double)feature_count(spec));
        learner->weights[w] = (float)(range * random_signed(&learner->random));
    }
}

static void list_images(Learner *learner)
{
    const Examples *examples = &learner->course->examples;
    const size_t positives = learner->course->positives[learner->first_class];
    size_t next_positive = 0, next_negative = positives;
    for (size_t i = 0; i < examples->count; i++)
        learner->order[(size_t)examples->labels[i] == learner->first_class ? next_positive++
                                                                           : next_negative++] =
            (uint32_t)i;
    random_shuffle(&learner->random, learner->order, positives); /* some repeat once more */
    for (size_t i = examples->count; i < learner->epoch_length; i++)
        learner->order[i] = learner->order[(i - examples->count) % positives];
}

bool cenn_learn_part(Course *course, size_t part, int worker, float *weights)
{
    const cenn_classifier_spec *spec = &course->spec;
    const size_t first_class = first_class_of(spec, part), decisions = decisions_per_part(spec);
    Learner learner = {
        course,
        first_class,
        epoch_length(course, part),
        worker,
        random_stream(course->options.seed, first_class, part % (size_t)spec->ensemble),
        .blame = {0, calloc(decisions, sizeof(size_t)), calloc(decisions, sizeof(double))},
        .weights = calloc(weights_per_part(spec), sizeof(float)),
        .order = calloc(epoch_length(course, part), sizeof(uint32_t)),
        .streaks = calloc(course->examples.count, sizeof(uint8_t)),
    };
    if (learner.blame.which && learner.blame.slopes && learner.weights && learner.order &&
        learner.streaks && cenn_part_init(&learner.part, spec, true) &&
        (!course->options.warp || cenn_warp_init(&learner.warp, spec->rows, spec->cols))) {
        draw_weights(&learner);
        list_images(&learner);
        run_epochs(&learner, weights);
    } else {
        progress_fail(&course->progress, CENN_ERROR_MEMORY);
    }
    cenn_part_release(&learner.part);
    cenn_warp_release(&learner.warp);
    free(learner.blame.which);
    free(learner.blame.slopes);
    free(learner.weights);
    free(learner.order);
    free(learner.streaks);
    return !course->progress.status;
}
