#include "dispatch/runtime/pool.h"
#include "solvers/classifier/model.h"
#include "solvers/classifier/part.h"
#include "solvers/options.h"
#include "solvers/progress.h"

enum {
    IMAGES_PER_TASK = 32
};

typedef struct {
    const cenn_classifier *classifier;
    const float *images;
    size_t count;
    int *labels;
    float *scores;
    Progress progress;
} PredictionTasks;

static void choose_label(PredictionTasks *job, size_t image, const float *sums)
{
    const cenn_classifier_spec *spec = &job->classifier->spec;
    const size_t classes = (size_t)spec->classes;
    float best = -INFINITY;
    for (size_t c = 0; c < classes; c++) {
        const float score = sums[c] / (float)spec->ensemble;
        if (!isfinite(score))
            progress_fail(&job->progress, CENN_ERROR_DIVERGED);
        if (job->scores)
            job->scores[image * classes + c] = score;
        if (job->labels && score > best) {
            best = score;
            job->labels[image] = (int)c;
        }
    }
}

/* `sums` has a row for each of the images. */
static void predict_group(PredictionTasks *job, Part *part, size_t first, size_t count, float *sums)
{
    const cenn_classifier_spec *spec = part->spec;
    const size_t classes = (size_t)spec->classes, decisions = decisions_per_part(spec);
    cenn_plane images = part->images;
    images.rows = count * spec->rows;
    cenn_part_rescale(part, job->images + first * spec->rows * spec->cols, &images);
    cenn_part_load(part, count);
    memset(sums, 0, count * classes * sizeof *sums);
    for (size_t p = 0; p < part_count(spec); p++) {
        cenn_part_decide(part, job->classifier->weights + p * weights_per_part(spec));
        for (size_t i = 0; i < count; i++)
            for (size_t d = 0; d < decisions; d++)
                sums[i * classes + first_class_of(spec, p) + d] +=
                    (float)value_at(&part->decisions, i, d);
    }
    for (size_t i = 0; i < count; i++)
        choose_label(job, first + i, sums + i * classes);
}

static void predict_images(void *context, size_t task, int worker)
{
    PredictionTasks *job = context;
    const cenn_classifier_spec *spec = &job->classifier->spec;
    const size_t first = task * IMAGES_PER_TASK,
                 end = first + IMAGES_PER_TASK < job->count ? first + IMAGES_PER_TASK : job->count;
    Arena arena = {0};
    Part part;
    (void)worker;
    float *sums = arena_allocate(&arena, MAX_LANES * (size_t)spec->classes, sizeof *sums);
    cenn_part_init(&part, &arena, spec, end - first);
    if (arena.failed)
        progress_fail(&job->progress, CENN_ERROR_MEMORY);
    part.state_bits = job->classifier->state_bits;
    const size_t capacity = part_capacity(&part);
    for (size_t i = first; i < end && !arena.failed && !job->progress.status; i += capacity)
        predict_group(job, &part, i, end - i < capacity ? end - i : capacity, sums);
    arena_release(&arena);
}

cenn_status cenn_classifier_predict(const cenn_classifier *classifier, const float *images,
                                    size_t count, int threads, int *labels, float *scores)
{
    if (!classifier || (!images && count) || count > CENN_MAX_IMAGES || !is_thread_count(threads))
        return CENN_ERROR_ARGUMENT;
    if (!all_finite(images, count * classifier->spec.rows * classifier->spec.cols))
        return CENN_ERROR_NOT_FINITE;
    PredictionTasks job = {.classifier = classifier, .images = images, .count = count};
    job.labels = labels;
    job.scores = scores;
    const TaskList batch = {.task = predict_images,
                            .context = &job,
                            .count = (count + IMAGES_PER_TASK - 1) / IMAGES_PER_TASK};
    return cenn_pool_run_once(threads, batch) ? job.progress.status : CENN_ERROR_MEMORY;
}
