#include "tools/models/committee/task.h"

#include <cenn/kernels.h>
#include <float.h>
#include <stdlib.h>

#include "tools/formats/median.h"
#include "tools/models/random.h"

double dot_rows(const cenn_plane *a, const cenn_plane *b)
{
    const float *x = a->data, *y = b->data;
    double sum = 0;
    for (size_t j = 0; j < a->cols; j++)
        sum += (double)x[j] * y[j];
    return sum;
}

static double field_of_unit(const Machine *machine, size_t unit, const cenn_plane *pattern)
{
    const cenn_plane weights = plane_rows(&machine->weights, unit, 1);
    return dot_rows(&weights, pattern);
}

static double tanh_output(const Machine *machine, const cenn_plane *pattern, Messages *messages)
{
    const size_t hidden = machine->weights.rows;
    const double length = sqrt(dot_rows(pattern, pattern));
    float fields[CENN_MAX_HIDDEN];
    for (size_t unit = 0; unit < hidden; unit++)
        fields[unit] = length > 0 ? (float)(field_of_unit(machine, unit, pattern) / length) : 0;
    const cenn_plane units = cenn_plane_f32(fields, 1, hidden, 0);
    const cenn_plane output_weights = cenn_plane_f32(machine->output_weights, 1, hidden, 0);
    succeeded(messages, cenn_activate((cenn_activation){CENN_ACTIVATION_TANH, 0}, &units, &units));
    return dot_rows(&output_weights, &units);
}

bool machine_outputs(const Machine *machine, const int *table, const cenn_plane *patterns,
                     int *outputs, Messages *messages)
{
    if (!machine->output_weights)
        return succeeded(messages,
                         cenn_committee_predict(table, &machine->weights, patterns, outputs));
    for (size_t row = 0; row < patterns->rows; row++) {
        const cenn_plane pattern = plane_rows(patterns, row, 1);
        const double output = tanh_output(machine, &pattern, messages);
        outputs[row] = (output > 0) - (output < 0);
    }
    return !has_failed(messages);
}

/*
 * The distance to the median unit's hyperplane, which decides a majority; with a table, the
 * nearest.
 */
static double sign_margin(const Machine *machine, const int *table, const cenn_plane *pattern,
                          const double lengths[])
{
    double distances[CENN_MAX_HIDDEN], nearest = INFINITY;
    for (size_t unit = 0; unit < machine->weights.rows; unit++) {
        distances[unit] =
            lengths[unit] > 0 ? field_of_unit(machine, unit, pattern) / lengths[unit] : 0;
        nearest = fmin(nearest, fabs(distances[unit]));
    }
    return table ? nearest : median(distances, machine->weights.rows);
}

bool machine_scores(const Machine *machine, const int *table, const cenn_plane *patterns,
                    float *scores, size_t stride, Messages *messages)
{
    double lengths[CENN_MAX_HIDDEN] = {0};
    for (size_t unit = 0; unit < machine->weights.rows; unit++) {
        const cenn_plane weights = plane_rows(&machine->weights, unit, 1);
        lengths[unit] = sqrt(dot_rows(&weights, &weights));
    }
    int *outputs = obtain(messages, patterns->rows, sizeof *outputs);
    const bool done = outputs && machine_outputs(machine, table, patterns, outputs, messages);
    for (size_t row = 0; row < patterns->rows && done; row++) {
        const cenn_plane pattern = plane_rows(patterns, row, 1);
        const double size = machine->output_weights
                                ? tanh_output(machine, &pattern, messages)
                                : sign_margin(machine, table, &pattern, lengths);
        scores[row * stride] = (float)(outputs[row] * fmax(fabs(size), FLT_MIN));
    }
    free(outputs);
    return done;
}

void machine_free(Machine *machine)
{
    free(machine->weights.data);
    free(machine->output_weights);
}

Task task_create(size_t count, size_t inputs, Messages *messages)
{
    return (Task){plane_create(count, inputs, CENN_F32, messages),
                  obtain(messages, count, sizeof(int))};
}

Task task_select(const Task *task, const uint32_t *rows, size_t count, Messages *messages)
{
    const Task part = task_create(count, task->patterns.cols, messages);
    for (size_t r = 0; r < count && !has_failed(messages); r++) {
        const cenn_plane to = plane_rows(&part.patterns, r, 1),
                         from = plane_rows(&task->patterns, rows[r], 1);
        plane_copy(&to, &from);
        part.labels[r] = task->labels[rows[r]];
    }
    return part;
}

Task task_hold_out(Task *task, double share, Messages *messages)
{
    const size_t count = task->patterns.rows, held = (size_t)(share * (double)count);
    uint32_t *rows = held ? shuffled_rows(count, 0, messages) : NULL;
    if (!rows)
        return (Task){0};
    const Task validation = task_select(task, rows, held, messages),
               rest = task_select(task, rows + held, count - held, messages);
    task_free(task);
    *task = rest;
    free(rows);
    return validation;
}

void task_free(Task *task)
{
    free(task->patterns.data);
    free(task->labels);
}

uint32_t *shuffled_rows(size_t count, uint64_t seed, Messages *messages)
{
    uint32_t *rows = obtain(messages, count, sizeof *rows);
    for (uint32_t row = 0; rows && row < count; row++)
        rows[row] = row;
    for (uint64_t state = mixed_seed(seed, 2, 0); rows && count > 1; count--) {
        const size_t other = draw_bits(&state) % count;
        const uint32_t row = rows[other];
        rows[other] = rows[count - 1];
        rows[count - 1] = row;
    }
    return rows;
}
