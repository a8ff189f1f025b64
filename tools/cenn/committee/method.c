#include "tools/cenn/committee/method.h"

#include "tools/cenn/committee/rivals/rivals.h"

const char *const algorithm_names[] = {
    "madatron", "madaline",  "linear-least-action", "adaptive-least-action",
    "backprop", "backprop4", "quickprop",           "tiling",
    NULL};

size_t method_weight_count(const Method *method, size_t inputs)
{
    const bool trains_output = method->algorithm == BACKPROP || method->algorithm == QUICKPROP;
    return method->algorithm == TILING ? 0 : (size_t)method->hidden * (inputs + trains_output);
}

Learned method_learn(const Method *method, const Task *task)
{
    Learned learned = {.weight_count = method_weight_count(method, task->patterns.cols)};
    if (method->algorithm == TILING) {
        learn_by_tiling(method, task, &learned);
        return learned;
    }
    learned.machine.weights = matrix_create((size_t)method->hidden, task->patterns.cols);
    if (has_tanh_units(method->algorithm)) {
        learn_by_descent(method, task, &learned);
    } else if (method->algorithm == MADATRON || method->algorithm == MADALINE) {
        cenn_committee_options options = method->options;
        options.rule = method->algorithm == MADALINE ? CENN_RULE_MADALINE : CENN_RULE_MADATRON;
        check_learning(cenn_committee_train(&options, &task->patterns, task->labels,
                                            &learned.machine.weights, &learned.outcome));
    } else {
        learn_by_least_action(method, task, &learned);
    }
    return learned;
}
