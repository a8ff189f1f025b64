#include "solvers/classifier/learner.h"

#include "dispatch/runtime/os.h"
#include "dispatch/runtime/pool.h"
#include "solvers/classifier/loss.h"
#include "solvers/classifier/part.h"
#include "solvers/classifier/warp.h"
#include "solvers/options.h"
#include "solvers/power.h"

enum {
    CELLS_PER_REPORT = 1 << 18,
    IMAGES_PER_MERGE = 256, /* for each replica */
    PREFETCH_CELLS = 1024,
    DIVERGED_DECISION = 1000000 /* the targets are ±1 */
};

typedef struct Learner Learner;

/* A copy of the part, which learns from its own share of the images. */
typedef struct {
    _Alignas(MAX_CELL_BYTES) const Learner *learner; /* threads share no cache line */
    Random random;
    Part part;
    Warp warp;
    LossGradient loss_gradient;
    cenn_plane weights; /* private until done, as neighbours in the model share cache lines */
} Replica;

struct Learner {
    Setup *setup;
    size_t first_class, epoch_length;
    int worker;
    uint32_t *order;
    uint8_t *streaks; /* how many times running each image has cost nothing */
    cenn_pool *pool;
    Replica *replicas; /* the first also draws the weights and the order */
    cenn_plane merged; /* the weights that they last started from */
    int epoch;
    double geometric_rate;
    Range steps; /* of the epoch, up to the next merge or report */
};

static const float *image_at(const Setup *setup, size_t index)
{
    return setup->examples.images + index * setup->spec.rows * setup->spec.cols;
}

/* Decides on the part's image, sets the gradient of the loss, and returns the loss. */
static double judge(Replica *replica, size_t image)
{
    Setup *setup = replica->learner->setup;
    LossGradient *loss_gradient = &replica->loss_gradient;
    double cost = 0;
    cenn_part_load(&replica->part, 1);
    cenn_part_decide(&replica->part, replica->weights.data);
    loss_gradient->count = 0;
    for (size_t d = 0; d < decisions_per_part(&setup->spec); d++) {
        const float decision = (float)value_at(&replica->part.decisions, 0, d);
        const bool positive =
            (size_t)setup->examples.labels[image] == replica->learner->first_class + d;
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

static void learn_image(Replica *replica, size_t image, double rate, double done)
{
    const Setup *setup = replica->learner->setup;
    const cenn_classifier_options *options = &setup->options;
    const Part *part = &replica->part;
    uint8_t *streak = &replica->learner->streaks[image];
    if (options->skip && *streak &&
        fabs(random_signed(&replica->random)) * (*streak + 1) < options->skip * *streak)
        return;
    cenn_part_rescale(part, image_at(setup, image),
                      options->warp ? &replica->warp.source : &part->images);
    if (options->warp) /* fading, so that the end is spent on images like the real ones */
        cenn_warp_apply(&replica->warp, options->warp * (1 - done * done / 2), &replica->random,
                        &part->images);
    judge(replica, image);
    *streak = replica->loss_gradient.count ? 0 : (uint8_t)(*streak + (*streak < UINT8_MAX));
    if (replica->loss_gradient.count)
        cenn_part_descend(part, &replica->loss_gradient,
                          (Step){rate, rate * options->readout_gain, options->clip},
                          replica->weights.data);
}

static void learn_share(void *context, size_t index, int worker)
{
    const Learner *learner = context;
    const Setup *setup = learner->setup;
    const cenn_classifier_options *options = &setup->options;
    const size_t cells = setup->spec.rows * setup->spec.cols, length = learner->epoch_length;
    const Range share = shifted(
        share_of(length_of(learner->steps), index, (size_t)options->replicas), learner->steps.from);
    Replica *replica = &learner->replicas[index];
    (void)worker;
    cenn_part_take_networks(&replica->part, replica->weights.data);
    for (size_t s = (size_t)share.from; s < (size_t)share.to; s++) {
        const float *next = image_at(setup, learner->order[s + 1 < length ? s + 1 : s]);
        for (size_t c = 0; c < cells && c < PREFETCH_CELLS; c += 16)
            __builtin_prefetch(next + c);
        const double done = (learner->epoch + (double)s / (double)length) / options->epochs;
        const double linear_rate =
            options->gain * (options->first_rate * (1 - done) + options->last_rate * done);
        learn_image(replica, learner->order[s],
                    options->schedule == CENN_SCHEDULE_LINEAR ? linear_rate
                                                              : learner->geometric_rate,
                    done);
    }
    cenn_part_return_networks(&replica->part, replica->weights.data);
}

/*
 * Moves the merged weights by a multiple of the replicas' mean change. The mean alone wastes steps,
 * and twice the mean never settles where each replica has gone the whole way.
 */
static void merge_replicas(const Learner *learner)
{
    const double boost = 1.6;
    const int count = learner->setup->options.replicas;
    const Kernels *kernels = learner->replicas->part.group.kernels;
    const cenn_plane *merged = &learner->merged;
    kernels->rescale(1 - boost, 0, merged, merged);
    for (int r = 0; r < count; r++)
        kernels->update(-boost / count, &learner->replicas[r].weights, merged, merged);
}

static void hand_out_weights(const Learner *learner)
{
    for (int r = 0; r < learner->setup->options.replicas; r++)
        copy_cells(&learner->replicas[r].weights, &learner->merged, 0, 0);
}

static void run_epoch(Learner *learner)
{
    Setup *setup = learner->setup;
    const size_t cells = setup->spec.rows * setup->spec.cols,
                 replicas = (size_t)setup->options.replicas,
                 chunk = replicas > 1
                             ? replicas * IMAGES_PER_MERGE
                             : CELLS_PER_REPORT / cells / networks_per_part(&setup->spec) + 1;
    const ptrdiff_t length = (ptrdiff_t)learner->epoch_length;
    random_shuffle(&learner->replicas->random, learner->order, learner->epoch_length);
    for (ptrdiff_t s = 0; s < length && !setup->progress.status; s = learner->steps.to) {
        learner->steps = (Range){s, min_index(s + (ptrdiff_t)chunk, length)};
        cenn_pool_run(learner->pool, (Batch){learn_share, NULL, learner, replicas});
        if (replicas > 1) {
            merge_replicas(learner);
            hand_out_weights(learner);
        }
        progress_advance(&setup->progress, (uint64_t)length_of(learner->steps), learner->worker);
    }
}

/* Positives weigh what they do in an epoch. */
static double validation_loss(const Learner *learner)
{
    const Setup *setup = learner->setup;
    Replica *replica = learner->replicas;
    const size_t first = setup->examples.count;
    const double repeats = 1 + (double)(learner->epoch_length - first) /
                                   (double)setup->positives[learner->first_class];
    double total = 0;
    cenn_part_take_networks(&replica->part, replica->weights.data);
    for (size_t i = first; i < first + setup->options.validation; i++) {
        cenn_part_rescale(&replica->part, image_at(setup, i), &replica->part.images);
        total += judge(replica, i) *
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
    const float *weights = learner->replicas->weights.data;
    int epoch = 0, best_epoch = 0;
    for (; epoch < options->epochs && !setup->progress.status; epoch++, rate *= decay) {
        if (options->patience && epoch - best_epoch > options->patience)
            break;
        learner->epoch = epoch;
        learner->geometric_rate = rate;
        run_epoch(learner);
        const double loss = options->patience ? validation_loss(learner) : 0;
        if (!all_finite(weights, count))
            progress_fail(&setup->progress, CENN_ERROR_DIVERGED);
        if (!options->patience || loss < best_loss) {
            best_loss = loss;
            best_epoch = epoch;
            memcpy(result, weights, count * sizeof *result);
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
        set_value(&learner->merged, 0, w, range * random_signed(&learner->replicas->random));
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
    /* Some repeat once more than others. */
    random_shuffle(&learner->replicas->random, learner->order, positives);
    for (size_t i = examples->count; i < learner->epoch_length; i++)
        learner->order[i] = learner->order[(i - examples->count) % positives];
}

/* False if out of memory. Release it either way. */
static bool init_replica(Replica *replica, const Learner *learner, size_t stream)
{
    const Setup *setup = learner->setup;
    const cenn_classifier_spec *spec = &setup->spec;
    const size_t decisions = decisions_per_part(spec);
    *replica = (Replica){
        learner,
        random_stream(setup->options.seed, learner->first_class, stream),
        .loss_gradient = {0, calloc(decisions, sizeof(size_t)), calloc(decisions, sizeof(double))},
        .weights = allocate_matrix(1, weights_per_part(spec)),
    };
    return replica->loss_gradient.which && replica->loss_gradient.slopes && replica->weights.data &&
           cenn_part_init(&replica->part, spec, FOR_TRAINING) &&
           (!setup->options.warp || cenn_warp_init(&replica->warp, spec->rows, spec->cols));
}

static void release_replica(Replica *replica)
{
    cenn_part_release(&replica->part);
    cenn_warp_release(&replica->warp);
    free(replica->loss_gradient.which);
    free(replica->loss_gradient.slopes);
    release_matrix(&replica->weights);
}

bool cenn_learn_part(Setup *setup, size_t part, int worker, float *weights)
{
    const size_t replicas = (size_t)setup->options.replicas,
                 member = part % (size_t)setup->spec.ensemble;
    Learner learner = {
        setup,
        first_class_of(&setup->spec, part),
        epoch_length(setup, part),
        worker,
        .order = calloc(epoch_length(setup, part), sizeof(uint32_t)),
        .streaks = calloc(setup->examples.count, sizeof(uint8_t)),
        .pool = cenn_pool_create(cenn_pool_size(setup->threads_per_part, replicas)),
        .replicas = cenn_os_aligned_alloc(MAX_CELL_BYTES, replicas * sizeof(Replica)),
        .merged = allocate_matrix(1, weights_per_part(&setup->spec)),
    };
    bool ready =
        learner.order && learner.streaks && learner.pool && learner.replicas && learner.merged.data;
    size_t made = 0;
    for (; ready && made < replicas; made++)
        ready = init_replica(&learner.replicas[made], &learner, member + made * CENN_MAX_ENSEMBLE);
    if (ready) {
        draw_weights(&learner);
        hand_out_weights(&learner);
        list_images(&learner);
        run_epochs(&learner, weights);
    } else {
        progress_fail(&setup->progress, CENN_ERROR_MEMORY);
    }
    while (made)
        release_replica(&learner.replicas[--made]);
    cenn_pool_destroy(learner.pool);
    cenn_os_aligned_free(learner.replicas);
    release_matrix(&learner.merged);
    free(learner.order);
    free(learner.streaks);
    return !setup->progress.status;
}
