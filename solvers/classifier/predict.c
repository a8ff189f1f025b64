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
} Prediction;

static void predict_image(Prediction *job, Part *part, size_t image)
{
    const cenn_classifier_spec *spec = &job->classifier->spec;
    const size_t classes = (size_t)spec->classes;
    float sums[CENN_MAX_CLASSES], best = -INFINITY;
    memset(sums, 0, classes * sizeof *sums);
    cenn_network_load(&part->workspace, job->images + image * spec->rows * spec->cols,
                      &part->workspace.input);
    for (size_t p = 0; p < part_count(spec); p++) {
        cenn_part_decide(part, job->classifier->weights + p * weights_per_part(spec));
        for (size_t d = 0; d < decisions_per_part(spec); d++)
            sums[first_class_of(spec, p) + d] += part->decisions[d];
    }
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

static void predict_images(void *context, size_t task, int worker)
{
    Prediction *job = context;
    Part part;
    (void)worker;
    if (!cenn_part_init(&part, &job->classifier->spec, false))
        progress_fail(&job->progress, CENN_ERROR_MEMORY);
    const size_t first = task * IMAGES_PER_TASK;
    for (size_t i = first; i < first + IMAGES_PER_TASK && i < job->count && !job->progress.status;
         i++)
        predict_image(job, &part, i);
    cenn_part_release(&part);
}

cenn_status cenn_classifier_predict(const cenn_classifier *classifier, const float *images,
                                    size_t count, int threads, int *labels, float *scores)
{
    if (!classifier || (!images && count) || count > CENN_MAX_IMAGES || !is_thread_count(threads))
        return CENN_ERROR_ARGUMENT;
    if (!all_finite(images, count * classifier->spec.rows * classifier->spec.cols))
        return CENN_ERROR_NOT_FINITE;
    Prediction job = {.classifier = classifier, .images = images, .count = count};
    job.labels = labels;
    job.scores = scores;
    const Batch batch = {.task = predict_images,
                         .context = &job,
                         .count = (count + IMAGES_PER_TASK - 1) / IMAGES_PER_TASK};
    return cenn_pool_run_once(threads, batch) ? job.progress.status : CENN_ERROR_MEMORY;
}
