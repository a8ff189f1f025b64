/* Least Action moves one unit a step, in the training loop that Madaline I runs in. */
#include "solvers/committee/train.h"
#include "tools/cenn/committee/rivals/rivals.h"

static void take_next_wrong(Fit *fit)
{
    uint32_t next = fit->batch_size ? (uint32_t)fit->batch[0] : UINT32_MAX;
    do
        next = next + 1 == fit->count ? 0 : next + 1;
    while (!(fit->wrong[next / 64] >> next % 64 & 1));
    cenn_fit_take(fit, &next, 1);
}

static void act(Trainer *trainer, const void *context)
{
    const Method *method = context;
    Fit *fit = &trainer->fit;
    if (method->cyclic)
        take_next_wrong(fit);
    else
        cenn_trainer_draw(trainer, 1);
    const int unit = cenn_nearest_dissenter(fit);
    const double field = field_of(fit, unit, fit->batch[0]);
    cenn_fit_move(fit, unit, &(double){method->algorithm == LINEAR_LEAST_ACTION ? 1 : 1 - field});
}

void learn_by_least_action(const Method *method, const Task *task, Learned *learned)
{
    check_learning(cenn_committee_train_by(act, method, &method->options, &task->patterns,
                                           task->labels, &learned->machine.weights,
                                           &learned->outcome));
}
