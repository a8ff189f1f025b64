#include "tools/models/committee/classes.h"

#include <stdlib.h>

typedef struct {
    cenn_progress *callback;
    void *user;
    size_t machine, count;
} Share;

static int report_share(void *context, double fraction)
{
    const Share *share = context;
    return share->callback(share->user, ((double)share->machine + fraction) / (double)share->count);
}

cenn_committee_outcome committee_learn(CommitteeModel *model, Method method, const Task *task,
                                       Messages *messages)
{
    check_committee_size(model, (size_t)method.hidden, "the model", messages);
    Share share = {method.options.progress, method.options.user, 0, machine_count(model)};
    method.options.progress = report_share;
    method.options.user = &share;
    model->algorithm = method.algorithm;
    model->machines = obtain(messages, share.count, sizeof *model->machines);
    const Task two_classes = {task->patterns, obtain(messages, task->patterns.rows, sizeof(int))};
    cenn_committee_outcome sum = {0};
    for (; share.machine < share.count && !has_failed(messages); share.machine++) {
        const int positive = share.count > 1 ? (int)share.machine : 1;
        for (size_t row = 0; row < task->patterns.rows; row++)
            two_classes.labels[row] = task->labels[row] == positive ? 1 : -1;
        const cenn_committee_outcome outcome =
            method_learn(&method, &two_classes, &model->machines[share.machine], messages);
        sum.steps += outcome.steps;
        sum.nodes += outcome.nodes;
        sum.restarts += outcome.restarts;
        sum.errors += outcome.errors;
    }
    free(two_classes.labels);
    return sum;
}

bool committee_scores(const CommitteeModel *model, const cenn_plane *patterns, float *scores,
                      Messages *messages)
{
    const size_t count = machine_count(model);
    for (size_t m = 0; m < count && !has_failed(messages); m++)
        machine_scores(&model->machines[m], model->table, patterns, scores + m, count, messages);
    return !has_failed(messages);
}

int *committee_outputs(const CommitteeModel *model, const cenn_plane *patterns, Messages *messages)
{
    const size_t count = machine_count(model);
    int *classes = obtain(messages, patterns->rows, sizeof *classes);
    if (classes && count == 1)
        machine_outputs(model->machines, model->table, patterns, classes, messages);
    if (!classes || count == 1)
        return classes;
    float *scores = obtain(messages, patterns->rows, count * sizeof *scores);
    const bool done = scores && committee_scores(model, patterns, scores, messages);
    for (size_t row = 0; row < patterns->rows && done; row++)
        for (size_t m = 1; m < count; m++)
            if (scores[row * count + m] > scores[row * count + (size_t)classes[row]])
                classes[row] = (int)m;
    free(scores);
    return classes;
}
