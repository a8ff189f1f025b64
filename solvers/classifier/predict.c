#include "dispatch/pool.h"
#include "solvers/classifier/model.h"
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

static void predict_image(Prediction *job, Workspace *workspace, size_t image)
{
    const cenn_classifier_spec *spec = &job->classifier->spec;
    const float *weights = job->classifier->weights;
    cenn_network_load(workspace, job->images + image * spec->rows * spec->cols);
    float best = -INFINITY;
    for (int label = 0; label < spec->classes; label++) {
        float score = 0;
        for (int member = 0; member < spec->ensemble;
             member++, weights += weights_per_network(spec))
            score += cenn_network_forward(workspace, weights);
        score /= (float)spec->ensemble;
        if (!isfinite(score))
            progress_fail(&job->progress, CENN_ERROR_DIVERGED);
        if (job->scores)
            job->scores[image * (size_t)spec->classes + (size_t)label] = score;
        if (job->labels && score > best) {
            best = score;
            job->labels[image] = label;
        }
    }
}

static void predict_images(void *context, size_t task, int worker)
{
    Prediction *job = context;
    Workspace workspace;
    (void)worker;
    if (!cenn_workspace_init(&workspace, &job->classifier->spec, false))
        progress_fail(&job->progress, CENN_ERROR_MEMORY);
    const size_t first = task * IMAGES_PER_TASK;
    for (size_t i = first; i < first + IMAGES_PER_TASK && i < job->count && !job->progress.status;
         i++)
        predict_image(job, &workspace, i);
    cenn_workspace_release(&workspace);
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
