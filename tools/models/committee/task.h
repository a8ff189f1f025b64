/* A two-class task, and a machine that answers it. */
#ifndef CENN_TOOLS_MODELS_COMMITTEE_TASK_H
#define CENN_TOOLS_MODELS_COMMITTEE_TASK_H

#include <cenn/committee.h>

#include "tools/formats/planes.h"

/*
 * An f32 pattern in each row, with labels of ±1, or with class numbers if there are more classes.
 */
typedef struct {
    cenn_plane patterns;
    int *labels;
} Task;

typedef struct {
    cenn_plane weights;
    float *output_weights; /* of tanh units, for patterns of length 1; NULL for sign units */
} Machine;

/* Stores ±1 for each pattern, or 0 if the answer depends on a unit whose sum is exactly 0. */
bool machine_outputs(const Machine *machine, const int *table, const cenn_plane *patterns,
                     int *outputs, Messages *messages);

/*
 * Stores each output times a confidence, which grows with the distance that the pattern would have
 * to move to change the output. The score of row r goes to scores[r * stride].
 */
bool machine_scores(const Machine *machine, const int *table, const cenn_plane *patterns,
                    float *scores, size_t stride, Messages *messages);

void machine_free(Machine *machine);

/* The dot product of two f32 planes of one row each. */
double dot_rows(const cenn_plane *a, const cenn_plane *b);

/* Makes a task of zeros. Every function that returns a Task needs task_free, even on failure. */
Task task_create(size_t count, size_t inputs, Messages *messages);

/* A copy of some of a task's patterns. */
Task task_select(const Task *task, const uint32_t *rows, size_t count, Messages *messages);

/*
 * Moves a share of the patterns to a new task. Which ones does not depend on the training's seed.
 */
Task task_hold_out(Task *task, double share, Messages *messages);

void task_free(Task *task);

/* Returns the numbers from 0 to count − 1, shuffled by the seed. The caller frees them. */
uint32_t *shuffled_rows(size_t count, uint64_t seed, Messages *messages);

#endif
