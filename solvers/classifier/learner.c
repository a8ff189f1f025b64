#include "solvers/classifier/learner.h"

#include "dispatch/runtime/pool.h"
#include "solvers/classifier/part.h"
#include "solvers/classifier/warp.h"
#include "solvers/options.h"
#include "solvers/power.h"

enum {
    CELLS_PER_REPORT = 1 << 18,
    IMAGES_PER_MERGE = 256, /* how many each replica takes between merges */
    PREFETCH_CELLS = 1024,
    DIVERGED_DECISION = 1000000 /* a decision this large has diverged, as the targets are ±1 */
};

typedef struct Learner Learner;

/* A copy of the part, which learns from its own share of the images. */
typedef struct {
    /* Aligned, so that threads share no cache line. */
    _Alignas(MAX_VECTOR_BYTES) const Learner *learner;
    Random random;
    Part part;
    Warp warp;
    size_t waiting, images[MIXED_BATCH]; /* the images that wait in the part for its next step */
    LossGradient loss_gradients[MIXED_BATCH];
    /* A private copy, as neighbouring parts in the model would share cache lines. */
    cenn_plane weights;
} Replica;

struct Learner {
    Setup *setup;
    size_t first_class, epoch_length;
    int worker;
    uint32_t *order;
    uint8_t *streaks; /* for each image, how many times in a row its loss has been 0 */
    cenn_pool *pool;
    Replica *replicas; /* the first also draws the initial weights and the images' order */
    cenn_plane merged; /* the weights from which all replicas last started */
    int epoch;
    double geometric_rate;
    Range steps; /* the stretch of the epoch up to the next merge or report */
};

static const float *image_at(const Setup *setup, size_t index)
{
    return setup->examples.images + index * setup->spec.rows * setup->spec.cols;
}

/* Computes the decisions for the first `count` of the part's images. */
static void decide(Replica *replica, size_t count)
{
    cenn_part_load(&replica->part, count);
    cenn_part_decide(&replica->part, replica->weights.data);
}

typedef struct {
    float cost, slope;
} Loss;

static Loss loss_of(const cenn_classifier_options *options, float decision, float target)
{
    const float error = decision - target, margin = (float)options->margin;
    if (options->loss == CENN_LOSS_SQUARED)
        return (Loss){error * error / 2, error};
    if (fabsf(error) <= margin || (options->loss == CENN_LOSS_HINGE && error * target > 0))
        return (Loss){0, 0};
    return (Loss){fabsf(error) - margin, error > 0 ? 1 : -1};
}

/* Returns the loss of the image at `place` in the part, and stores the loss's gradient. */
static double judge(Replica *replica, size_t place, size_t image)
{
    Setup *setup = replica->learner->setup;
    LossGradient *loss_gradient = &replica->loss_gradients[place];
    double cost = 0;
    loss_gradient->count = 0;
    for (size_t d = 0; d < decisions_per_part(&setup->spec); d++) {
        const float decision = (float)value_at(&replica->part.decisions, place, d);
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

static cenn_plane image_in(const Part *part, size_t place)
{
    const size_t rows = part->spec->rows, cols = part->spec->cols;
    return cenn_plane_f32(row_of(&part->images, place * rows).data, rows, cols, (ptrdiff_t)cols);
}

/* Puts an image in the part's next free place. An image that has long been easy may be skipped. */
static void offer_image(Replica *replica, size_t image, double done)
{
    const Setup *setup = replica->learner->setup;
    const cenn_classifier_options *options = &setup->options;
    const uint8_t streak = replica->learner->streaks[image];
    if (options->skip && streak &&
        fabs(random_signed(&replica->random)) * (streak + 1) < options->skip * streak)
        return;
    const cenn_plane place = image_in(&replica->part, replica->waiting);
    replica->images[replica->waiting++] = image;
    cenn_part_rescale(&replica->part, image_at(setup, image),
                      options->warp ? &replica->warp.source : &place);
    if (options->warp) /* warps fade, so that training ends on images like the real ones */
        cenn_warp_apply(&replica->warp, options->warp * (1 - done * done / 2), &replica->random,
                        &place);
}

static void learn_waiting(Replica *replica, double rate)
{
    const cenn_classifier_options *options = &replica->learner->setup->options;
    bool costs = false;
    decide(replica, replica->waiting);
    for (size_t place = 0; place < replica->waiting; place++) {
        uint8_t *streak = &replica->learner->streaks[replica->images[place]];
        judge(replica, place, replica->images[place]);
        *streak =
            replica->loss_gradients[place].count ? 0 : (uint8_t)(*streak + (*streak < UINT8_MAX));
        costs |= !*streak;
    }
    replica->waiting = 0;
    if (costs)
        cenn_part_descend(&replica->part, replica->loss_gradients,
                          (Step){rate, rate * options->readout_gain, options->clip},
                          replica->weights.data);
}

static double rate_at(const Learner *learner, double done)
{
    const cenn_classifier_options *options = &learner->setup->options;
    return options->schedule == CENN_SCHEDULE_LINEAR
               ? options->gain * (options->first_rate * (1 - done) + options->last_rate * done)
               : learner->geometric_rate;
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
        offer_image(replica, learner->order[s], done);
        if (replica->waiting == part_capacity(&replica->part))
            learn_waiting(replica, rate_at(learner, done));
    }
    /* No image may wait into the next epoch. */
    if (replica->waiting && (size_t)learner->steps.to == length)
        learn_waiting(
            replica, rate_at(learner, (learner->epoch + 1 - 1 / (double)length) / options->epochs));
    cenn_part_return_networks(&replica->part, replica->weights.data);
}

/*
 * Moves the merged weights by 1.6 times the replicas' mean change. With a factor of 1, learning is
 * needlessly slow. With 2, it would never settle once each replica reaches the optimum by itself.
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
                 chunk = replicas > 1 ? replicas * IMAGES_PER_MERGE
                                      : CELLS_PER_REPORT / cells / networks_per_part(&setup->spec) +
                                            part_capacity(&learner->replicas->part);
    const ptrdiff_t length = (ptrdiff_t)learner->epoch_length;
    random_shuffle(&learner->replicas->random, learner->order, learner->epoch_length);
    for (ptrdiff_t s = 0; s < length && !setup->progress.status; s = learner->steps.to) {
        learner->steps = (Range){s, min_index(s + (ptrdiff_t)chunk, length)};
        cenn_pool_run(learner->pool, (TaskList){learn_share, NULL, learner, replicas});
        if (replicas > 1) {
            merge_replicas(learner);
            hand_out_weights(learner);
        }
        progress_advance(&setup->progress, (uint64_t)length_of(learner->steps), learner->worker);
    }
}

/* Positive examples get the same extra weight here that repeating them gives them in an epoch. */
static double validation_loss(const Learner *learner)
{
    const Setup *setup = learner->setup;
    Replica *replica = learner->replicas;
    const size_t first = setup->examples.count;
    const double repeats = 1 + (double)(learner->epoch_length - first) /
                                   (double)setup->positives[learner->first_class];
    double total = 0;
    cenn_part_take_networks(&replica->part, replica->weights.data);
    const size_t end = first + setup->options.validation, capacity = part_capacity(&replica->part);
    for (size_t start = first; start < end; start += capacity) {
        const size_t count = end - start < capacity ? end - start : capacity;
        cenn_plane images = replica->part.images;
        images.rows = count * setup->spec.rows;
        cenn_part_rescale(&replica->part, image_at(setup, start), &images);
        decide(replica, count);
        for (size_t i = start; i < start + count; i++)
            total += judge(replica, i - start, i) *
                     ((size_t)setup->examples.labels[i] == learner->first_class ? repeats : 1);
    }
    return total;
}

/* With `patience`, the result is from the epoch with the least validation loss, else the last. */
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

static double starting_range(const Setup *setup, size_t weight)
{
    const cenn_classifier_spec *spec = &setup->spec;
    if (weight >= readout_offset(spec))
        return 1 / sqrt((double)feature_count(spec));
    if (!spec->mixed)
        return setup->options.weight_range;
    const bool has_a = weight % weights_per_network(spec) >= weight_offset(spec, 1, PIECE_A);
    return setup->options.weight_range / spec->k / sqrt(has_a ? spec->team + 1 : 1);
}

static void draw_weights(Learner *learner)
{
    for (size_t w = 0; w < learner->merged.cols; w++)
        set_value(&learner->merged, 0, w,
                  starting_range(learner->setup, w) * random_signed(&learner->replicas->random));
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
    /*
     * The positives may not divide the rest of the epoch, so chance picks those that repeat more.
     */
    random_shuffle(&learner->replicas->random, learner->order, positives);
    for (size_t i = examples->count; i < learner->epoch_length; i++)
        learner->order[i] = learner->order[(i - examples->count) % positives];
}

static void init_replica(Replica *replica, Arena *arena, const Learner *learner, size_t stream)
{
    const Setup *setup = learner->setup;
    const cenn_classifier_spec *spec = &setup->spec;
    const size_t decisions = decisions_per_part(spec);
    *replica = (Replica){learner, random_stream(setup->options.seed, learner->first_class, stream),
                         .weights = allocate_matrix(arena, 1, weights_per_part(spec))};
    cenn_part_init(&replica->part, arena, spec, FOR_TRAINING);
    for (size_t place = 0; place < part_capacity(&replica->part); place++)
        replica->loss_gradients[place] =
            (LossGradient){0, arena_allocate(arena, decisions, sizeof(size_t)),
                           arena_allocate(arena, decisions, sizeof(double))};
    if (setup->options.warp)
        cenn_warp_init(&replica->warp, arena, spec->rows, spec->cols);
}

bool cenn_learn_part(Setup *setup, size_t part, int worker, float *weights)
{
    const size_t replicas = (size_t)setup->options.replicas,
                 member = part % (size_t)setup->spec.ensemble;
    Arena arena = {0};
    Learner learner = {
        setup,
        first_class_of(&setup->spec, part),
        epoch_length(setup, part),
        worker,
        .order = arena_allocate(&arena, epoch_length(setup, part), sizeof(uint32_t)),
        .streaks = arena_allocate(&arena, setup->examples.count, sizeof(uint8_t)),
        .pool = cenn_pool_create(cenn_pool_size(setup->threads_per_part, replicas)),
        .replicas = arena_allocate(&arena, replicas, sizeof(Replica)),
        .merged = allocate_matrix(&arena, 1, weights_per_part(&setup->spec)),
    };
    for (size_t r = 0; r < replicas && !arena.failed; r++)
        init_replica(&learner.replicas[r], &arena, &learner, member + r * CENN_MAX_ENSEMBLE);
    if (learner.pool && !arena.failed) {
        draw_weights(&learner);
        hand_out_weights(&learner);
        list_images(&learner);
        run_epochs(&learner, weights);
    } else {
        progress_fail(&setup->progress, CENN_ERROR_MEMORY);
    }
    cenn_pool_close(learner.pool);
    arena_release(&arena);
    return !setup->progress.status;
}
