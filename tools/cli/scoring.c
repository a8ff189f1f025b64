#include "tools/cli/scoring.h"

#include <stdlib.h>

#include "tools/formats/error.h"

int *true_classes(const Dataset *dataset, const long long *labels, int classes)
{
    int *result = allocate(dataset->count, sizeof *result);
    for (size_t i = 0; i < dataset->count; i++) {
        result[i] = class_of(dataset->labels[i], labels, classes);
        if (result[i] < 0)
            fail("%s:%zu: the label %lld was not in the training data", dataset->path,
                 dataset->lines[i], dataset->labels[i]);
    }
    return result;
}

int *predicted_classes(const Model *model, const Dataset *dataset, int threads)
{
    int *result = allocate(dataset->count, sizeof *result);
    const cenn_status status = cenn_classifier_predict(model->classifier, dataset->images,
                                                       dataset->count, threads, result, NULL);
    if (status == CENN_ERROR_DIVERGED)
        fail("%s: the model's weights are so large that its decisions overflow", dataset->path);
    if (status)
        fail("%s: %s", dataset->path, cenn_status_message(status));
    return result;
}

Score score_model(const Model *model, const Dataset *dataset, int threads)
{
    const int classes = cenn_classifier_get_spec(model->classifier)->classes;
    int *truth = true_classes(dataset, model->labels, classes);
    int *predicted = predicted_classes(model, dataset, threads);
    Score score = {0, allocate((size_t)classes * (size_t)classes, sizeof *score.confusion)};
    for (size_t i = 0; i < dataset->count; i++) {
        score.right += truth[i] == predicted[i];
        score.confusion[truth[i] * classes + predicted[i]]++;
    }
    free(truth);
    free(predicted);
    return score;
}
