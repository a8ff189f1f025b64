#include "tools/cenn/classifier/scoring.h"

#include <stdlib.h>

#include "tools/formats/error.h"

void adapt_to_model(Dataset *dataset, const Model *model)
{
    dataset_check_range(dataset, model->spec.background, model->spec.foreground);
    if (!dataset->labels)
        return;
    int *renumbered = allocate(json_array_size(dataset->labels), sizeof *renumbered);
    for (size_t c = 0; c < json_array_size(dataset->labels); c++)
        renumbered[c] = label_find(model->labels, json_array_get(dataset->labels, c));
    for (size_t i = 0; i < dataset->count; i++) {
        if (renumbered[dataset->classes[i]] < 0)
            fail("%s:%zu: the label '%s' was not in the training data", dataset->path,
                 dataset->lines[i],
                 label_text(json_array_get(dataset->labels, (size_t)dataset->classes[i])).text);
        dataset->classes[i] = renumbered[dataset->classes[i]];
    }
    free(renumbered);
    json_decref(dataset->labels);
    dataset->labels = json_incref(model->labels);
}

int *predicted_classes(const Model *model, const Dataset *dataset, int threads, float *scores)
{
    int *result = allocate(dataset->count, sizeof *result);
    Messages messages = {0};
    if (!model_predict(model, dataset->images, dataset->count, threads, result, scores, &messages))
        fail("%s: %s", dataset->path,
             messages.cause == CENN_ERROR_DIVERGED
                 ? "the model's weights are so large that its decisions overflow"
                 : messages.failure);
    return result;
}

size_t count_right(const Model *model, const Dataset *dataset, int threads)
{
    int *predicted = predicted_classes(model, dataset, threads, NULL);
    size_t right = 0;
    for (size_t i = 0; i < dataset->count; i++)
        right += predicted[i] == dataset->classes[i];
    free(predicted);
    return right;
}
