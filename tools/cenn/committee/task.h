/* A two-class task, and a machine that answers it. */
#ifndef CENN_TOOLS_COMMITTEE_TASK_H
#define CENN_TOOLS_COMMITTEE_TASK_H

#include <cenn/committee.h>

/* f32 patterns, one a row, with labels of ±1, or else the numbers of several classes. */
typedef struct {
    cenn_plane patterns;
    int *labels;
} Task;

typedef struct {
    cenn_plane weights;
    float *output_weights; /* of tanh units, for patterns of length 1; NULL for sign units */
} Machine;

/* ±1 for each pattern, or 0 where the machine leaves it open. The caller frees them. */
int *machine_outputs(const Machine *machine, const int *table, const cenn_plane *patterns);

/* The same with a size: the larger, the more the pattern would have to move to change it. */
float *machine_scores(const Machine *machine, const int *table, const cenn_plane *patterns);

void machine_free(Machine *machine);

/* All zeros. */
cenn_plane matrix_create(size_t rows, size_t cols);
Task task_create(size_t count, size_t inputs);

/* A copy of some of a task's patterns. */
Task task_select(const Task *task, const uint32_t *rows, size_t count);
void task_free(Task *task);

/* 0 to count − 1, in an order that the seed gives. */
uint32_t *shuffled_rows(size_t count, uint64_t seed);

/* Accepts CENN_ERROR_CANCELLED. */
void check_learning(cenn_status status);

#endif
