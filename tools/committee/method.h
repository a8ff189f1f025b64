/* The eight ways to learn a two-class task, behind one call. Failures end the program. */
#ifndef CENN_TOOLS_COMMITTEE_METHOD_H
#define CENN_TOOLS_COMMITTEE_METHOD_H

#include <cenn/committee.h>
#include <stdbool.h>

typedef enum {
    MADATRON,
    MADALINE,
    LINEAR_LEAST_ACTION,
    ADAPTIVE_LEAST_ACTION,
    BACKPROP,
    BACKPROP4,
    QUICKPROP,
    TILING
} Algorithm;

/* By Algorithm, and then NULL. */
extern const char *const algorithm_names[];

typedef struct {
    Algorithm algorithm;
    int hidden;
    cenn_committee_options options; /* the rivals read the seed, the budget and the callback */
    bool cyclic;                    /* of Least Action */
    double rate, target;            /* of gradient descent */
} Method;

/* f32 patterns, one a row, with labels of ±1. */
typedef struct {
    cenn_plane patterns;
    int *labels;
} Task;

typedef struct {
    cenn_plane weights;
    float *output_weights; /* of tanh units, for patterns of length 1; NULL for sign units */
} Machine;

typedef struct {
    Machine machine; /* the best seen; Tiling leaves none */
    cenn_committee_outcome outcome;
    size_t weight_count; /* those that were adjustable */
} Learned;

static inline bool has_tanh_units(Algorithm algorithm)
{
    return BACKPROP <= algorithm && algorithm <= QUICKPROP;
}

/* A callback that cancels merely ends the budget. */
Learned method_learn(const Method *method, const Task *task);

/* 0 for Tiling, which decides that itself. */
size_t method_weight_count(const Method *method, size_t inputs);

/* ±1 for each pattern, or 0 where the machine leaves it open. The caller frees them. */
int *machine_outputs(const Machine *machine, const int *table, const cenn_plane *patterns);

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
