/* A two-class task, and a machine that answers it. */
#ifndef CENN_TOOLS_MODELS_COMMITTEE_TASK_H
#define CENN_TOOLS_MODELS_COMMITTEE_TASK_H

#include <cenn/committee.h>

#include "tools/formats/planes.h"

/* f32 patterns, one a row, with labels of ±1, or else the numbers of several classes. */
typedef struct {
    cenn_plane patterns;
    int *labels;
} Task;

typedef struct {
    cenn_plane weights;
    float *output_weights; /* of tanh units, for patterns of length 1; NULL for sign units */
} Machine;

/* ±1 for each pattern, or 0 where the machine leaves it open. */
bool machine_outputs(const Machine *machine, const int *table, const cenn_plane *patterns,
                     int *outputs, Messages *messages);

/*
 * The same with a size: the larger, the more the pattern would have to move to change it. A score
 * goes to every `stride`th place.
 */
bool machine_scores(const Machine *machine, const int *table, const cenn_plane *patterns,
                    float *scores, size_t stride, Messages *messages);

void machine_free(Machine *machine);

/* Of two f32 planes of one row. */
double dot_rows(const cenn_plane *a, const cenn_plane *b);

/* All zeros. Free a task whether or not its making fails, here and elsewhere. */
Task task_create(size_t count, size_t inputs, Messages *messages);

/* A copy of some of a task's patterns. */
Task task_select(const Task *task, const uint32_t *rows, size_t count, Messages *messages);

/* Moves a share of the patterns to a new task: the same ones whatever the seed of the training. */
Task task_hold_out(Task *task, double share, Messages *messages);

void task_free(Task *task);

/* 0 to count − 1, in an order that the seed gives. */
uint32_t *shuffled_rows(size_t count, uint64_t seed, Messages *messages);

#endif
