#include "tools/cenn/committee/task.h"

#include <stdlib.h>

#include "solvers/random.h"
#include "solvers/views.h"
#include "tools/formats/error.h"

void check_learning(cenn_status status)
{
    if (status && status != CENN_ERROR_CANCELLED)
        fail("%s", cenn_status_message(status));
}

static int tanh_output(const Machine *machine, const cenn_plane *pattern)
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
    const double output = kernels->dot(&output_weights, &units);
    return (output > 0) - (output < 0);
}

int *machine_outputs(const Machine *machine, const int *table, const cenn_plane *patterns)
{
    int *outputs = allocate(patterns->rows, sizeof *outputs);
    if (!machine->output_weights)
        check_learning(cenn_committee_predict(table, &machine->weights, patterns, outputs));
    for (size_t row = 0; row < patterns->rows && machine->output_weights; row++) {
        const cenn_plane pattern = row_of(patterns, row);
        outputs[row] = tanh_output(machine, &pattern);
    }
    return outputs;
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
