/*
 * Mézard and Nadal's Tiling. A layer has a master unit, which learns the labels as well as it can,
 * and gains more units until no two patterns of different labels look alike. The next layer's
 * master can then do better. Units have thresholds, as the weight of a first input that is
 * always 1.
 */
#include "bench/capacity/tiling.h"

#include <stdlib.h>

#include "solvers/views.h"
#include "tools/formats/error.h"
#include "tools/formats/planes.h"

typedef struct {
    Method pocket; /* a perceptron that keeps its best weights */
    Learned *learned;
    Task below;
    cenn_plane above;  /* the constant and the layer's outputs so far, with room for more */
    uint32_t *classes; /* of each pattern: the first that looks the same from above */
    uint32_t *members;
} Layer;

static double field_at(const cenn_plane *weights, const Task *task, size_t row)
{
    const cenn_plane pattern = row_of(&task->patterns, row);
    return cenn_kernels(CENN_F32)->dot(weights, &pattern);
}

/* The caller frees the weights. */
static cenn_plane train_unit(Layer *layer, const Task *task)
{
    layer->pocket.options.seed++;
    Machine unit;
    layer->learned->outcome.steps += method_learn(&layer->pocket, task, &unit, or_exit).steps;
    return unit.weights;
}

static size_t count_errors(const cenn_plane *weights, const Task *task)
{
    size_t errors = 0;
    for (size_t row = 0; row < task->patterns.rows; row++)
        errors += (field_at(weights, task, row) > 0) != (task->labels[row] > 0);
    return errors;
}

static bool splits(const cenn_plane *weights, const Task *task)
{
    size_t positive = 0;
    for (size_t row = 0; row < task->patterns.rows; row++)
        positive += field_at(weights, task, row) > 0;
    return 0 < positive && positive < task->patterns.rows;
}

static void add_unit(Layer *layer, const cenn_plane *weights)
{
    const size_t count = layer->above.rows, unit = layer->above.cols++;
    uint32_t *others =
        memset(layer->members, 0, count * sizeof *others); /* each class's new twin */
    for (uint32_t row = 0; row < count; row++) {
        const uint32_t first = layer->classes[row];
        set_cell(&layer->above, row, unit, field_at(weights, &layer->below, row) > 0 ? 1 : -1);
        if (get_cell(&layer->above, row, unit) != get_cell(&layer->above, first, unit))
            layer->classes[row] = others[first] = others[first] ? others[first] : row;
    }
    layer->learned->weight_count += weights->cols;
    free(weights->data);
}

/* Lists the largest class that holds both labels, and returns its size, or 0. */
static size_t find_mixed_class(Layer *layer)
{
    const size_t count = layer->above.rows;
    uint32_t *sizes = memset(layer->members, 0, count * sizeof *sizes);
    size_t best = count, size = 0;
    for (size_t row = 0; row < count; row++)
        sizes[layer->classes[row]]++;
    for (size_t row = 0; row < count; row++) {
        const size_t first = layer->classes[row];
        if (layer->below.labels[row] != layer->below.labels[first] &&
            (best == count || sizes[first] > sizes[best]))
            best = first;
    }
    for (uint32_t row = 0; row < count; row++)
        if (layer->classes[row] == best)
            layer->members[size++] = row;
    return size;
}

/* For when the pocket's best is to give all the same answer: cuts off the longest pattern. */
static void cut_off_one(const cenn_plane *weights, const Task *task)
{
    size_t longest = 0;
    double most = 0, next = -INFINITY;
    for (size_t row = 0; row < task->patterns.rows; row++) {
        const cenn_plane pattern = row_of(&task->patterns, row);
        const double squared_length = field_at(&pattern, task, row);
        longest = squared_length > most ? row : longest;
        most = fmax(most, squared_length);
    }
    copy_cells(weights, &task->patterns, (ptrdiff_t)longest, 0);
    for (size_t row = 0; row < task->patterns.rows; row++)
        next =
            field_at(weights, task, row) < most ? fmax(next, field_at(weights, task, row)) : next;
    set_cell(weights, 0, 0, isfinite(next) ? 1 - (most + next) / 2 : 0);
}

/* False if equal patterns have different labels. */
static bool make_faithful(Layer *layer)
{
    for (size_t size; (size = find_mixed_class(layer));) {
        Task part = task_select(&layer->below, layer->members, size, or_exit);
        const cenn_plane weights = train_unit(layer, &part);
        if (!splits(&weights, &part))
            cut_off_one(&weights, &part);
        const bool helps = splits(&weights, &part);
        task_free(&part);
        add_unit(layer, &weights);
        if (!helps)
            return false;
    }
    return true;
}

/* The convergence proof's master: the last one, input 1, and one more pattern right. */
static void mend_one(const cenn_plane *weights, const Task *task)
{
    size_t wrong = 0;
    while (get_cell(&task->patterns, wrong, 1) == task->labels[wrong])
        wrong++;
    for (size_t j = 0; j < weights->cols; j++)
        set_cell(weights, 0, j, task->labels[wrong] * get_cell(&task->patterns, wrong, j));
    set_cell(weights, 0, 1, (double)weights->cols - 2);
}

static cenn_plane with_constant(size_t count, size_t room)
{
    cenn_plane plane = plane_create(count, 1 + room, CENN_F32, or_exit);
    plane.cols = 1;
    for (size_t row = 0; row < count; row++)
        set_cell(&plane, row, 0, 1);
    return plane;
}

Learned learn_by_tiling(const Method *method, const Task *task)
{
    Learned learned = {0};
    const size_t count = task->patterns.rows, inputs = task->patterns.cols;
    Layer layer = {{ADAPTIVE_LEAST_ACTION, 1, method->options, 0, 0},
                   &learned,
                   {with_constant(count, inputs), task->labels},
                   .classes = allocate(count, sizeof(uint32_t)),
                   .members = allocate(count, sizeof(uint32_t))};
    layer.below.patterns.cols += inputs;
    const cenn_plane own =
        view_of(&layer.below.patterns, (Box){{0, (ptrdiff_t)count}, {1, (ptrdiff_t)inputs + 1}});
    copy_cells(&own, &task->patterns, 0, 0);
    size_t *errors = &learned.outcome.errors;
    *errors = SIZE_MAX;
    for (bool growing = true; growing;) {
        const cenn_plane master = train_unit(&layer, &layer.below);
        if (count_errors(&master, &layer.below) >= *errors)
            mend_one(&master, &layer.below);
        *errors = count_errors(&master, &layer.below);
        layer.above = with_constant(count, count + 1);
        memset(layer.classes, 0, count * sizeof *layer.classes);
        add_unit(&layer, &master);
        growing = *errors > 0 && make_faithful(&layer);
        free(layer.below.patterns.data);
        layer.below.patterns = layer.above;
    }
    free(layer.below.patterns.data);
    free(layer.classes);
    free(layer.members);
    return learned;
}
