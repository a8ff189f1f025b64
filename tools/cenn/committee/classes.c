#include "tools/cenn/committee/classes.h"

#include <stdlib.h>

#include "tools/formats/error.h"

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

cenn_committee_outcome committee_learn(CommitteeModel *model, Method method, const Task *task)
{
    check_committee_size(model, (size_t)method.hidden, "the model");
    Share share = {method.options.progress, method.options.user, 0, machine_count(model)};
    method.options.progress = report_share;
    method.options.user = &share;
    model->algorithm = method.algorithm;
    model->machines = allocate(share.count, sizeof *model->machines);
    const Task two_classes = {task->patterns,
                              guard(allocate(task->patterns.rows, sizeof(int)), free)};
    cenn_committee_outcome sum = {0};
    for (; share.machine < share.count; share.machine++) {
        const int positive = share.count > 1 ? (int)share.machine : 1;
        for (size_t row = 0; row < task->patterns.rows; row++)
            two_classes.labels[row] = task->labels[row] == positive ? 1 : -1;
        const Learned learned = method_learn(&method, &two_classes);
        model->machines[share.machine] = learned.machine;
        sum.steps += learned.outcome.steps;
        sum.nodes += learned.outcome.nodes;
        sum.restarts += learned.outcome.restarts;
        sum.errors += learned.outcome.errors;
    }
    unguard(two_classes.labels);
    free(two_classes.labels);
    return sum;
}

float *committee_scores(const CommitteeModel *model, const cenn_plane *patterns)
{
    const size_t count = machine_count(model);
    float *scores = guard(allocate(patterns->rows, count * sizeof *scores), free);
    for (size_t m = 0; m < count; m++) {
        float *column = machine_scores(&model->machines[m], model->table, patterns);
        for (size_t row = 0; row < patterns->rows; row++)
            scores[row * count + m] = column[row];
        free(column);
    }
    unguard(scores);
    return scores;
}

int *committee_outputs(const CommitteeModel *model, const cenn_plane *patterns)
{
    const size_t count = machine_count(model);
    if (count == 1)
        return machine_outputs(model->machines, model->table, patterns);
    float *scores = committee_scores(model, patterns);
    int *classes = allocate(patterns->rows, sizeof *classes);
    for (size_t row = 0; row < patterns->rows; row++)
        for (size_t m = 1; m < count; m++)
            if (scores[row * count + m] > scores[row * count + (size_t)classes[row]])
                classes[row] = (int)m;
    free(scores);
    return classes;
}
