/* Least Action moves one unit a step, in the training loop that Madaline I runs in. */
#include "solvers/committee/train.h"
#include "tools/committee/rivals.h"

static void take_next_wrong(Lesson *lesson)
{
    size_t place = 0;
    while (lesson->batch_size && place < lesson->wrong_count &&
           lesson->wrong[place] <= lesson->batch[0])
        place++;
    cenn_lesson_take(lesson, &lesson->wrong[place < lesson->wrong_count ? place : 0], 1);
}

static void act(Trainer *trainer, const void *context)
{
    const Method *method = context;
    Lesson *lesson = &trainer->lesson;
    if (method->cyclic)
        take_next_wrong(lesson);
    else
        cenn_trainer_draw(trainer, 1);
    const int unit = cenn_nearest_dissenter(lesson);
    const double field = field_of(lesson, unit, lesson->batch[0]);
    cenn_lesson_move(lesson, unit,
                     &(double){method->algorithm == LINEAR_LEAST_ACTION ? 1 : 1 - field});
}

void learn_by_least_action(const Method *method, const Task *task, Learned *learned)
{
    check_learning(cenn_committee_train_by(act, method, &method->options, &task->patterns,
                                           task->labels, &learned->machine.weights,
                                           &learned->outcome));
}
