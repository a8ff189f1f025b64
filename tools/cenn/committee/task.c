#include "tools/cenn/committee/task.h"

#include <float.h>
#include <stdlib.h>

#include "solvers/random.h"
#include "solvers/views.h"
#include "tools/formats/error.h"
#include "tools/formats/median.h"

void check_learning(cenn_status status)
{
    if (status && status != CENN_ERROR_CANCELLED)
        fail("%s", cenn_status_message(status));
}

static double tanh_output(const Machine *machine, const cenn_plane *pattern)
{
    const Kernels *kernels = cenn_kernels(CENN_F32);
    const size_t hidden = machine->weights.rows;
    const double length = sqrt(kernels->dot(pattern, pattern));
    float fields[CENN_MAX_HIDDEN];
    for (size_t unit = 0; unit < hidden; unit++) {
        const cenn_plane weights = row_of(&machine->weights, unit);
        fields[unit] = length > 0 ? (float)(kernels->dot(&weights, pattern) / length) : 0;
    }
    const cenn_plane units = cenn_plane_f32(fields, 1, hidden, 0);
    const cenn_plane output_weights = cenn_plane_f32(machine->output_weights, 1, hidden, 0);
    check_learning(cenn_activate((cenn_activation){CENN_ACTIVATION_TANH, 0}, &units, &units));
    return kernels->dot(&output_weights, &units);
}

int *machine_outputs(const Machine *machine, const int *table, const cenn_plane *patterns)
{
    int *outputs = guard(allocate(patterns->rows, sizeof *outputs), free);
    if (!machine->output_weights)
        check_learning(cenn_committee_predict(table, &machine->weights, patterns, outputs));
    for (size_t row = 0; row < patterns->rows && machine->output_weights; row++) {
        const cenn_plane pattern = row_of(patterns, row);
        const double output = tanh_output(machine, &pattern);
        outputs[row] = (output > 0) - (output < 0);
    }
    unguard(outputs);
    return outputs;
}

/* The distance to the median unit's hyperplane decides a majority; a table gets the nearest. */
static double sign_margin(const Machine *machine, const int *table, const cenn_plane *pattern,
                          const double lengths[])
{
    double distances[CENN_MAX_HIDDEN], nearest = INFINITY;
    for (size_t unit = 0; unit < machine->weights.rows; unit++) {
        const cenn_plane weights = row_of(&machine->weights, unit);
        const double field = cenn_kernels(CENN_F32)->dot(&weights, pattern);
        distances[unit] = lengths[unit] > 0 ? field / lengths[unit] : 0;
        nearest = fmin(nearest, fabs(distances[unit]));
    }
    return table ? nearest : median(distances, machine->weights.rows);
}

float *machine_scores(const Machine *machine, const int *table, const cenn_plane *patterns)
{
    int *outputs = machine_outputs(machine, table, patterns);
    float *scores = allocate(patterns->rows, sizeof *scores);
    double lengths[CENN_MAX_HIDDEN] = {0};
    for (size_t unit = 0; unit < machine->weights.rows; unit++) {
        const cenn_plane weights = row_of(&machine->weights, unit);
        lengths[unit] = sqrt(cenn_kernels(CENN_F32)->dot(&weights, &weights));
    }
    for (size_t row = 0; row < patterns->rows; row++) {
        const cenn_plane pattern = row_of(patterns, row);
        const double size = machine->output_weights
                                ? tanh_output(machine, &pattern)
                                : sign_margin(machine, table, &pattern, lengths);
        scores[row] = (float)(outputs[row] * fmax(fabs(size), FLT_MIN));
    }
    free(outputs);
    return scores;
}

void machine_free(Machine *machine)
{
    free(machine->weights.data);
    free(machine->output_weights);
}

cenn_plane matrix_create(size_t rows, size_t cols)
{
    return cenn_plane_f32(allocate(rows, cols * sizeof(float)), rows, cols, (ptrdiff_t)cols);
}

Task task_create(size_t count, size_t inputs)
{
    return (Task){matrix_create(count, inputs), allocate(count, sizeof(int))};
}

Task task_select(const Task *task, const uint32_t *rows, size_t count)
{
    const Task part = task_create(count, task->patterns.cols);
    for (size_t r = 0; r < count; r++) {
        const cenn_plane row = row_of(&part.patterns, r);
        copy_cells(&row, &task->patterns, rows[r], 0);
        part.labels[r] = task->labels[rows[r]];
    }
    return part;
}

void task_free(Task *task)
{
    free(task->patterns.data);
    free(task->labels);
}

uint32_t *shuffled_rows(size_t count, uint64_t seed)
{
    uint32_t *rows = allocate(count, sizeof *rows);
    for (uint32_t row = 0; row < count; row++)
        rows[row] = row;
    Random random = random_stream(seed, 2, 0);
    random_shuffle(&random, rows, count);
    return rows;
}
